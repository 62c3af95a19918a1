"""Cuts Python files into kg/1 fragments, using the parses that the `code` plugin keeps."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from agent_guidance_code import Code, Facts

from ..protocol import Context, Message, seal
from . import markdown

BATCH_CHARACTERS = 4_000_000


def with_definitions(messages: Iterable[Any], context: Context) -> Iterator[Any]:
    """Pass messages on, giving each Python item a fragment for each top-level definition."""
    return _in_batches(messages, context.services.get(Code)) if context.services else iter(messages)


def _in_batches(messages: Iterable[Any], code: Code) -> Iterator[Any]:
    waiting: list[Message] = []
    size = 0
    for message in messages:
        kind = message["type"] if isinstance(message, dict) else "item"
        if isinstance(message, dict) and message.get("body", {}).get("language") == "python":
            waiting.append(message)
            size += len(message["body"]["text"])
            message = None  # noqa: PLW2901
        if waiting and (kind != "item" or size > BATCH_CHARACTERS):
            yield from _fragmented(waiting, code)
            waiting, size = [], 0
        if message:
            yield message


def _fragmented(items: list[Message], code: Code) -> Iterator[Message]:
    files = [(item["props"]["path"], item["body"]["text"].encode()) for item in items]
    for item, (_, facts) in zip(items, code.parse(files), strict=True):
        yield seal(item | {"fragments": _fragments(item["body"]["text"], facts)})


def _fragments(text: str, facts: Facts) -> list[dict[str, Any]]:
    lines = markdown.lines_of(text)
    made, rest, done, taken = [], [], 0, {"_module": 0}
    for symbol in facts.symbols:
        if symbol.kind in ("class", "function") and "." not in symbol.name and symbol.line > done:
            start = max(done, symbol.first_line - 1)
            rest += lines[done:start]
            done = symbol.end_line
            anchor = markdown.unique(symbol.name, taken)
            fragment = {"anchor": anchor, "title": symbol.name, "text": "".join(lines[start:done])}
            made.append(fragment | {"span": f"lines {start + 1}-{done}"})
    module = "".join(rest + lines[done:])
    return [{"anchor": "_module", "text": module}, *made] if module.strip() else made
