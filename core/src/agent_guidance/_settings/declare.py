"""How a plugin declares its settings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import attrs

T = TypeVar("T")


def settings(table: str, *, strict: bool = False) -> Callable[[type[T]], type[T]]:
    """Mark an attrs class as the settings of `[table]`, for `services.get`.

    Keep the class importable from the plugin's module, so that misspelt keys can be named.
    A bad value is named and passed over; if `strict`, it fails the call, as does a user's file
    that cannot be read. Be strict where a default would be unsafe, such as the choice of store.
    """

    def mark(cls: type[T]) -> type[T]:
        cls.__guidance_table__ = table  # type: ignore[attr-defined]
        cls.__guidance_strict__ = strict  # type: ignore[attr-defined]
        return cls

    return mark


def setting(default: Any, doc: str, *, env: str | None = None, project: bool | None = None) -> Any:
    """Declare a documented field of a settings class.

    Args:
        default: An immutable value, or `attrs.Factory(…)`.
        doc: One sentence for the reference.
        env: A variable to read besides `AGENT_GUIDANCE_<TABLE>_<KEY>`.
        project: Whether a repository's own config may set it. Say False for anything that runs a
            command or names a folder, store or URL. By default it may, unless the plugin has
            a gate.
    """
    return attrs.field(default=default, metadata={"doc": doc, "env": env, "project": project})


def table_of(cls: object) -> str | None:
    """Give the table of a settings class, or None for anything else."""
    return getattr(cls, "__guidance_table__", None) if isinstance(cls, type) else None


def variable(table: str, key: str) -> str:
    """Name the environment variable of a setting."""
    return f"AGENT_GUIDANCE_{table}_{key}".upper().replace("-", "_")
