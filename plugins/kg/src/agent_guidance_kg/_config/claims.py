"""Which files on disk each source names, and so which label a file has.

A source names the files in its folder that match its `include` (all, if it has none) and not its
`exclude`. A file that several sources name has the highest of their labels.
"""

from __future__ import annotations

import fnmatch
import functools
import glob
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import attrs

from ..protocol import digest
from .harness import Harness, Source
from .labels import Label

_MARKDOWN_AND_YAML = ("*.md", "*.mdx", "*.markdown", "*.yaml", "*.yml")
_UNREAD_BY_HARNESS = (".*/*", "*/.*/*", "proposals/*", "*/proposals/*")


@attrs.frozen
class Claim:
    """The files that one source names, with that source's label."""

    source: str
    label: Label
    folder: Path
    include: tuple[str, ...]
    exclude: tuple[str, ...]

    def names(self, file: str) -> bool:
        """Whether the source names a file, given by its absolute path with forward slashes."""
        return bool(_matcher(self).match(file))

    def overlaps(self, folder: Path) -> bool:
        """Whether any file could lie both in this claim's folder and in another."""
        return self.folder.is_relative_to(folder) or folder.is_relative_to(self.folder)

    def fingerprint(self, start: Path) -> str:
        """Give a value that changes with the files or the label, but not if `start` moves too."""
        # On Windows, no relative path leads to another drive.
        near = self.folder.drive.lower() == start.drive.lower()
        place = os.path.relpath(self.folder, start) if near else str(self.folder)
        return digest([place, self.include, self.exclude, self.label[:2]])[-16:]


@functools.lru_cache(64)
def claims(harness: Harness) -> list[Claim]:
    """Give the claim of each source that reads a folder."""
    folders = {
        name: folder for name, each in harness.sources.items() if (folder := harness.folder(each))
    }
    checkouts = [
        (folder, harness.sources[name].get("ref") or "HEAD")
        for name, folder in folders.items()
        if harness.sources[name]["connector"] == "git"
    ]
    made = (_claim(harness, harness.sources[name], at, checkouts) for name, at in folders.items())
    return [claim for claim in made if claim]


@functools.lru_cache(256)
def higher_claims(harness: Harness, source: str) -> dict[str, Claim]:
    """Give, by fingerprint, the claims that raise the label of some of a source's files."""
    folder = harness.folder(harness.sources[source])
    own = harness.source_label(source)
    return {
        claim.fingerprint(folder): claim
        for claim in claims(harness)
        if folder
        and claim.overlaps(folder)
        and (claim.label.level > own.level or claim.label.location > own.location)
    }


def globs(patterns: Iterable[str]) -> str:
    """Give a regular expression for any of some globs, in which `*` crosses `/`."""
    return "|".join(map(fnmatch.translate, patterns)) or "(?!)"


def _claim(
    harness: Harness, source: Source, folder: Path, checkouts: list[tuple[Path, str]]
) -> Claim | None:
    include, exclude = tuple(source.get("include") or ()), tuple(source.get("exclude") or ())
    nested = [each for each, _ in checkouts if each != folder and each.is_relative_to(folder)]
    if source["connector"] == "harness":
        exclude += _UNREAD_BY_HARNESS
        # Where a git source reads the same folder, the code is that source's alone.
        if not include and any(folder.is_relative_to(each) for each, _ in checkouts):
            include = _MARKDOWN_AND_YAML
    else:
        nested = [each for each in nested if (each / ".git").exists()]
        ref = source.get("ref") or "HEAD"
        # A label on a whole branch says nothing of the files of another source's branch.
        if ref != "HEAD" and not include and any(a == folder and b != ref for a, b in checkouts):
            return None
    exclude += tuple(f"{glob.escape(each.relative_to(folder).as_posix())}/*" for each in nested)
    return Claim(source["id"], harness.source_label(source["id"]), folder, include, exclude)


@functools.lru_cache(256)
def _matcher(claim: Claim) -> re.Pattern[str]:
    folder = re.escape(claim.folder.as_posix().rstrip("/"))
    # On these systems a file also opens under a name in another letter case.
    flags = re.IGNORECASE if sys.platform in ("darwin", "win32") else 0
    included = globs(claim.include or ["*"])
    return re.compile(f"{folder}/(?!{globs(claim.exclude)})(?:{included})", flags)
