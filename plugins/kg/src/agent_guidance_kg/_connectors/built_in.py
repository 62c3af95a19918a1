"""The connectors that come with this plugin. Each one's code is imported when it first runs."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from typing import Any

import attrs
from agent_guidance import Connector


@attrs.frozen
class BuiltIn(Connector):
    """A connector of this plugin, whose `run` returns at once and whose own messages are valid."""


def built_in(name: str) -> BuiltIn:
    """Give the connector `git`, `harness` or `exec`."""

    def run(context: Any) -> Iterable[Any]:
        module = importlib.import_module(f".{name}_connector", __package__)
        messages: Iterable[Any] = module.run(context)
        return messages

    return BuiltIn(name, run)
