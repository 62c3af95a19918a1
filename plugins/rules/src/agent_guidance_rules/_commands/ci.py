"""Reads the checks that CI runs on a proposed change: GitHub Actions, GitLab CI and CircleCI."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import attrs

from .._reading import Files, items, mapping, strings, table
from .._values import Check
from .recognising import Recogniser
from .shell import HOUSEKEEPING, ScriptCommand, join, split

_ON_A_CHANGE = {"pull_request", "merge_group", "workflow_call"}
_MOST_INCLUDED = 4
_MATRIX_VALUE = re.compile(r"\$\{\{ ?matrix\.([\w.-]++)( \|\| '')? ?\}\}")
_COMPARES_WITH_GIT = re.compile(
    r"git (?:diff (?:\S++ ){0,3}--(?:exit-code|quiet)|status (?:--porcelain|-s))"
)


def ci_checks(files: Files, recogniser: Recogniser) -> Iterator[Check]:
    """Give the checks of every CI configuration in the project."""
    for name in files.names_in(".github/workflows"):
        if name.endswith((".yml", ".yaml")):
            yield from _workflow(files, recogniser, f".github/workflows/{name}")
    for job in files.yaml(".gitlab-ci.yml").values():
        if "environment" not in mapping(job):  # A job with one deploys.
            script = "\n".join(strings(mapping(job).get("script")))
            yield from _script(files, recogniser, ".gitlab-ci.yml", script, ".")
    for job in mapping(files.yaml(".circleci/config.yml").get("jobs")).values():
        for step in items(mapping(job).get("steps")):
            run = mapping(step).get("run")
            for script in strings(mapping(run).get("command", run)):
                yield from _script(files, recogniser, ".circleci/config.yml", script, ".")


def _script(
    files: Files, recogniser: Recogniser, path: str, script: str, folder: str
) -> Iterator[Check]:
    for command in split(script, folder):
        if check := recogniser.check(command, ""):
            yield attrs.evolve(check, source=files.line_of(path, command.text))


def _workflow(files: Files, recogniser: Recogniser, path: str) -> Iterator[Check]:
    workflow = files.yaml(path)
    triggers = mapping(workflow.get("on")) or dict.fromkeys(strings(workflow.get("on")))
    push = mapping(triggers.get("push"))
    on_branches = "push" in triggers and ("branches" in push or "tags" not in push)
    if not on_branches and _ON_A_CHANGE.isdisjoint(triggers):
        return
    trigger = mapping(triggers.get("pull_request", push))
    filters = [*strings(trigger.get("paths"))]
    if ignored := [f"!{pattern}" for pattern in strings(trigger.get("paths-ignore"))]:
        filters = ["**", *ignored]
    for job in map(mapping, mapping(workflow.get("jobs")).values()):
        if "environment" in job or _is_for_another_system(job):
            continue
        folder = _folder(job, _folder(workflow, "."))
        for matrix in _combinations(job):
            for check in _job(files, recogniser, path, job, folder, matrix):
                yield attrs.evolve(
                    check, filters=tuple(each.replace("**.", "**/*.") for each in filters)
                )


def _is_for_another_system(part: dict[str, Any]) -> bool:
    """Whether a job or step runs on Windows alone, where its commands are spelled differently."""
    condition = str(part.get("if", "")).lower()
    return str(part.get("runs-on", "")).startswith("windows") or "== 'windows" in condition


def _folder(part: dict[str, Any], otherwise: str) -> str:
    run = mapping(mapping(part.get("defaults")).get("run"))
    return next(strings(run.get("working-directory")), otherwise)


def _job(
    files: Files,
    recogniser: Recogniser,
    path: str,
    job: dict[str, Any],
    default_folder: str,
    matrix: dict[str, Any],
) -> Iterator[Check]:
    earlier: list[ScriptCommand] = []
    for step in map(mapping, items(job.get("steps"))):
        named = next(strings(step.get("working-directory")), default_folder)
        folder = join(".", _filled(named, matrix))
        if _is_for_another_system(step) or step.get("continue-on-error") == "true" or "$" in folder:
            continue
        uses = next(strings(step.get("uses")), "")
        if action := _action(uses, mapping(step.get("with"))):
            yield from recogniser.checks(action, folder, files.line_of(path, uses))
        script = _filled(next(strings(step.get("run")), ""), matrix)
        yield from _script(files, recogniser, path, script, folder)
        earlier += [each for each in split(script, folder) if each.words[0] not in HOUSEKEEPING]
        if _COMPARES_WITH_GIT.search(script):
            yield from _regeneration(files, path, earlier)


def _regeneration(files: Files, path: str, commands: list[ScriptCommand]) -> Iterator[Check]:
    """CI fails if the last command changes a tracked file, so a change has to run it."""
    if commands and commands[-1].is_whole:
        last = commands[-1]
        # A generator that the job has just built needs that step too.
        built = last.words[0].removeprefix("./")
        builds = [each.text for each in commands[-2:-1] if built in each.words[1:]]
        yield Check(
            command=" && ".join([*builds, last.text]),
            folder=last.folder,
            purposes=frozenset({"generated"}),
            source=files.line_of(path, last.text),
            tools=(last.text,),
        )


def _action(uses: str, inputs: dict[str, Any]) -> str:
    """Give the command that a well-known action runs; nothing for any other."""
    known = table("_commands/tools.toml")["actions"].get(uses.partition("@")[0])
    if not known:
        return ""
    command, option, *default = known
    return " ".join([command, *([*strings(inputs.get(option))] or default)])


def _combinations(job: dict[str, Any]) -> list[dict[str, Any]]:
    """Give the matrix's first combination, and that with each of the first `include` entries."""
    matrix = mapping(mapping(job.get("strategy")).get("matrix"))
    first = {key: next(iter(items(values)), "") for key, values in matrix.items()}
    included = [first | mapping(each) for each in items(matrix.get("include"))[:_MOST_INCLUDED]]
    return [first, *included]


def _filled(text: str, values: dict[str, Any]) -> str:
    """Put in a combination's values. A variable that it lacks stays, unless it has a default."""

    def value_of(found: re.Match[str]) -> str:
        value: Any = values
        for key in found[1].split("."):
            value = mapping(value).get(key)
        return value if isinstance(value, str) else "" if found[2] else found[0]

    return _MATRIX_VALUE.sub(value_of, text)
