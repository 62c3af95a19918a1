"""Gives the commands that are usual for a package's tools, from `conventions.toml`."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from .._reading import Files, table
from .._values import Check
from .recognising import Recogniser
from .shell import join


def usual_checks(files: Files, recogniser: Recogniser, folder: str) -> Iterator[Check]:
    """Give the first command that applies in a folder, for each tool chain and purpose."""
    names = files.names_in(folder)

    def applies(rule: Mapping[str, str]) -> bool:
        found = (name for each in rule["files"].split() for name in fnmatch.filter(names, each))
        sign = rule.get("has")
        return any(not sign or re.search(sign, files.text(join(folder, f)), re.M) for f in found)

    for chain, rules in table("_commands/conventions.toml")["chains"].items():
        done = set()
        for rule in rules:
            if rule["purpose"] not in done and applies(rule):
                done.add(rule["purpose"])
                command = rule["run"].format(run=_runner(files, folder, chain))
                known = next(iter(recogniser.checks(command, folder, "")), None)
                yield Check(
                    command=command,
                    folder=folder,
                    purposes=frozenset({rule["purpose"]}),
                    tools=known.tools if known else (command,),
                    suffixes=known.suffixes if known else frozenset(),
                )


def _runner(files: Files, folder: str, chain: str) -> str:
    here = PurePosixPath(folder)
    for sign, runner in table("_commands/conventions.toml")["runners"].get(chain, ()):
        for steps, holder in enumerate((here, *here.parents)):
            if not sign or str(holder / sign) in files.paths:
                return str(runner.replace("./", "../" * steps or "./"))
    return ""
