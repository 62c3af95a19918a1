"""kg_status: the state of a project's sources and graph, as far as the reader may see them."""

from __future__ import annotations

import contextlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from agent_guidance import GuidanceError, Reply, counted, git

from .._config.harness import Source
from .._config.home import read_json
from .._config.labels import Label, join
from .._graph.model import Ref
from .._graph.store import FAILURE_FILE
from .._graph.view import View
from .._sync import audit
from .._sync.log import Log
from .access import Access
from .answer import Data, as_text, label_text
from .freshness import Lag
from .handles import guarded

_SAMPLES = 5
_CAUSE_HIDDEN = "the cause is shown only at the top clearance"


class Trouble(NamedTuple):
    """Something that keeps the graph from being current.

    Attributes:
        subject: A source's id, or `the build`.
        state: `failed`, `never ran`, `held` or `behind`.
    """

    subject: str
    state: str
    cause: str
    next_step: str


class Status:
    """Sources, freshness and size; with `thorough`, also edges, coverage and lag.

    Attributes:
        labels: The labels of all that `data` tells of.
    """

    def __init__(self, access: Access, *, thorough: bool) -> None:
        self._access, self._harness, self._thorough = access, access.harness, thorough
        self.labels: set[Label] = set()
        self._signatures: dict[tuple[str, str], str] = {}
        synced = bool(access.home.record(self._harness.project))
        with contextlib.closing(Log(access.folder)) as log:
            sources = [
                self._source(source, log if synced else None)
                for name, source in self._harness.sources.items()
                if self._shows(name, "{}")
            ]
        self._lags: dict[str, Lag] = {}
        self._notes: list[str] = []
        try:
            with access.view() as view:
                freshness = access.freshness(view)
                self._lags, self._notes = freshness.lags, freshness.notes()
                graph = self._graph(view)
        except GuidanceError as error:
            if error.code != "NO_GRAPH":
                raise
            graph = {"ready": False}
        graph["failure"] = self._build_failure()
        sink, policy = access.sink, self._harness.policy
        clearance = {
            "level": policy.levels[sink.level],
            "location": policy.locations[sink.location],
        }
        self.data: Data = {
            "project": self._harness.project,
            "ok": all(each["state"] == "ok" for each in sources) and not graph["failure"],
            "sink": sink.id,
            "clearance": clearance,
            "build": graph.get("build"),
            "graph": graph,
            "sources": sources,
            "label": policy.show(join(self.labels)) | {"projects": [self._harness.project]},
        }
        self.data["problems"] = [problem._asdict() for problem in self._problems()]
        self.data["summary"] = self._headline()

    def _problems(self) -> Iterator[Trouble]:
        advice, graph = self._access.advice, self.data["graph"]
        for source in self.data["sources"]:
            name, state = source["id"], source["state"]
            if state == "failed":
                run = source["last_run"]
                causes = [run.get("exception"), *run.get("issues", ()), _CAUSE_HIDDEN]
                yield Trouble(name, state, next(filter(None, causes)), advice)
            elif state == "held":
                cause = f"{counted(len(source['held']), 'removal')} looked like an accident"
                step = "If the removals are meant, run `agent-guidance kg sync --accept-removals`."
                yield Trouble(name, state, cause, step)
            elif state != "ok":
                yield Trouble(name, state, "it has not been synced", advice)
            elif name in self._lags:
                yield Trouble(name, "behind", *self._lags[name])
        if graph["failure"]:
            step = "Run `agent-guidance kg build`, and fix what it names."
            yield Trouble("the build", "failed", graph["failure"], step)
        elif graph.get("stale", not graph["ready"]):
            yield Trouble(
                "the build", "behind", "is behind its log", "Run `agent-guidance kg build`."
            )

    def _build_failure(self) -> str | None:
        cause = read_json(self._access.folder / FAILURE_FILE).get("cause")
        return cause and (str(cause) if self._sees_all() else _CAUSE_HIDDEN)

    def _sees_all(self) -> bool:
        return self._access.sink[1:] == self._harness.policy.top[1:]

    def shown(self) -> Status:
        """Raise the session's label by what this tells, if there is a graph to tell of."""
        if self.data["graph"]["ready"]:
            self._access.session.add(self._harness, join(self.labels))
        return self

    def reply(self) -> Reply:
        """Give the whole status."""
        data: Data = self.shown().data | {"session": self._access.session.label()}
        lines = [data["summary"], *(note for note in self._notes if note.startswith("incomplete"))]
        if failure := data["graph"]["failure"]:
            lines.append(f"build: {failure}")
        if not self._harness.plain:
            lines.append(f"sink {data['sink']}, cleared to {data['clearance']['level']}")
        for source in data["sources"]:
            lines += _source_lines(source, data["graph"].get("coverage", {}).get(source["id"]))
        for code in data["graph"].get("multiple_definitions", ()):
            lines.append(f"{code['id']} is defined in several items: {', '.join(code['items'])}")
        lines += [f"issue: {issue}" for issue in data["graph"].get("issues", ())]
        if data["session"]:
            lines.append(f"session label: {label_text(data['session'])}")
        return self._reply(lines, data)

    def line(self) -> Reply:
        """Give the status in one line."""
        return self._reply([self.data["summary"]], None)

    def _reply(self, lines: list[str], data: Data | None) -> Reply:
        reply = Reply(as_text(lines), data, kind="record")
        return guarded(self._access, reply, self.data["build"], join(self.labels))

    def _shows(self, source: str, own: str) -> bool:
        label = self._harness.label(source, json.loads(own), self._access.sink)
        if label is not None:
            self.labels.add(label)
        return label is not None

    def _source(self, source: Source, log: Log | None) -> Data:
        name = source["id"]
        about: Data = {"id": name, "connector": source["connector"], "state": "never ran"}
        state = log.state(name) if log else {}
        if not log or "last_run" not in state:
            return about | {"items": 0, "held": [], "last_run": None}
        run = state["last_run"]
        held = sorted(id_ for id_, own in log.holds(name).items() if self._shows(name, own))
        for own, signature in log.signatures(name).items():
            if self._shows(name, own):
                self._signatures[name, own] = signature
        # A run's own counts and messages speak of all its items, whatever their labels.
        keys = ["status", "finished_at"]
        if self._sees_all():
            keys += ["exception", "issues", "errors", "rejected", "removals"]
        about |= {
            "state": "failed" if run["status"] != "ok" else "held" if held else "ok",
            "items": sum(n for own, n in log.live_by_label(name).items() if self._shows(name, own)),
            "held": held,
            "last_run": {key: run[key] for key in keys},
        }
        if source["connector"] == "git" and state.get("cursor"):
            about["commit"] = commit = state["cursor"]["commit"]
            about["behind"] = self._behind(source, commit) if self._thorough else None
        return about

    def _behind(self, source: Source, commit: str) -> int | None:
        span = f"{commit}..{source.get('ref') or 'HEAD'}"
        try:
            folder = self._harness.folder(source) or self._harness.root
            return int(git(folder, "rev-list", "--count", span, "--", timeout=5))
        except GuidanceError:
            return None

    def _graph(self, view: View) -> Data:
        groups = view.groups.values()
        self.labels.update(group.label for group in groups)
        graph = {
            "ready": True,
            "build": view.build,
            "changed_at": max((group.changed_at for group in groups), default=None),
            "stale": {
                key: each for key, each in self._signatures.items() if key[0] not in self._lags
            }
            != {(g.source, g.own): g.signature for g in groups if g.source not in self._lags},
            "behind": sorted(self._lags),
            "nodes": view.node_count,
        }
        if self._thorough:
            view.survey = view.survey or {
                "edges": view.edge_count,
                "coverage": _coverage(view),
                "multiple_definitions": _multiple_definitions(view),
                "issues": view.issues(),
            }
            graph |= view.survey
        return graph

    def _headline(self) -> str:
        project, graph = self.data["project"], self.data["graph"]
        if not graph["ready"]:
            failed = ", as its build failed" if graph["failure"] else ""
            return f"{project}: no graph yet{failed}. {self._access.advice}"
        parts = [counted(graph["nodes"], "node")]
        parts += [counted(graph["edges"], "edge")] if "edges" in graph else []
        parts += [f"last changed {ago(graph['changed_at'])}"] if graph["changed_at"] else []
        problems = self.data["problems"]
        # The cause of a failure quotes a connector or an item, so it stays out of a hook's note.
        states = [
            f"{each['subject']} {each['cause'] if each['state'] == 'behind' else each['state']}"
            for each in problems
        ]
        headline = "; ".join([f"{project}: {', '.join(parts)}", *states])
        return f"{headline}. {problems[0]['next_step']}" if problems else headline


