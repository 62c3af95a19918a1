"""Settings: defaults, then the user's file, the project's, and the environment."""

from __future__ import annotations

import functools
import os
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import attrs

from .._convert import structure
from .._errors import GuidanceError
from .._project.project import Project
from .._wording import near_miss
from .declare import table_of, variable

T = TypeVar("T")
MAX_BYTES = 1_000_000


@attrs.frozen
class _File:
    path: Path
    tables: dict[str, Any] = attrs.field(factory=dict)
    fault: str | None = None


class Config:
    """Reads and writes settings. It is `app.config`; a file is parsed again when it changes.

    Attributes:
        user_file: The path of the user's `config.toml`.
    """

    def __init__(self, user_file: Path) -> None:
        self.user_file = user_file
        self.guarded: Collection[str] = ()
        self._parsed: dict[Path, tuple[object, _File]] = {}

    def load(self, cls: type[T], env: Mapping[str, str], project: Project | None = None) -> T:
        """Build a settings class from the files and an environment, as `services.get` does."""
        loaded, faults = self._layer(cls, env, project)
        fault = self._read(self.user_file).fault or next(iter(faults), None)
        if fault and getattr(cls, "__guidance_strict__", False):
            raise GuidanceError("INVALID_CONFIG", fault)
        return loaded

    def set(self, table: str, keys: Mapping[str, object]) -> None:
        """Write keys to the user's file. Do this only in a command whose purpose that is."""
        from .edit import set_keys

        set_keys(self.user_file, table, keys)

    def user_tables(self) -> Collection[str]:
        """Name the tables in the user's file."""
        return self._read(self.user_file).tables.keys()

    def problems(
        self,
        classes: Collection[type[Any]],
        env: Mapping[str, str],
        project: Project | None,
        unknown_table: Callable[[str], str | None],
    ) -> Iterator[str]:
        """Name everything in the files and the environment that is being passed over."""
        fields: dict[str, dict[str, Any]] = {}
        for cls in classes:
            fields.setdefault(table_of(cls) or "", {}).update(attrs.fields_dict(cls))
            yield from self._layer(cls, env, project)[1]
        for file in self._files(project):
            if file.fault:
                yield file.fault
            for table, keys in file.tables.items():
                if not isinstance(keys, dict):
                    yield f"{file.path}: '{table}' must stand in a table, such as [tools]."
                elif table not in fields:
                    if meant := near_miss(table, fields):
                        yield f"{file.path}: unknown table [{table}]. Did you mean [{meant}]?"
                    elif advice := unknown_table(table):
                        yield f"{file.path}: {advice}"
                else:
                    for key in keys:
                        if key not in fields[table]:
                            meant = near_miss(key, fields[table])
                            hint = f"Did you mean '{meant}'?" if meant else ""
                            hint = hint or f"Its keys are {', '.join(fields[table])}."
                            yield f"{file.path}: unknown key '{key}' in [{table}]. {hint}"
                        elif file.path != self.user_file and not self.open_to_projects(
                            table, fields[table][key]
                        ):
                            yield f"{file.path}: {table}.{key} is ignored in a project."

    def state(self, project: Project | None) -> object:
        """Give a value that changes when one of the settings files does."""
        return self._files(project)

    def open_to_projects(self, table: str, field: attrs.Attribute[Any]) -> bool:
        """Whether a project's own file may set a field."""
        allowed = field.metadata.get("project")
        return table not in self.guarded if allowed is None else bool(allowed)

    def _layer(
        self, cls: type[T], env: Mapping[str, str], project: Project | None
    ) -> tuple[T, list[str]]:
        table = table_of(cls) or ""
        files = [file for file in self._files(project) if isinstance(file.tables.get(table), dict)]
        values, faults = {}, []
        for field, names in _fields(cls):  # type: ignore[arg-type]
            found = [
                (f"{file.path}: {table}.{field.name}", file.tables[table][field.name])
                for file in files
                if field.name in file.tables[table]
                and (file.path == self.user_file or self.open_to_projects(table, field))
            ]
            found += [(name, env[name]) for name in names if name and env.get(name)]
            for source, value in found:
                try:
                    values[field.alias] = structure(value, field.type)
                except (ValueError, TypeError) as error:
                    # What only the user may set can hold a password, so its value is not repeated.
                    secret = not self.open_to_projects(table, field)
                    cause = str(error).partition(", got ")[0] if secret else error
                    faults.append(f"{source}: {cause}.")
        return cls(**values), faults

    def _files(self, project: Project | None) -> list[_File]:
        files = [self._read(self.user_file)]
        if project is not None:
            files.append(self._read(_project_file(project.root), project.root))
        return files

    def _read(self, path: Path, inside: Path | None = None) -> _File:
        try:
            status = os.stat(path)
            stamp: object = (status.st_mtime_ns, status.st_size, status.st_ino)
        except OSError:
            stamp = None
        if path not in self._parsed or self._parsed[path][0] != stamp:
            self._parsed[path] = stamp, _parse(path, inside) if stamp else _File(path)
        return self._parsed[path][1]


@functools.cache
def _fields(cls: Any) -> list[tuple[attrs.Attribute[Any], tuple[str | None, str]]]:
    """Give each field of a settings class, with the variables that can set it."""
    fields = attrs.fields(attrs.resolve_types(cls))
    return [(f, (f.metadata.get("env"), variable(table_of(cls) or "", f.name))) for f in fields]


@functools.lru_cache(256)
def _project_file(root: Path) -> Path:
    return root / ".agent-guidance/config.toml"


def _parse(path: Path, inside: Path | None) -> _File:
    try:
        if inside and not path.resolve().is_relative_to(inside):
            raise ValueError("it links out of the project")
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is not a file of at most {MAX_BYTES:,} bytes")
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        return _File(path, fault=f"{path} cannot be read as UTF-8 TOML: {error}. Correct it.")
    folded: dict[str, Any] = {}
    for table, keys in tables.items():
        if isinstance(keys, dict) and isinstance(
            known := folded.setdefault(table.lower(), {}), dict
        ):
            known |= {key.lower().replace("-", "_"): value for key, value in keys.items()}
        else:
            folded[table.lower()] = keys
    if "profile" in folded and isinstance(folded.setdefault("tools", {}), dict):
        folded["tools"].setdefault("profile", folded.pop("profile"))
    return _File(path, folded)
