"""How a record's id becomes a file name, and its content a file."""

from __future__ import annotations

import json
import math
import os
import re
import stat
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from agent_guidance import GuidanceError, Record, find_secret

FORMAT = 1
SUFFIX = ".json"
MAX_BYTES = 32_000_000
MAX_NAME = 240
# Capitals are escaped, as some file systems ignore case; so are the names of Windows's devices.
_ESCAPED = re.compile(r"[^a-z0-9_-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)\Z).")
_CONFLICT = re.compile(rb"^<{7} ", re.MULTILINE)


class ConflictError(ValueError):
    """A file holds git's merge conflict markers."""


def has_conflict(content: bytes) -> bool:
    """Whether git has left conflict markers in a file."""
    return bool(_CONFLICT.search(content))


def may_hold_secret(json_text: str) -> bool:
    """Search a whole record at once, which is quicker than searching each of its texts."""
    plain = json_text.replace("\\n", "\n").replace("\\t", " ").replace("\\r", " ")
    return find_secret(plain.replace('\\"', '"')) is not None


def escape(text: str) -> str:
    """Give a file name that stands for this text alone, on any system."""
    name = _ESCAPED.sub(lambda found: "%" + found[0].encode(errors="replace").hex("%"), text)
    if not 0 < len(name) <= MAX_NAME:
        raise GuidanceError(
            "INVALID_ARGUMENT", f"The id {text[:40]!r} is empty or too long to name a file."
        )
    return name


def unescape(name: str) -> str | None:
    """Undo `escape`; None for a name that it never gives."""
    text = unquote(name)
    try:
        return text if escape(text) == name else None
    except GuidanceError:
        return None


def read(path: str | Path) -> bytes | None:
    """Give a file's bytes, None if it is absent, or a `ValueError` with the cause."""
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("it is a link or a folder, not a plain file")
        if status.st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES:,} bytes")
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ValueError(error.strerror) from error


def encode(record: Record) -> bytes:
    """Lay a record out with a line for each field, for diffs."""
    whole = {"format": FORMAT, "record": record}
    text = json.dumps(whole, ensure_ascii=False, indent=2, allow_nan=False)
    # A lone surrogate becomes its JSON escape.
    content = f"{text}\n".encode(errors="backslashreplace")
    if len(content) > MAX_BYTES:
        raise GuidanceError("INVALID_ARGUMENT", f"A record may take {MAX_BYTES:,} bytes at most.")
    return content


def decode(content: bytes) -> Record:
    """Give a file's record, or a `ValueError` with the cause."""
    try:
        whole = _DECODER.decode(content.decode(json.detect_encoding(content)))
    except (ValueError, RecursionError) as error:
        if has_conflict(content):
            raise ConflictError("it holds merge conflict markers") from None
        raise ValueError(f"it is not valid UTF-8 JSON ({error})") from None
    match whole:
        case {"format": int(version)} if version > FORMAT:
            raise ValueError(f"it has format {version}, from a newer release of agent-guidance")
        case {"format": 1, "record": dict(record)}:
            return record
    raise ValueError('it is not of the form {"format": 1, "record": {…}}')


def _object(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        twice = next(key for key, after in pairwise(keys) if key == after)
        raise ValueError(f"the key {twice[:40]!r} is there twice")
    return record


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:40]} is no finite number")
    return number


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite)
