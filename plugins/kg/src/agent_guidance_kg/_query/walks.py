"""kg_context and kg_path."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from agent_guidance import Reply, counted

from .._graph.view import Edges, Ends, Origin, View
from .answer import Answer, Data, edge_line, node_line

CHARACTERS_PER_TOKEN = 3
_CHAIN = ("implements", "schedules", "verifies", "has_step", "touches")
# Edges that say something come before those that only contain; then the more certain first.
_WEAK = {"imports": 1, "part_of": 1, "member_of": 1, "child_of": 2, "changes": 3, "in_source": 4}
_FOOTER_CHARACTERS = 220
_LOADED_AHEAD = 200


class _Step(NamedTuple):
    """An edge walked from `near` to `far`."""

    near: int
    far: int
    status: int
    ends: Ends
    origins: list[Origin]


def _steps(edges: Edges, frontier: Collection[int]) -> Iterator[_Step]:
    for ends, origins in edges.items():
        status = min(each.status for each in origins)
        for near, far in (ends[::2], ends[::-2]):
            if near in frontier:
                yield _Step(near, far, status, ends, origins)


class _Context:
    """Grows from the seeds while the budget lasts."""

    def __init__(self, answer: Answer, seeds: Sequence[int], budget: int) -> None:
        self._answer, self._room = answer, budget * CHARACTERS_PER_TOKEN - _FOOTER_CHARACTERS
        self.nodes: dict[int, Data] = {}
        self.edges: dict[Ends, Data] = {}
        self.left_nodes: set[int] = set()
        self.left_edges = 0
        self.hubs: set[int] = set()
        self._seen: Edges = {}
        answer.load(seeds)
        for n in seeds:
            self._take(n, None)

    def expand(self, frontier: list[int]) -> list[int]:
        """Add the frontier's neighbours, taking turns among its nodes; give those added."""
        edges = self._answer.view.edges(frontier)
        self._seen |= edges
        place = {n: number for number, n in enumerate(frontier)}
        turns, ranked = Counter[int](), []
        for step in sorted(
            _steps(edges, place), key=lambda s: (*_strength(s.ends, s.status), s.far)
        ):
            if step.far not in self.nodes:
                turns[step.near] += 1
                order = _strength(step.ends, step.status)[:2], turns[step.near], place[step.near]
                ranked.append((order, step))
        steps = [step for _, step in sorted(ranked, key=lambda pair: pair[0])]
        self._answer.load(step.far for step in steps[:_LOADED_AHEAD])
        return [s.far for s in steps if s.far not in self.nodes and self._take(s.far, s)]

    def connect(self) -> None:
        """Add the other edges among the nodes."""
        for ends in sorted(
            self._seen, key=lambda each: _strength(each, self._seen[each][0].status)
        ):
            if ends not in self.edges and ends[0] in self.nodes and ends[2] in self.nodes:
                edge = self._answer.edge(ends, self._seen[ends])
                self._room -= len(edge_line(edge)) + 1
                if self._room >= 0:
                    self.edges[ends] = edge
                else:
                    self.left_edges += 1

    def _take(self, n: int, step: _Step | None) -> bool:
        if self._room > 0:
            shown = set(self._answer.labels)
            node = self._answer.node(n)
            edge = self._answer.edge(step.ends, step.origins) if step else None
            self._room -= len(node_line(node)) + (len(edge_line(edge)) if edge else 0) + 2
            if self._room >= 0 or not self.nodes:
                self.nodes[n] = node
                self.edges |= {step.ends: edge} if step and edge else {}
                return True
            self._answer.labels = shown
        self.left_nodes.add(n)
        return False


def _strength(ends: Ends, status: int) -> tuple[int, int, Ends]:
    return _WEAK.get(ends[1], 0), status, ends


