"""Reads one run of kg/1: checks each message and their order, and tallies the outcome."""

from __future__ import annotations

import bisect
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from .._config import shapes
from .._config.shapes import BOOLEAN, TEXT, WORD, Shape, at_least, choice, list_of, matching
from ..protocol import Message, fragment_hash, item_hash

MAX_LINES = 1_000_000
MAX_BYTES = 1 << 30
MAX_LINE_BYTES = 16 << 20
MAX_REJECTED = 1_000
MAX_LISTINGS = 10_000
MAX_DEPTH = 64
_NOTES_KEPT = 20
_RECENT_IDS = 5_000
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:[0-5]\d)", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Unchanged(NamedTuple):
    """From a built-in connector: an item of `Context.known` still stands as it is."""

    id: str


class LimitExceeded(Exception):
    """A connector sent more than any run may hold."""


def moment(time: str) -> int:
    """Give a kg/1 time in microseconds since 1970, UTC."""
    return (datetime.fromisoformat(time) - _EPOCH) // timedelta(microseconds=1)


def under(ids: Sequence[str], scope: str) -> Sequence[str]:
    """Give those of the sorted ids that start with the scope."""

    def start(id_: str) -> str:
        return id_[: len(scope)]

    return ids[bisect.bisect_left(ids, scope) : bisect.bisect_right(ids, scope, key=start)]


