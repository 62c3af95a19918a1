"""Presents nodes and edges, as data and as lines, and tracks the label of what was shown."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from agent_guidance import GuidanceError, Next, Reply, counted

from .._config.harness import Harness
from .._config.labels import Label, join
from .._connectors.file_items import MAX_FILE_BYTES
from .._graph.model import CONFIDENCE, STATUSES
from .._graph.view import Ends, Node, Origin, View
from .search import locate

Data = dict[str, Any]
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Answer:
    """Builds one reply, and notes the label of everything that goes into it.

    Attributes:
        labels: The labels of all that has been presented.
        notes: Lines that say how the graph is behind or incomplete; every reply carries them.
    """

    def __init__(self, harness: Harness, view: View, notes: Sequence[str]) -> None:
        self.harness, self.view, self.notes = harness, view, notes
        self.labels: set[Label] = set()
        self._nodes: dict[int, Node] = {}
        self._units: dict[int, tuple[str, str, str]] = {}

    @property
    def label(self) -> Label:
        """The highest label of all that has been presented."""
        return join(self.labels)

    def one(self, text: str) -> int:
        """Give the node that an id means, or raise the same error for hidden and absent."""
        found = locate(self.view, text, bare=True)
        if len(found) == 1:
            return found[0]
        if not found:
            raise GuidanceError("NOT_FOUND", f"No node is {text[:200]!r}. Find ids with kg_search.")
        # An error raises no session label, so it names no node.
        raise GuidanceError(
            "AMBIGUOUS", f"{text[:200]!r} fits {len(found)} nodes. Find the id with kg_search."
        )

    def load(self, numbers: Iterable[int]) -> Mapping[int, Node]:
        """Read nodes in one go, ahead of presenting them."""
        new = self.view.nodes({n for n in numbers if n not in self._nodes})
        self._nodes |= new
        self._read_units(node.origins[0] for node in new.values())
        return self._nodes

    def node(self, n: int) -> Data:
        """Present a node, with its first evidence."""
        node = self._nodes.get(n) or self.load([n])[n]
        self.labels.add(node.label)
        return {
            "id": node.id,
            "kind": node.kind,
            "name": node.name,
            **_certainty(node.origins[0].status),
            "label": self.harness.policy.show(node.label),
            "props": json.loads(node.props),
            "aliases": node.aliases,
            "evidence": self.evidence(node.origins[:1]),
        }

    def edge(self, ends: Ends, origins: Sequence[Origin]) -> Data:
        """Present an edge, with the evidence of its strongest derivation."""
        nodes = self.load(ends[::2]) if not self._nodes.keys() >= {*ends[::2]} else self._nodes
        src, dst = nodes[ends[0]], nodes[ends[2]]
        label = join(
            [min(self.view.groups[each.g].label for each in origins), src.label, dst.label]
        )
        self.labels.add(label)
        self._read_units(origins)
        best = min(
            origins, key=lambda each: (each.status, self._units[each.u], each.anchor, each.span)
        )
        return {
            "src": src.id,
            "rel": ends[1],
            "dst": dst.id,
            **_certainty(best.status),
            "label": self.harness.policy.show(label),
            "evidence": self.evidence([best]),
        }

    def evidence(self, origins: Sequence[Origin]) -> list[Data]:
        """Present where derivations come from."""
        self._read_units(origins)
        found = []
        for origin in origins:
            (item, rev, uri), group = self._units[origin.u], self.view.groups[origin.g]
            self.labels.add(group.label)
            place = {"item": item or None, "anchor": origin.anchor, "rev": rev or None}
            found.append(
                place | {"span": origin.span or None, "uri": uri or None, "source": group.source}
            )
        return found

    def reply(
        self, summary: str, lines: Iterable[str], data: Data, rest: Next | None = None
    ) -> Reply:
        """Make the reply. Control characters are escaped, so that no item can fake a line."""
        project = self.harness.project
        label = self.harness.policy.show(self.label) | {"projects": [project]}
        about: Data = {
            "build": self.view.build,
            "summary": summary,
            "project": project,
            "label": label,
        }
        about["notes"] = list(self.notes)
        text = as_text([summary, *self.notes, *lines])
        return Reply(text, about | data, kind="record", next=rest)

    def _read_units(self, origins: Iterable[Origin]) -> None:
        if new := {each.u for each in origins if each.u not in self._units}:
            self._units |= self.view.evidence(new)


def unread(answer: Answer, paths: list[str], noun: str) -> str:
    """Count files of which the graph has only the path, with the possible causes; "" if none."""
    if not paths:
        return ""
    answer.labels.update(group.label for group in answer.view.groups.values())
    causes = f"over {MAX_FILE_BYTES >> 10} KiB, minified, not UTF-8, not downloaded or not included"
    return f"{counted(len(paths), f'unread {noun}')} ({causes}), such as {paths[0]}"


def not_searched(answer: Answer) -> str:
    """Give the sentence that follows "no match" if some files were not read, or else ""."""
    files = {"code file": answer.view.unread_code, "document": answer.view.unread_documents}
    gaps = [unread(answer, paths, noun) for noun, paths in files.items() if paths]
    return f" Not searched: {'; '.join(gaps)}." if gaps else ""


def as_text(lines: Iterable[str]) -> str:
    """Join lines, escaping control characters within them."""
    return "\n".join(_CONTROL.sub(lambda found: repr(found[0])[1:-1], line) for line in lines)


def node_line(node: Data) -> str:
    """Write a presented node for a list."""
    state = node["props"].get("status") if node["kind"] in ("Plan", "PlanStep", "Seam") else None
    return f"- {title(node)}{f' ({state})' if state else ''} {marks(node, node['id'])}"


def edge_line(edge: Data) -> str:
    """Write a presented edge for a list."""
    return f"- {edge['src']} -{edge['rel']}-> {edge['dst']} {marks(edge, edge['src'])}"


def title(node: Data) -> str:
    """Write a node's id, and its kind and name where the id does not say them."""
    kind = "" if f"{node['kind'].lower()}:" in node["id"].partition("/")[0] else f" {node['kind']}"
    said = node["id"].endswith(node["name"].rstrip("/"))
    name = "" if said else " " + json.dumps(node["name"][:100], ensure_ascii=False)
    return f"{node['id']}{kind}{name}"


def marks(element: Data, beside: str) -> str:
    """Write an element's status, label and evidence."""
    evidence = cite(element["evidence"][0], beside)
    return f"[{element['status']} {label_text(element['label'])}] {evidence}"


def label_text(label: Mapping[str, Any]) -> str:
    """Write a label, without the location `any`."""
    return "/".join(label[key] for key in ("level", "location", "integrity") if label[key] != "any")


def cite(evidence: Data, beside: str = "") -> str:
    """Write evidence, leaving out the item if the id `beside` it names that."""
    item = evidence["item"]
    if not item:
        return f"from {evidence['source']}"
    implied = beside.startswith((item, f"symbol:{item.replace(':file:', ':', 1)}::"))
    anchor = f"#{evidence['anchor']}" if evidence["anchor"] else ""
    parts = "" if implied else item + anchor, evidence["span"], f"@{evidence['rev'][:8]}"
    return " ".join(filter(None, parts))


def _certainty(status: int) -> Data:
    return {"status": STATUSES[status], "conf": CONFIDENCE[status]}