def ago(then: str) -> str:
    """Write how long ago a time was."""
    seconds = audit.age(then)
    for size, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "just now"


def _source_lines(source: Data, coverage: Data | None) -> Iterator[str]:
    run, parts = source["last_run"], [source["state"], counted(source["items"], "item")]
    parts += [f"synced {ago(run['finished_at'])}"] if run else []
    parts += [f"at {source['commit'][:10]}"] if "commit" in source else []
    parts += [f"{counted(source['behind'], 'commit')} behind"] if source.get("behind") else []
    yield f"- {source['id']} ({source['connector']}): {', '.join(parts)}"
    if run and run.get("exception"):
        yield f"  {run['exception']}"
    yield from (f"  {issue}" for issue in (run or {}).get("issues", ())[:_SAMPLES])
    if held := source["held"]:
        yield (
            f"  {counted(len(held), 'removal')} held, such as {held[0]}; apply with "
            "`agent-guidance kg sync --accept-removals`"
        )
    if coverage:
        counts = (f"{coverage[key]:,} {key}" for key in ("resolved", "ambiguous", "dangling"))
        samples = ", ".join(coverage["samples"]["dangling"])
        yield f"  references: {', '.join(counts)}" + (f", such as {samples}" if samples else "")


def _coverage(view: View) -> dict[str, Data]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    texts: dict[tuple[str, str], set[str]] = defaultdict(set)
    query = f"""SELECT g, ref, count(DISTINCT src) FROM refs
        WHERE {view.visible} AND rel != 'changes' GROUP BY ref, g ORDER BY min(key)"""
    for g, packed, count in view.db.execute(query):
        fits, source = len(view.resolver.packed(packed).targets), view.groups[g].source
        outcome = "resolved" if fits == 1 else "ambiguous" if fits else "dangling"
        ref = Ref(*json.loads(packed))
        if fits or not ref.quiet:
            counts[source][outcome] += count
            texts[source, outcome].add(str(ref))
    return {
        source: {key: each[key] for key in ("resolved", "ambiguous", "dangling")}
        | {"samples": {k: sorted(texts[source, k])[:_SAMPLES] for k in ("ambiguous", "dangling")}}
        for source, each in sorted(counts.items())
    }


def _multiple_definitions(view: View) -> list[dict[str, Any]]:
    query = f"""SELECT id, json_group_array(item) FROM (SELECT * FROM nodes WHERE {view.visible}
            AND NOT passing AND props LIKE '{{"code": %' AND kind NOT IN ('File', 'Document'))
        JOIN units USING (u) GROUP BY id HAVING count(*) > 1 ORDER BY id"""
    return [
        {"id": id_, "items": sorted(json.loads(items))} for id_, items in view.db.execute(query)
    ]
