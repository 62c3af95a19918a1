"""What a source would run or read. A sync by hand approves it for the scheduled ones."""

from __future__ import annotations

import hashlib
import json
import os
import re
from pathlib import Path

from .._config.harness import Harness, Source

_OURS = ("label", "refresh", "timeout", "deletion", "code")


def reach(harness: Harness, source: Source) -> dict[str, object]:
    """Describe a source's commands, scripts, credentials and outside folders; empty if none."""
    folder = harness.folder(source)
    if folder is not None:
        return {} if folder.is_relative_to(harness.root) else {"folder": str(folder)}
    command = source.get("command") or []
    words = {*command, *re.findall(r"[^\s=;&|'\"():]+", " ".join([source["connector"], *command]))}
    scripts = {
        str(file).removeprefix(f"{harness.root}{os.sep}"): _hash(file)
        for word in sorted(words)
        for file in _files(harness.root, word)
    }
    # Any key that the connector reads may name a folder, a command or where credentials go.
    return {"source": json.dumps(given_to_connector(source)), "scripts": scripts}


def given_to_connector(source: Source) -> dict[str, object]:
    """Give a source without the keys that only the sync and the build act on."""
    return {key: source[key] for key in sorted(source, key=str) if key not in _OURS}


def _files(root: Path, word: str) -> list[Path]:
    """Give the file that a word names, or the sources of the Python module that it names."""
    if os.path.isfile(root / word):
        return [root / word]
    if not re.fullmatch(r"\w[\w.]{0,200}", word):
        return []
    top = root / word.partition(".")[0]
    return [file for file in (top.with_suffix(".py"), *sorted(top.rglob("*.py"))) if file.is_file()]


def _hash(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
