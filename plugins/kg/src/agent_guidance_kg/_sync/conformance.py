"""Checks that a connector keeps the kg/1 protocol, for `kg connector test`."""

from __future__ import annotations

import contextlib
import json
import random
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from agent_guidance import write_atomic

from .._config.harness import Harness, Source
from .._config.host import Host
from .._connectors.reader import Reader
from .._connectors.running import Run, drive
from ..protocol import Context, Message
from .log import Log, Record


class Check(NamedTuple):
    """The outcome of one check. It is skipped when the connector gives it nothing to work on."""

    name: str
    result: Literal["PASS", "FAIL", "SKIP"]
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.result} {self.name}" + (f": {self.detail}" if self.detail else "")


def _verdict(name: str, fault: str) -> Check:
    return Check(name, "FAIL" if fault else "PASS", fault)


class Trial:
    """Runs a source twice with no cursor. No project's log is touched."""

    def __init__(
        self, host: Host, harness: Harness, source: Source, run: Run | None = None
    ) -> None:
        self._host, self._harness, self._source, self._run = host, harness, source, run
        self._lines, self._fault = self._once()

    def checks(self, golden: Path | None = None, update_golden: bool = False) -> list[Check]:
        """Give each check's outcome; `golden` only if there is a file to compare with or write."""
        if self._fault:
            later = ["determinism", "replay", "truncated-listing", "golden", "labels"]
            if not golden:
                later.remove("golden")
            skipped = (Check(name, "SKIP", "the protocol check failed") for name in later)
            return [Check("protocol", "FAIL", self._fault), *skipped]
        again, fault = self._once()
        summary = _summary(self._lines)
        return [
            Check("protocol", "PASS"),
            _verdict("determinism", fault or _difference(summary, _summary(again))),
            self._replay(),
            self._truncation(),
            *([_golden(golden, summary, update_golden)] if golden else []),
            self._labels(),
        ]

    def _once(self) -> tuple[list[bytes], str]:
        context = Context(
            project="conformance",
            source=self._source,
            source_id=self._source["id"],
            harness=self._harness.manifest,
            harness_root=self._harness.root,
            env=self._host.env,
        )
        lines, reader = list[bytes](), Reader(context.source_id, lambda _: None)
        ending = drive(self._host, context, reader, run=self._run, tap=lines)
        faults = [] if reader.ok else [*reader.issues[:3], reader.exception or ""]
        if ending.returncode:
            faults.append(f"exit status {ending.returncode}")
        faults += ending.stderr_tail[-1:] if faults else []
        return [line for line in lines if line.strip()], "; ".join(filter(None, faults))

    def _after(self, *runs: Sequence[bytes]) -> tuple[dict[str, str], bool]:
        """Give the live items after some runs, and whether the last was ok."""
        # With the guard off, nothing but the protocol stands between a cut run and a deletion.
        source = {**self._source, "deletion": {"max_removal_ratio": 1}}
        with tempfile.TemporaryDirectory() as folder, contextlib.closing(Log(Path(folder))) as log:
            for lines in runs:
                items: list[Message] = []
                reader = Reader(source["id"], items.append)
                reader.read(lines)
                log.merge(source, "trial", "trial", reader, list(map(Record.of, items)))
            heads = log.heads(source["id"])
        return {id_: head.stamp for id_, head in heads.items() if head.live}, reader.ok

    def _replay(self) -> Check:
        lines = self._lines
        moving = [_message(line)["type"] in ("item", "tombstone") for line in lines]
        records = [line for line, moves in zip(lines, moving, strict=True) if moves]
        rest = [line for line, moves in zip(lines, moving, strict=True) if not moves]
        random.Random(0).shuffle(records)
        # Only a scope's last listing is sure to count all its items, wherever they come.
        rest = list(
            {_message(line).get("scope") or place: line for place, line in enumerate(rest)}.values()
        )
        shuffled = [rest[0], *records, *rest[1:]]
        wanted = self._after(lines)
        same = wanted == self._after(shuffled) == self._after(lines, lines)
        return _verdict("replay", "" if same else "another order, or a repeat, gives another state")

    def _truncation(self) -> Check:
        name, messages = "truncated-listing", list(map(_message, self._lines))
        places = [place for place, each in enumerate(messages) if each["type"] == "item"]
        if len(places) < 2 or not any(each.get("complete") for each in messages):
            return Check(name, "SKIP", "it needs two items and a complete listing")
        whole, _ = self._after(self._lines)
        left, ok = self._after(self._lines, self._lines[: places[len(places) // 2]])
        return _verdict(name, "a cut run passes or deletes" if ok or left != whole else "")

    def _labels(self) -> Check:
        levels, declared = (
            self._harness.policy.levels,
            (self._source.get("label") or {}).get("level"),
        )
        for item in map(_message, self._lines):
            level = item.get("label", {}).get("level")
            if level is not None and level not in levels:
                return _verdict(
                    "labels", f"{item['id']}: {level!r} is not one of {', '.join(levels)}"
                )
            if level and declared in levels and levels.index(level) < levels.index(declared):
                return _verdict("labels", f"{item['id']} is {level}, below its source's {declared}")
        return Check("labels", "PASS")


def _message(line: bytes) -> Message:
    return dict(json.loads(line))


def _summary(lines: Sequence[bytes]) -> list[str]:
    return sorted(
        json.dumps(entry, sort_keys=True, ensure_ascii=False) for entry in _entries(lines)
    )


def _entries(lines: Sequence[bytes]) -> Iterator[Message]:
    for each in map(_message, lines):
        if each["type"] == "item":
            anchors = [fragment["anchor"] for fragment in each.get("fragments", ())]
            yield {"item": each["id"], "anchors": anchors} | {
                k: each[k] for k in ("kind", "rev", "hash")
            }
        elif each["type"] == "tombstone":
            yield {"tombstone": each["id"]}
        elif each["type"] == "listing":
            yield {"listing": each["scope"], "complete": each["complete"], "count": each["count"]}
        elif each["type"] == "error":
            yield {"error": each.get("id"), "failure": each["failure"]}


def _difference(one: list[str], other: list[str]) -> str:
    changed = sorted(set(one) ^ set(other))
    if changed:
        return f"{len(changed)} lines differ, such as {changed[0][:300]}"
    return "" if one == other else "some lines come a different number of times"


def _golden(file: Path, summary: list[str], update: bool) -> Check:
    if update or not file.exists():
        write_atomic(file, "".join(f"{line}\n" for line in summary))
        return Check("golden", "PASS", f"wrote {file}")
    try:
        saved = [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
    except ValueError as error:
        return _verdict("golden", f"{file} is not JSON lines: {error}")
    expected = sorted(json.dumps(entry, sort_keys=True, ensure_ascii=False) for entry in saved)
    return _verdict("golden", _difference(expected, summary))
