"""Has the `code` service parse each text once, for the sync and the build together."""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_guidance import Database, Services

from .._config.home import Home
from ..protocol import Context, Message, seal
from . import markdown

if TYPE_CHECKING:
    from agent_guidance_code import Facts

BATCH_CHARACTERS = 4_000_000
CACHE_FILE = "parsed.sqlite"
_SCHEMA = "CREATE TABLE facts (key TEXT PRIMARY KEY, facts BLOB NOT NULL);"


class Parser:
    """Parses through a cache in the given folder, or with none."""

    def __init__(self, services: Services, folder: Path | None) -> None:
        self._services = services
        self._cache = folder and Database(folder / CACHE_FILE, [_SCHEMA], cache=True)

    def close(self) -> None:
        """Let go of the cache."""
        if self._cache:
            self._cache.close()

    def parse(self, files: Sequence[tuple[str, str]]) -> list[tuple[str, bytes]]:
        """Give the cache key and the dumped facts of each path and text."""
        from agent_guidance_code import FORMAT, Code, language_of

        encoded = [(path, text.encode()) for path, text in files]
        keys = [
            f"{FORMAT}-{language_of(path)}-{hashlib.sha256(content).hexdigest()[:32]}"
            for path, content in encoded
        ]
        found: dict[str, bytes] = {}
        if self._cache and keys:
            with self._cache.read() as db:
                query = "SELECT * FROM facts WHERE key IN (SELECT value FROM json_each(?))"
                found = dict(db.execute(query, [json.dumps(keys)]))
        if new := {key: file for key, file in zip(keys, encoded, strict=True) if key not in found}:
            parsed = self._services.get(Code).parse_dumped(new.values())
            made = {key: dumped for key, (_, dumped) in zip(new, parsed, strict=True)}
            found |= made
            if self._cache:
                with self._cache.write() as db:
                    db.executemany("INSERT OR IGNORE INTO facts VALUES (?, ?)", made.items())
        return [(key, found[key]) for key in keys]

    def prune(self, used: Collection[str], *, always: bool = False) -> None:
        """Forget what the graph does not use: `always`, or once that is most of the cache."""
        if self._cache:
            with self._cache.write() as db:
                (count,) = db.execute("SELECT count(*) FROM facts").fetchone()
                if always or count > 2 * len(used) + 100:
                    query = "DELETE FROM facts WHERE key NOT IN (SELECT value FROM json_each(?))"
                    db.execute(query, [json.dumps(list(used))])


def with_definitions(messages: Iterable[Any], context: Context) -> Iterator[Any]:
    """Pass messages on, giving each Python item a fragment for each top-level definition."""
    if context.services is None:
        yield from messages
        return
    folder = Home(context.env).folder(context.project)
    with contextlib.closing(
        Parser(context.services, folder if folder.is_dir() else None)
    ) as parser:
        yield from _in_batches(messages, parser)


def _in_batches(messages: Iterable[Any], parser: Parser) -> Iterator[Any]:
    waiting: list[Message] = []
    size = 0
    for message in messages:
        kind = message["type"] if isinstance(message, dict) else "item"
        if isinstance(message, dict) and message.get("body", {}).get("language") == "python":
            waiting.append(message)
            size += len(message["body"]["text"])
            message = None  # noqa: PLW2901
        if waiting and (kind != "item" or size > BATCH_CHARACTERS):
            yield from _fragmented(waiting, parser)
            waiting, size = [], 0
        if message:
            yield message


def _fragmented(items: list[Message], parser: Parser) -> Iterator[Message]:
    from agent_guidance_code import Facts

    files = [(item["props"]["path"], item["body"]["text"]) for item in items]
    for item, (_, dumped) in zip(items, parser.parse(files), strict=True):
        yield seal(item | {"fragments": _fragments(item["body"]["text"], Facts.load(dumped))})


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
