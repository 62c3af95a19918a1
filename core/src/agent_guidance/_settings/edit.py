"""Changes the user's `config.toml`, keeping the rest of it as it is."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from .._errors import GuidanceError
from .._project.disk import Folders, write_atomic


def set_keys(path: Path, table: str, keys: Mapping[str, object]) -> None:
    """Set keys of one table, however their names are spelt in the file."""
    try:
        text = path.read_text("utf-8-sig") if path.exists() else ""
        document, expected = tomlkit.parse(text), tomllib.loads(text)
        name = _spelling(table, expected)
        spelt = {_spelling(key, expected.get(name, ())): value for key, value in keys.items()}
        document.setdefault(name, tomlkit.table()).update(spelt)
        expected.setdefault(name, {}).update(spelt)
        # Among dotted keys, tomlkit can move one of the user's into another table.
        if tomllib.loads(tomlkit.dumps(document)) != expected:
            raise ValueError(f"[{table}] cannot be changed without moving other keys")
    except (TOMLKitError, ValueError, TypeError, AttributeError) as error:
        raise GuidanceError(
            "INVALID_CONFIG", f"{path} is left as it is: {error}. Edit it by hand."
        ) from error
    Folders.private(path.parent)
    write_atomic(path, tomlkit.dumps(document), mode=0o600)


def _spelling(name: str, present: Iterable[str]) -> str:
    return next((each for each in present if each.lower().replace("-", "_") == name), name)
