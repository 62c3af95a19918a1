"""Names the licence under which a skill is offered. One library may hold several."""

from __future__ import annotations

import functools
import re
from pathlib import Path

from .._reading.entry import keys_of, read, split, text_of

LICENCE_FILE = re.compile(r"(?:licen[cs]e|copying)(?:[.-][\w.-]*)?", re.IGNORECASE)
_SIGNS = {
    "Apache-2.0": r"apache license,? version 2\.0",
    "MIT": r"permission is hereby granted, free of charge",
    "BSD": r"redistribution and use in source and binary forms",
    "MPL-2.0": r"^mozilla public license,? version 2\.0",
    "AGPL": r"^.{0,200}gnu affero general public",
    "LGPL": r"^.{0,200}gnu lesser general public",
    "GPL": r"gnu general public license",
    "CC-BY-SA-4.0": r"attribution-sharealike 4\.0",
    "CC-BY-4.0": r"attribution 4\.0 international",
    "CC0-1.0": r"cc0 1\.0",
    "proprietary": r"all rights reserved",
}


class Licences:
    """Those of the library in one folder, which must not change meanwhile."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._in_folder = functools.cache(_in_folder)

    def of(self, skill: Path) -> str:
        """Go by a licence file beside the skill, then by what it states, then by a file above."""
        stated = text_of(keys_of(split(read(skill))[0]).get("license"))[:60]
        folders = (folder for folder in skill.parents if folder.is_relative_to(self._top))
        above = filter(None, map(self._in_folder, folders))
        return self._in_folder(skill.parent) or stated or next(above, "no licence stated")


def _in_folder(folder: Path) -> str:
    for file in sorted(folder.iterdir()):
        if LICENCE_FILE.fullmatch(file.name) and file.is_file():
            text = " ".join(file.read_text("utf-8-sig", "replace")[:3000].lower().split())
            named = (name for name, sign in _SIGNS.items() if re.search(sign, text))
            return next(named, f"see {file.name}")
    return ""
