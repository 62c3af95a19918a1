"""kg_impact: what depends on some nodes, and which documents speak of any of it."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from agent_guidance import GuidanceError, Next, Reply, counted
from agent_guidance_code import language_of, resolves_calls

from .._connectors.file_items import kind_of
from .._graph.model import PROPOSED
from .._graph.view import Edges, Ends, Origin
from . import diffs
from .answer import Answer, Data, marks, node_line, title, unread
from .search import locate

PAGE_ROWS = 30
_DOCUMENTS_FIRST = 10
_BACKWARDS = (
    *("calls", "imports", "member_of", "defines", "depends_on", "implements", "verifies"),
    *("inherits", "overrides"),
)
_INDIRECT = ("defines", "member_of", "imports")


class _Dependent(NamedTuple):
    hop: int
    status: int
    indirect: bool
    ends: Ends
    origins: list[Origin]


class Seeds:
    """The nodes that a `kg_impact` call starts from, and the names in it that fit none."""

    def __init__(self, answer: Answer, ids: Sequence[str], paths: Sequence[str], diff: str) -> None:
        self._answer = answer
        self.numbers: dict[int, None] = {}
        self.ambiguous: list[Data] = []
        self.unmatched: list[str] = []
        self.not_found: list[str] = []
        changes = diffs.changes(diff)
        if not (ids or paths or changes):
            fault = "'diff' names no file" if diff else "nothing is given"
            raise GuidanceError(
                "INVALID_ARGUMENT", f"{fault}. Give id, ids, paths or a unified diff."
            )
        for id_ in ids:
            self._add(id_, self.not_found, bare=True)
        for path in paths:
            self._add(path, self.unmatched)
        for change in changes:
            moved = change.renamed and not locate(answer.view, change.path)
            if (
                file := self._add(change.renamed if moved else change.path, self.unmatched)
            ) is not None:
                self._add_symbols(file, change)
        if not (self.numbers or self.ambiguous or self.unmatched):
            answer.one(ids[0])

    def _add(self, text: str, missing: list[str], *, bare: bool = False) -> int | None:
        found = locate(self._answer.view, text, bare=bare)
        if len(found) == 1:
            self.numbers[found[0]] = None
            return found[0]
        if found:
            nodes = self._answer.load(found)
            self._answer.labels.update(nodes[n].label for n in found)
            self.ambiguous.append({"path": text, "candidates": sorted(nodes[n].id for n in found)})
        else:
            missing.append(text)
        return None

    def _add_symbols(self, file: int, change: diffs.Change) -> None:
        defined = [
            ends[2] for ends in self._answer.view.edges([file], into=False, rels=["defines"])
        ]
        nodes = self._answer.load([file, *defined])
        rev = self._answer.node(file)["evidence"][0]["rev"] or ""
        applied = change.blob and rev.startswith(change.blob)
        ranges = [
            (int(span[2]) - int(span[1]), int(span[1]), n)
            for n in defined
            if nodes[n].kind == "Symbol"
            and (span := re.fullmatch(r"lines (\d+)-(\d+)", nodes[n].origins[0].span))
        ]
        lines = set(change.new if applied else change.old)
        for length, first, n in sorted(ranges):
            if inside := lines.intersection(range(first, first + length + 1)):
                self.numbers[n] = None
                lines -= inside


class Impact:
    """Walks from the seeds to all that depends on them, and presents that a page at a time."""

    def __init__(self, answer: Answer, seeds: Seeds, depth: int) -> None:
        self._answer, self._seeds, self._depth = answer, seeds, depth
        view = answer.view
        self._dependents: dict[int, _Dependent] = {}
        self._hubs: set[int] = set()
        frontier = set(seeds.numbers)
        for hop in range(1, depth + 1):
            new: dict[int, _Dependent] = {}
            for ends, origins in view.edges(frontier, out=False, rels=_BACKWARDS).items():
                n, status = ends[0], min(origins).status
                if status < PROPOSED and n not in self._dependents and n not in seeds.numbers:
                    offer = _Dependent(hop, status, ends[1] in _INDIRECT, ends, origins)
                    new[n] = min(new[n], offer) if n in new else offer
            self._dependents |= new
            self._hubs |= view.hubs(new) if hop < depth else set()
            frontier = new.keys() - self._hubs
        reached = {*seeds.numbers, *self._dependents}
        self._documents: dict[int, Edges] = {}
        holders = (
            n for n, each in self._dependents.items() if each.hop == 1 and each.ends[1] == "defines"
        )
        speaking = view.edges(reached, out=False, rels=["mentions"])
        speaking |= view.edges({*seeds.numbers, *holders}, out=False, rels=["defined_in"])
        for ends, origins in speaking.items():
            self._documents.setdefault(ends[0], {})[ends] = origins

    def reply(self, arguments: Mapping[str, Any], start: int, rows: int | None) -> Reply:
        """Present `rows` rows from `start`, or all."""
        answer, order = self._answer, self._order()
        page = order[start:] if rows is None else order[start : start + rows]
        answer.load([*self._seeds.numbers, *(n for _, n in page)])
        answer.load(self._dependents[n].ends[2] for part, n in page if part == "impacted")
        answer.load(ends[2] for _, n in page for ends in self._documents.get(n, ()))
        seeds = list(map(answer.node, self._seeds.numbers))
        lines = [] if start else self._opening(seeds)
        data: dict[str, list[Data]] = {"impacted": [], "documents": []}
        for place, (part, n) in enumerate(page):
            if not place or page[place - 1][0] != part:
                lines.append("dependents:" if part == "impacted" else "documents to re-check:")
            entry, line = self._dependent(n) if part == "impacted" else self._document(n)
            data[part].append(entry)
            lines.append(line)
        totals = {"impacted": len(self._dependents), "documents": len(self._documents)}
        summary = (
            f"{counted(totals['impacted'], 'dependent')} within {counted(self._depth, 'hop')}, "
        )
        summary += counted(totals["documents"], "document")
        summary += f"; {counted(len(self._hubs), 'hub')} not expanded" if self._hubs else ""
        end = start + len(page)
        following = {**arguments, "start": end}
        left = Next(counted(len(order) - end, "more row"), "kg_impact_page", following)
        about = {
            "seeds": seeds,
            "depth": self._depth,
            "totals": totals,
            "ambiguous": self._seeds.ambiguous,
            "unmatched": self._seeds.unmatched,
            "not_found": len(self._seeds.not_found),
            "not_covered": _gaps(answer, seeds),
        }
        return answer.reply(summary, lines, about | data, left if end < len(order) else None)

    def _order(self) -> list[tuple[str, int]]:
        """A few documents lead, so that no crowd of callers pushes them all off the first page."""
        ids, dependents = (
            self._answer.view.ids({*self._dependents, *self._documents}),
            self._dependents,
        )

        def nearness(n: int) -> tuple[object, ...]:
            hops = (dependents[e[2]].hop if e[2] in dependents else 0 for e in self._documents[n])
            return min(hops), ids[n]

        documents = [("documents", n) for n in sorted(self._documents, key=nearness)]
        impacted = [
            ("impacted", n) for n in sorted(dependents, key=lambda n: (dependents[n][:3], ids[n]))
        ]
        return [*documents[:_DOCUMENTS_FIRST], *impacted, *documents[_DOCUMENTS_FIRST:]]

    def _opening(self, seeds: list[Data]) -> list[str]:
        lines = [f"seed: {node_line(seed)[2:]}" for seed in seeds]
        lines += [f"not found: {text}" for text in (*self._seeds.not_found, *self._seeds.unmatched)]
        for each in self._seeds.ambiguous:
            lines.append(f"ambiguous: {each['path']} could be {', '.join(each['candidates'])}")
        return lines + [f"not covered: {gap}" for gap in _gaps(self._answer, seeds)]

    def _dependent(self, n: int) -> tuple[Data, str]:
        dependent, hub = self._dependents[n], n in self._hubs
        node, edge = self._answer.node(n), self._answer.edge(dependent.ends, dependent.origins)
        entry = {"hop": dependent.hop, "node": node, "to": edge["dst"], "hub": hub}
        entry |= {key: edge[key] for key in ("rel", "status", "conf", "label", "evidence")}
        target = "" if dependent.hop == 1 and len(self._seeds.numbers) == 1 else f" {edge['dst']}"
        line = (
            f"- {title(node)} hop {dependent.hop} {edge['rel']}{target} {marks(edge, node['id'])}"
        )
        return entry, line + (" (hub, not expanded)" if hub else "")

    def _document(self, n: int) -> tuple[Data, str]:
        node = self._answer.node(n)
        edges = [self._answer.edge(*each) for each in self._documents[n].items()]
        mentions = sorted((edge | {"node": edge["dst"]} for edge in edges), key=lambda e: e["node"])
        more = f" and {len(mentions) - 1} more" if mentions[1:] else ""
        first = mentions[0]
        line = f"- {title(node)} {first['rel']} {first['node']}{more} {marks(first, node['id'])}"
        return {"node": node, "mentions": mentions}, line


def _gaps(answer: Answer, seeds: list[Data]) -> list[str]:
    gaps = {
        _gap(path, seed["props"].get("item_kind") != "asset")
        for seed in seeds
        if isinstance(path := seed["props"].get("path"), str)
    }
    found = sorted(filter(None, gaps))
    if found:
        found.append("edits that are not committed")
        if code := unread(answer, answer.view.unread_code, "code file"):
            found.append(code)
        if answer.view.has_split_code:
            found.append("calls between files of different sources or labels")
    return found


@functools.lru_cache(256)
def _gap(path: str, read: bool) -> str:
    language = language_of(path)
    if language is None or kind_of(path) != "code":
        return ""
    if not read:
        return f"all uses of {path}, which was not read"
    if resolves_calls(language):
        return f"{language} calls on values of unknown type, callbacks and reflection"
    return f"{language} calls of a name that has several definitions"