def _is_time(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(_TIME.fullmatch(value)) and moment(value) is not None
    except ValueError:
        return False


def _exactly(fields: Mapping[str, Shape]) -> Shape:
    return shapes.record(fields, strict=True, nulls=False)


_ID = matching(r"[a-z0-9][a-z0-9_.-]*:[a-z0-9_.-]+:.+")
_WHEN = shapes.rule("a time like 2025-03-01T09:00:00Z", _is_time)
_CAPABILITIES = "list_complete tombstones rev_exact history conditional_write"
_LABEL = {
    "level location": TEXT,
    "integrity": choice("T", "U"),
    "audience": list_of(matching(r"chat:-?\d+|grant:[^:\s]+:[^:\s]+")),
}
_BODY = {
    "format*": choice("markdown", "text", "yaml", "json", "code", "html"),
    "text* language": TEXT,
}
_FRAGMENT = {"anchor*": WORD, "text* hash* title parent span": TEXT, "level": at_least(0)}
_FIELDS: dict[str, dict[str, Shape]] = {
    "hello": {
        "protocol*": matching(r"kg/\d+(\.\d+)?"),
        "connector* version*": WORD,
        "capabilities": _exactly({_CAPABILITIES: BOOLEAN}),
    },
    "item": {
        "id* parent": _ID,
        "kind*": matching(r"[a-z][a-z0-9_-]*"),
        "rev*": WORD,
        "rev_time*": _WHEN,
        "hash* uri title": TEXT,
        "rev_exact": BOOLEAN,
        "props": shapes.OBJECT,
        "label": _exactly(_LABEL),
        "body": _exactly(_BODY),
        "fragments": list_of(_exactly(_FRAGMENT)),
    },
    "tombstone": {"id*": _ID, "rev": WORD, "rev_time": _WHEN},
    "listing": {"scope*": WORD, "complete*": BOOLEAN, "count*": at_least(0)},
    "state": {"cursor": shapes.ANYTHING},
    "error": {"failure*": choice("config", "transient", "system"), "message* id": TEXT},
    "log": {"level*": choice("debug", "info", "warning", "error"), "message*": TEXT},
    "closed": {"status*": choice("ok", "error"), "exception": TEXT},
}
_MESSAGES = {kind: _exactly({"type*": TEXT, **fields}) for kind, fields in _FIELDS.items()}


class Reader:
    """Takes the messages of one run of a connector, and keeps count of how it went.

    Args:
        source: The id of the source whose run it is.
        keep: Takes each valid item.

    Attributes:
        seen: The ids of the items sent.
        listings: The count of each complete listing, by scope.
        excused: The ids that an `error` named.
        void: Nothing of this run may be kept.
        issues: The first few faults and warnings, in words.
    """

    def __init__(self, source: str, keep: Callable[[Message], None]) -> None:
        self.source = source
        self.hello: Message = {}
        self.seen: set[str] = set()
        self.tombstones: dict[str, Message] = {}
        self.listings: dict[str, int] = {}
        self.excused: set[str] = set()
        self.state: Message | None = None
        self.closed: Message | None = None
        self.errors = self.rejected = 0
        self.void = False
        self.exception: str | None = None
        self.issues: list[str] = []
        self._keep = keep
        self._ordered: list[str] = []
        self._recent: list[str] = []
        self._lines = self._bytes = self._listed = 0

    @property
    def ok(self) -> bool:
        """Whether the run ended with `closed` ok and nothing went wrong on the way."""
        sound = not (self.rejected or self.void or self.exception)
        return sound and self.closed is not None and self.closed["status"] == "ok"

    def read(self, stream: Iterable[bytes | Message | Unchanged]) -> None:
        """Take a whole run. Lines are checked; only built-in connectors send anything else."""
        try:
            for each in stream:
                self._lines += 1
                try:
                    self._take(each)
                except (ValueError, RecursionError) as fault:
                    self._reject(fault)
                if self.void:
                    return
        except LimitExceeded as flood:
            self.void, self.exception = True, f"stopped after {flood}"
        except Exception as error:
            self.exception = str(error) or type(error).__name__
        if self.closed is None:
            self.exception = self.exception or "the run ended without `closed`"
        elif self.closed["status"] != "ok":
            self.exception = self.closed.get("exception") or "the connector closed with an error"

    def _take(self, each: bytes | Message | Unchanged) -> None:
        if isinstance(each, Unchanged):
            self._see(each.id)
        elif isinstance(each, dict):
            self._accept(each)
        else:
            self._bytes += len(each)
            if len(each) > MAX_LINE_BYTES:
                raise LimitExceeded(f"a line of over {MAX_LINE_BYTES:,} bytes")
            if self._lines > MAX_LINES or self._bytes > MAX_BYTES:
                raise LimitExceeded(f"{MAX_LINES:,} lines or {MAX_BYTES:,} bytes")
            if each.strip():
                self._accept(self._parse(each))

    def _parse(self, line: bytes) -> Message:
        message = json.loads(line.decode("utf-8-sig"))
        kind = message.get("type") if isinstance(message, dict) else None
        if not isinstance(kind, str) or kind not in _MESSAGES:
            raise ValueError(f"type: expected one of {', '.join(_MESSAGES)}")
        other = re.match(r"kg/(?!1(\.|$))\d{1,9}", str(message.get("protocol")))
        if kind == "hello" and other:
            self.void, self.exception = True, f"the connector speaks {other[0]}, not kg/1"
        for problem in _MESSAGES[kind](message, ()):
            raise ValueError(f"{problem.key}: {problem.message}")
        _check_depth(message)
        # Python's parser lets through NaN and lone surrogates, which no JSON file can hold.
        json.dumps(message, ensure_ascii=False, allow_nan=False).encode()
        if kind == "item":
            _check_hashes(message)
        return dict(message)

    def _accept(self, message: Message) -> None:
        kind = message["type"]
        if self.closed is not None:
            raise ValueError(f"{kind} after closed")
        if (kind == "hello") == bool(self.hello):
            raise ValueError("a second hello" if self.hello else f"{kind} before hello")
        if kind == "hello":
            self.hello = message
        elif kind == "item":
            self._see(message["id"])
            self._keep(message)
        elif kind == "tombstone":
            self._claim(message["id"])
            self.tombstones[message["id"]] = message
        elif kind == "listing":
            self._list(message)
        elif kind == "state":
            if "cursor" not in message:
                raise ValueError("cursor: is required")
            self.state = message
        elif kind == "error":
            self.errors += 1
            self.excused.add(message.get("id", ""))
            self._note(f"{message['failure']} error {message.get('id', '')}: {message['message']}")
        elif kind == "log" and message["level"] in ("warning", "error"):
            self._note(f"{message['level']}: {message['message']}")
        elif kind == "closed":
            self.closed = message

    def _see(self, id_: str) -> None:
        self._claim(id_)
        self.seen.add(id_)
        self._recent.append(id_)

    def _claim(self, id_: str) -> None:
        if not id_.startswith(f"{self.source}:"):
            raise ValueError(f"{id_} does not belong to the source {self.source}")
        if id_ in self.seen or id_ in self.tombstones:
            raise ValueError(f"{id_} comes twice")

    def _list(self, message: Message) -> None:
        scope = message["scope"]
        if not scope.startswith(f"{self.source}:"):
            raise ValueError(f"the scope {scope} does not belong to the source {self.source}")
        self._listed += 1
        if self._listed > MAX_LISTINGS:
            raise LimitExceeded(f"{MAX_LISTINGS:,} listings")
        if message["complete"]:
            # To sort all ids at each of thousands of listings would take minutes.
            self._recent.sort()
            if len(self._recent) > _RECENT_IDS:
                self._ordered, self._recent = sorted(self._ordered + self._recent), []
            sent = len(under(self._ordered, scope)) + len(under(self._recent, scope))
            if sent != message["count"]:
                raise ValueError(f"the listing of {scope} counts {message['count']}; {sent} came")
            self.listings[scope] = sent

    def _reject(self, fault: Exception) -> None:
        self.rejected += 1
        self._note(f"line {self._lines}: {fault}")
        if self.rejected > MAX_REJECTED:
            raise LimitExceeded(f"{MAX_REJECTED:,} bad lines")

    def _note(self, text: str) -> None:
        if len(self.issues) < _NOTES_KEPT:
            self.issues.append(text.encode(errors="backslashreplace").decode())


def _check_depth(value: Any, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"nested over {MAX_DEPTH} levels deep")
    for each in value.values() if isinstance(value, dict) else value:
        if isinstance(each, dict | list):
            _check_depth(each, depth + 1)


def _check_hashes(item: Message) -> None:
    anchors = set()
    for fragment in item.get("fragments", ()):
        if fragment["anchor"] in anchors:
            raise ValueError(f"{item['id']}: the anchor {fragment['anchor']} comes twice")
        anchors.add(fragment["anchor"])
        if fragment["hash"] != fragment_hash(fragment):
            raise ValueError(f"{item['id']}: the hash of fragment {fragment['anchor']} is wrong")
    if item["hash"] != item_hash(item):
        raise ValueError(f"{item['id']}: the hash is wrong")
