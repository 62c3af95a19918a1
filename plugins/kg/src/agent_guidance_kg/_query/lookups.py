"""kg_search and kg_node."""

from __future__ import annotations

import json
from collections.abc import Sequence

from agent_guidance import GuidanceError, Reply, counted

from .._graph.model import STRUCTURAL_KINDS
from .answer import Answer, Data, cite, label_text, marks, node_line, not_searched, title
from .search import Finder


def search(answer: Answer, finder: Finder, query: str, kinds: Sequence[str], limit: int) -> Reply:
    """List the nodes that best match a query."""
    if not query.strip():
        raise GuidanceError("INVALID_ARGUMENT", "'query' is empty. Give words, a name or an id.")
    found, more = finder.find(query, kinds, limit)
    answer.load(each.n for each in found)
    answer.labels.update(each.label for each in found)
    results = [answer.node(each.n) | {"match": each.match} for each in found]
    summary = counted(len(results), "result") if results else "No node matches."
    known = {*STRUCTURAL_KINDS, *(kind for kind, _ in answer.harness.identifiers)}
    if not results and not {kind.strip().lower() for kind in kinds} <= set(map(str.lower, known)):
        summary += f" The kinds are {', '.join(sorted(known))}."
    if not results:
        summary += not_searched(answer)
    if more:
        summary += "; more match, so narrow the query or kinds, or raise limit"
    return answer.reply(summary, map(node_line, results), {"results": results, "truncated": more})


def describe(answer: Answer, id_: str) -> Reply:
    """Give a node with all its evidence and edges."""
    n = answer.one(id_)
    edges = answer.view.edges([n])
    nodes = answer.load([n, *(end for ends in edges for end in ends[::2])])
    node, evidence = answer.node(n), answer.evidence(nodes[n].origins)
    sides: dict[str, list[Data]] = {"out": [], "in": []}
    for ends, origins in edges.items():
        side, other = ("out", nodes[ends[2]]) if ends[0] == n else ("in", nodes[ends[0]])
        about = {"node": other.id, "kind": other.kind, "name": other.name}
        sides[side].append(answer.edge(ends, origins) | about)
    name = json.dumps(node["name"][:200], ensure_ascii=False)
    lines = [f"{node['kind']} {name} [{label_text(node['label'])}]"]
    if node["aliases"]:
        lines.append(f"aliases: {', '.join(node['aliases'])}")
    lines.append(f"props: {json.dumps(node['props'], ensure_ascii=False)}")
    lines.append(
        f"{len(sides['out']):,} out, {len(sides['in']):,} in, evidence from {len(evidence):,}"
    )
    lines += map(_evidence_line, evidence[:3])
    # The shorter list comes first, so that the first page shows some of both.
    for side, each in sorted(sides.items(), key=lambda pair: len(pair[1])):
        each.sort(key=lambda edge: (edge["rel"], edge["node"]))
        lines += [f"{side}:"] if each else []
        for edge in each:
            other_title = title(edge | {"id": edge["node"]})
            lines.append(f"- {other_title} {edge['rel']} {marks(edge, edge['src'])}")
    lines += map(_evidence_line, evidence[3:])
    return answer.reply(f"id: {node['id']}", lines, {"node": node, "evidence": evidence, **sides})


def _evidence_line(evidence: Data) -> str:
    return f"evidence: {cite(evidence)} {evidence['uri'] or ''}".rstrip()
