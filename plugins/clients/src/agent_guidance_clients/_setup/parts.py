"""What we put into a client's files. Each part adds itself to a text, or takes itself out.

A part raises ValueError for a text that it does not understand.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Any, Protocol

import attrs

from .._client import Client
from . import jsonc
from .program import NAME, command_of, dialect_of, is_our_hook, our_arguments

START, END = "<!-- agent-guidance:start -->", "<!-- agent-guidance:end -->"
OWNED = "Written by `agent-guidance setup`"


class Part(Protocol):
    """One thing of ours in one file."""

    def add(self, text: str) -> str:
        """Give the text with this part in it, up to date."""

    def remove(self, text: str) -> str:
        """Give the text without this part."""


@attrs.frozen
class Server:
    """Our entry among the servers of a JSON config.

    Attributes:
        flags: For `serve`, in a new entry.
        profile: The tools to list. If empty, an entry keeps the profile that it names, or is lean.
        keys: Further keys of the entry.
    """

    client: Client
    program: list[str]
    flags: tuple[str, ...] = ()
    profile: str = ""
    keys: Mapping[str, Any] = attrs.field(factory=dict)

    def entry(self, text: str) -> Mapping[str, Any]:
        """Give the entry that bears our name, empty if there is none."""
        found: dict[str, Any] = jsonc.get(text, [self.client.key, NAME], dict)
        return found

    def profile_in(self, old: Mapping[str, Any]) -> str:
        """Give the profile that an entry is to have."""
        named, _ = _take_profile(our_arguments(command_of(old)) or [])
        return self.profile or named or "lean"

    def wanted(self, old: Mapping[str, Any]) -> dict[str, Any]:
        """Give the keys to set. Flags and keys that the user added stay."""
        arguments = our_arguments(command_of(old))
        if old and arguments is None:
            raise ValueError(f"its server '{NAME}' is another program; rename or remove that")
        arguments = arguments or ["serve", "--client-name", self.client.name, *self.flags]
        profile = self.profile_in(old)
        if (named := _take_profile(arguments))[0] != profile:
            arguments = [*named[1], "--profile", profile]
        words = [*self.program, *arguments]
        wanted: dict[str, Any] = (
            {"command": words} if self.client.joined else {"command": words[0], "args": words[1:]}
        )
        for key, value in {
            **self.keys,
            **(self.client.full_entry if profile == "full" else {}),
        }.items():
            if key not in old:
                wanted[key] = value
            elif isinstance(value, list) and isinstance(old[key], list):
                wanted[key] = old[key] + [each for each in value if each not in old[key]]
        return wanted

    def add(self, text: str) -> str:
        old, place = self.entry(text), [self.client.key, NAME]
        if not old:
            return jsonc.put(text, place, self.wanted(old))
        for key, value in self.wanted(old).items():
            text = jsonc.put(text, [*place, key], value)
        was, _ = _take_profile(command_of(old))
        for key, value in self.client.full_entry.items():
            if was != self.profile_in(old) == "lean" and old.get(key) == value:
                text = jsonc.remove(text, [*place, key])
        return text

    def remove(self, text: str) -> str:
        ours = our_arguments(command_of(self.entry(text))) is not None
        return jsonc.remove(text, [self.client.key, NAME]) if ours else text


def _take_profile(words: list[str]) -> tuple[str, list[str]]:
    """Give the value of `--profile` in a command line, and the other words."""
    for at, word in enumerate(words):
        if word.startswith("--profile="):
            return word.partition("=")[2], words[:at] + words[at + 1 :]
        if word == "--profile":
            return "".join(words[at + 1 : at + 2]), words[:at] + words[at + 2 :]
    return "", words


@attrs.frozen
class Hooks:
    """Our hooks in a JSON file. They go last and stay put, as Codex's trust rests on position."""

    client: Client
    command: Mapping[str, object]

    def entries(self) -> dict[str, dict[str, Any]]:
        """Give our entry for each event."""
        dialect = dialect_of(self.client)
        handler = {**self.command, "timeout": self.client.hook_timeout}
        entries = {}
        for event in dialect.events:
            tools = "|".join(dialect.matched_tools(event))
            matcher = {"matcher": f"^({tools})$"} if tools else {}
            nested = {"hooks": [{"type": "command", **handler}]}
            entries[event] = matcher | (handler if self.client.hook_style == "flat" else nested)
        return entries

    def places(self, text: str, event: str) -> list[list[str | int]]:
        """Give the path of each entry of ours; of the handler alone, where it has company."""
        places: list[list[str | int]] = []
        for index, entry in enumerate(jsonc.get(text, ["hooks", event], list)):
            group = entry.get("hooks") if isinstance(entry, dict) else None
            handlers = group if isinstance(group, list) else [entry]
            inner = [at for at, handler in enumerate(handlers) if is_our_hook(handler)]
            if len(inner) < len(handlers):
                places += [["hooks", event, index, "hooks", at] for at in inner]
            elif inner:
                places.append(["hooks", event, index])
        return places

    def count(self, text: str) -> list[int]:
        """Say how often we are registered for each event."""
        return [len(self.places(text, event)) for event in dialect_of(self.client).events]

    def commands(self, text: str) -> set[tuple[str, ...]]:
        """Give each command of ours that the text holds: one line, or a program and arguments."""
        events = dialect_of(self.client).events
        root: Any = jsonc.loads(text)
        entries = [reduce(getitem, at, root) for event in events for at in self.places(text, event)]
        return {
            tuple(command_of(each)) for entry in entries for each in entry.get("hooks", [entry])
        }

    def add(self, text: str) -> str:
        if self.client.hook_style == "flat" and "version" not in jsonc.loads(text):
            text = jsonc.put(text, ["version"], 1)
        for event, entry in self.entries().items():
            end: list[str | int] = ["hooks", event, len(jsonc.get(text, ["hooks", event], list))]
            first, *repeats = self.places(text, event) or [end]
            for place in reversed(repeats):
                text = jsonc.remove(text, place)
            text = jsonc.put(text, first, entry if len(first) == len(end) else entry["hooks"][0])
        return text

    def remove(self, text: str) -> str:
        before = text
        for event in dialect_of(self.client).events:
            for place in reversed(self.places(text, event)):
                text = jsonc.remove(text, place)
        if text != before and jsonc.loads(text) == {"version": 1}:
            return jsonc.remove(text, ["version"])
        return text


