"""Our entry in Codex's TOML config, and the wait that lets its first turn have our tools.

Our table is spliced in and out as text. tomlkit, used where that cannot work, may move a comment
or even a key when it adds or drops a table, so each result is checked against the original.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from typing import Any

import attrs
import tomlkit

from .parts import Server
from .program import NAME, command_of, our_arguments

_KEY = "mcp_servers"
_WAIT, _WAIT_MS = "mcp_optional_startup_grace_ms", 8000
# It ends at its last key: comments after that belong to the table that follows.
_OUR_TABLE = re.compile(
    rf'(?m)(?:^\r?\n)?^\[{_KEY}\."?{NAME}"?(?:\.[^\]\n]+)?\].*\n?'
    r"(?:(?:[ \t\r]*(?:#.*)?\n)*+[ \t]*[^\s#\[].*\n?)*"
)


@attrs.frozen
class CodexServer(Server):
    """A comment on the wait says that we set it, and what it was before."""

    def entry(self, text: str) -> Mapping[str, Any]:
        servers = tomllib.loads(text).get(_KEY, {})
        if not isinstance(servers, dict) or not isinstance(found := servers.get(NAME, {}), dict):
            raise ValueError(f"'{_KEY}' is not a table of tables")
        return found

    def add(self, text: str) -> str:
        old = self.entry(text)
        changed = {key: value for key, value in self.wanted(old).items() if old.get(key) != value}
        if old or re.search(rf"(?m)^{_KEY} *=", text):
            document: Any = tomlkit.parse(text)
            document[_KEY].setdefault(NAME, tomlkit.inline_table()).update(changed)
            edited = tomlkit.dumps(document)
        else:
            table = tomlkit.dumps({_KEY: {NAME: changed}})
            edited = f"{text}\n{table}" if text else table
        wait = tomllib.loads(text).get(_WAIT)
        if wait is None:
            edited = f"{_WAIT} = {_WAIT_MS} # {NAME}\n{edited}"
        elif isinstance(wait, int) and wait < _WAIT_MS:
            raised = rf"\g<1>{_WAIT_MS} # {NAME}, was "
            edited = re.sub(rf"(?m)^({_WAIT} *= *)", raised, edited, count=1)
        return _checked(text, edited)

    def remove(self, text: str) -> str:
        edited = re.sub(rf"(?m)^{_WAIT} = {_WAIT_MS} # {NAME}\r?\n", "", text)
        edited = re.sub(rf"(?m)^({_WAIT} *= *){_WAIT_MS} # {NAME}, was ", r"\1", edited)
        if our_arguments(command_of(self.entry(text))) is not None:
            edited = _OUR_TABLE.sub("", edited)
            if self.entry(edited):
                document: Any = tomlkit.parse(edited)
                del document[_KEY][NAME]
                edited = tomlkit.dumps(document)
        return _checked(text, edited)


def _checked(before: str, after: str) -> str:
    if _theirs(before) != _theirs(after):
        raise ValueError("it cannot be edited without changing your other settings")
    return after


def _theirs(text: str) -> dict[str, Any]:
    settings = tomllib.loads(text)
    settings.pop(_WAIT, None)
    settings.setdefault(_KEY, {}).pop(NAME, None)
    return settings
