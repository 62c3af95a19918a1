"""Tells whether Go code is built against the changed code, or against a release of it."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from .values import Finding, judged
from .worlds import Worlds

_LOCAL_REPLACEMENT = re.compile(rb"=>[ \t]*+\.")


def across_modules(finding: Finding, worlds: Worlds) -> Finding:
    """Doubt a finding in another module, unless `go.work` or `replace` ties that to this tree."""
    path, line, problem, cause, level = finding
    if level != "broken" or not path.endswith(".go"):
        return finding
    own = _nearest(path, "go.mod", worlds)
    if not own or own == _nearest(cause, "go.mod", worlds) or _nearest(path, "go.work", worlds):
        return finding
    if _LOCAL_REPLACEMENT.search(worlds.version(own).content):
        return finding
    return judged(path, line, problem, cause, f"{own} uses a released version")


def _nearest(path: str, name: str, worlds: Worlds) -> str:
    """Give the file of this name in the closest folder above a path."""
    files = worlds.change.project.listing().files
    above = (str(folder / name) for folder in PurePosixPath(path).parents)
    return next((each for each in above if each in files), "")