@attrs.frozen
class Block:
    """The tagged span of a Markdown file."""

    body: str

    def add(self, text: str) -> str:
        block = f"{START}\n{self.body.strip()}\n{END}"
        if span := _span(text):
            same = text[span[0] : span[1]].replace("\r\n", "\n") == block
            return text if same else text[: span[0]] + block + text[span[1] :]
        return f"{text}\n{block}\n" if text else f"{block}\n"

    def remove(self, text: str) -> str:
        if not (span := _span(text)):
            return text
        before, after = text[: span[0]], text[span[1] :].removeprefix("\r").removeprefix("\n")
        return (before if after else re.sub(r"\r?\n\Z", "", before)) + after


@attrs.frozen
class Whole:
    """A file that is all ours, which it shows by a line that says so."""

    content: str

    def count(self, text: str) -> list[int]:
        """Say, as `Hooks` does, whether it is in place."""
        return [int(OWNED in text)]

    def add(self, text: str) -> str:
        if text.strip() and OWNED not in text:
            raise ValueError("it was not written by setup")
        return self.content

    def remove(self, text: str) -> str:
        return "" if OWNED in text else text


def _span(text: str) -> tuple[int, int] | None:
    tags = list(re.finditer(rf"(?m)^({START}|{END})[ \t]*(?=\r?$)", text))
    if tags and [tag[1] for tag in tags] != [START, END]:
        raise ValueError(f"it must hold {START} and {END} once each, in that order")
    return (tags[0].start(), tags[1].end()) if tags else None