def context(answer: Answer, seeds: Sequence[int], budget: int, hops: int) -> Reply:
    """Give a connected part of the graph around each seed, strongest edges first."""
    grown = _Context(answer, seeds, budget)
    frontier = list(grown.nodes)
    for hop in range(hops):
        if hop:
            grown.hubs |= answer.view.hubs(frontier)
        frontier = grown.expand([n for n in frontier if n not in grown.hubs])
    grown.connect()
    nodes, edges = list(grown.nodes.values()), list(grown.edges.values())
    hubs = sorted(grown.nodes[n]["id"] for n in grown.hubs)
    summary = f"{counted(len(nodes), 'node')}, {counted(len(edges), 'edge')}"
    left = {"nodes": len(grown.left_nodes), "edges": grown.left_edges}
    if any(left.values()):
        summary += (
            f"; {left['nodes']:,} more neighbours and {left['edges']:,} more edges did not fit: "
            "raise budget_tokens, or use kg_node"
        )
    if hubs:
        summary += f"; {counted(len(hubs), 'hub')} not expanded"
    ids = [grown.nodes[n]["id"] for n in seeds if n in grown.nodes]
    data = {"seeds": ids, "nodes": nodes, "edges": edges, "hubs": hubs, "left_out": left}
    lines = [*map(node_line, nodes), "edges:", *map(edge_line, edges)]
    return answer.reply(summary, lines, data | {"truncated": any(left.values())})


class _Side:
    """One end's half of a search for a path."""

    def __init__(self, end: int) -> None:
        self.end, self.frontier = end, {end}
        self.reached: dict[int, tuple[int, _Step | None]] = {end: (0, None)}

    def advance(self, view: View) -> None:
        opened = self.frontier - view.hubs(self.frontier - {self.end})
        new: dict[int, tuple[int, _Step]] = {}
        for step in _steps(view.edges(opened), opened):
            if step.far not in self.reached and step.ends[1] != "in_source":
                offer = self.reached[step.near][0] + step.status, step
                new[step.far] = min(new.get(step.far, offer), offer)
        self.reached |= new
        self.frontier = set(new)

    def back(self, n: int) -> Iterator[_Step]:
        while step := self.reached[n][1]:
            yield step
            n = step.near


def path(answer: Answer, start: int, goal: int, max_hops: int) -> Reply:
    """Give a shortest path, searching from both ends; among several, the most certain."""
    one, other = _Side(start), _Side(goal)
    met = one.frontier & other.frontier
    for _ in range(max_hops):
        if met or not (one.frontier and other.frontier):
            break
        min(one, other, key=lambda side: len(side.frontier)).advance(answer.view)
        met = one.frontier & other.frontier
        met -= answer.view.hubs(met - {start, goal})
    if not met:
        summary = f"No path within {counted(max_hops, 'hop')}, other than through hubs."
        return answer.reply(summary, [], {"found": False, "hops": None, "nodes": [], "edges": []})
    middle = min(met, key=lambda n: (one.reached[n][0] + other.reached[n][0], n))
    before, after = list(one.back(middle))[::-1], list(other.back(middle))
    numbers = [*(step.near for step in before), middle, *(step.near for step in after)]
    steps = [*before, *after]
    return _route(answer, counted(len(steps), "hop"), numbers, steps, len(steps))


def chains(answer: Answer, start: int, max_hops: int) -> Reply:
    """Follow what implements, schedules, verifies or touches a node, and so on."""
    numbers, steps, frontier, hops = {start: None}, dict[Ends, _Step](), {start}, 0
    hubs = set[int]()
    while frontier and hops < max_hops:
        hubs |= answer.view.hubs(frontier - {start})
        frontier -= hubs
        found = sorted(_steps(answer.view.edges(frontier, rels=_CHAIN), frontier))
        steps |= {step.ends: step for step in found}
        frontier = {step.far for step in found} - numbers.keys()
        numbers |= dict.fromkeys(step.far for step in found)
        hops += bool(frontier)
    summary = f"{counted(len(steps), 'link')} of {', '.join(_CHAIN)}"
    summary += f"; {counted(len(hubs), 'hub')} not expanded" if hubs else ""
    return _route(answer, summary, list(numbers), list(steps.values()), hops, found=bool(steps))


def _route(
    answer: Answer,
    summary: str,
    numbers: list[int],
    steps: list[_Step],
    hops: int,
    found: bool = True,
) -> Reply:
    answer.load(numbers)
    nodes = list(map(answer.node, numbers))
    edges = [answer.edge(step.ends, step.origins) for step in steps]
    lines = [*map(node_line, nodes), *(["edges:"] if edges else []), *map(edge_line, edges)]
    return answer.reply(
        summary, lines, {"found": found, "hops": hops, "nodes": nodes, "edges": edges}
    )
