"""The numbers that `nox -s fit -- skills` wrote."""

from __future__ import annotations

import functools
import tomllib
from importlib import resources


@functools.cache
def fitted() -> dict[str, dict[str, float]]:
    """Give the tables of `fitted.toml`."""
    return tomllib.loads(resources.files(__package__).joinpath("fitted.toml").read_text("utf-8"))
