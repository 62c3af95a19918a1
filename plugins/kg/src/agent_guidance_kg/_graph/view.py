"""The part of the graph that one reader may see. Every answer is read through it.

Every query is confined to the visible groups before anything is counted, ranked or resolved.
"""

from __future__ import annotations

import functools
import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from .._config.harness import Harness
from .._config.labels import Label, Sink, join
from .model import DECLARED, PARSED, REFERRING, Ref, key
from .resolver import Meaning, Resolver
from .store import short_hash
from .tables import EACH

HUB_EDGES = 150
_HUBS_REMEMBERED = 100_000
_GIVEN = "(SELECT value FROM json_each(?1))"
Ends = tuple[int, str, int]


class Group(NamedTuple):
    """The items of one source that carry one label of their own."""

    source: str
    own: str
    label: Label
    digest: str
    signature: str
    changed_at: str


class Origin(NamedTuple):
    """One item's evidence for a node or edge. Several items may give the same one.

    Attributes:
        status: How certain it is, as an index into `STATUSES`.
        u: The number of the item's unit; `g` is that of its group.
    """

    status: int
    u: int
    g: int
    anchor: str
    span: str


Edges = dict[Ends, list[Origin]]


class Node(NamedTuple):
    """A node. If several items give it, its name and props are those with the lowest label."""

    id: str
    kind: str
    name: str
    props: str
    label: Label
    aliases: list[str]
    origins: list[Origin]


def groups_for(db: sqlite3.Connection, harness: Harness, sink: Sink) -> dict[int, Group]:
    """Give the groups that a sink may see, under the policy as it is now."""
    rows = db.execute("SELECT g, source, label, digest, signature, changed_at FROM groups")
    return {
        g: Group(source, own, label, *rest)
        for g, source, own, *rest in rows
        if (label := harness.label(source, json.loads(own), sink)) is not None
    }


class View:
    """Reads the rows of some groups. It holds for one build, and is used in a transaction.

    Attributes:
        visible: An SQL condition on `g`. Its `+` keeps SQLite from choosing an index for it.
        survey: What `kg_status` has found by reading every row, which holds as long as this does.
    """

    def __init__(self, db: sqlite3.Connection, groups: Mapping[int, Group]) -> None:
        self.db, self.groups = db, groups
        self._listed = f"({', '.join(map(str, groups))})"
        self.visible = f"+g IN {self._listed}"
        self.resolver = Resolver(db, {g: group.source for g, group in groups.items()})
        self.build = short_hash(sorted(group.digest for group in groups.values()))[:12]
        self.survey: dict[str, Any] = {}
        self._hubs: dict[int, bool] = {}
        self._faults: list[str] = []
        self._members: dict[int, list[int]] = {}
        self._merged_under: dict[int, Label] = {}
        self._declared: list[tuple[int, str, int, Origin]] = []
        self._read_bindings()

    @classmethod
    def whole(cls, db: sqlite3.Connection, harness: Harness) -> View:
        """Give the view of a reader who may see everything."""
        return cls(db, groups_for(db, harness, harness.policy.top))

    def canonical(self, n: int) -> int:
        """Give the node that a `same_as` binding merged this one into, or else this one."""
        return self._members[n][0] if n in self._members else n

    def binding_faults(self) -> list[str]:
        """Name the bindings that are invalid or refer to nothing."""
        return sorted(self._faults)

    def rows(self, query: str, values: Iterable[object]) -> sqlite3.Cursor:
        """Run a query whose one parameter is a list."""
        return self.db.execute(query, [json.dumps(list(values))])

    def ids(self, numbers: Iterable[int]) -> dict[int, str]:
        """Give the id of each node that exists."""
        return dict(
            self.rows(f"SELECT n, id FROM nodes WHERE n IN {EACH} AND {self.visible}", numbers)
        )

    def nodes(self, numbers: Iterable[int]) -> dict[int, Node]:
        """Give each canonical node that exists."""
        query = f"""SELECT n, passing, item, id, kind, name, props, u, nodes.g, anchor, span
            FROM nodes JOIN units USING (u) WHERE n IN {EACH} AND +nodes.g IN {self._listed}"""
        found = defaultdict(list)
        for n, *row in self.rows(query, self._with_members(numbers)):
            found[self.canonical(n)].append((self.groups[row[7]].label, *row))
        return {n: _merged(rows, self._merged_under.get(n)) for n, rows in found.items()}

    def edges(
        self,
        numbers: Collection[int],
        *,
        out: bool = True,
        into: bool = True,
        rels: Collection[str] = (),
    ) -> Edges:
        """Give the edges at some canonical nodes; with `rels`, only of those relations."""
        found: Edges = {}
        wanted = set(self._with_members(numbers))
        for src, rel, dst, origin in self._derivations(wanted, out, into, rels):
            ends = (
                (self.canonical(src), rel, self.canonical(dst))
                if self._members
                else (src, rel, dst)
            )
            if ends[0] != ends[2]:
                found.setdefault(ends, []).append(origin)
        return found

    def hubs(self, numbers: Collection[int]) -> set[int]:
        """Give those of the nodes that have too many edges to expand."""
        if len(self._hubs) > _HUBS_REMEMBERED:
            self._hubs.clear()
        if new := [n for n in numbers if n not in self._hubs]:
            # Counting index entries gives an upper bound cheaply; few nodes need the true count.
            query = f"""SELECT value FROM json_each(?) WHERE {HUB_EDGES - len(self._declared)} <
                (SELECT count(*) FROM edges WHERE src = value)
                + (SELECT count(*) FROM edges WHERE dst = value)
                + (SELECT count(*) FROM refs WHERE src = value)
                + (SELECT count(*) FROM refs WHERE refs.key = value)
                + (SELECT count(*) FROM refs
                    WHERE refs.key IN (SELECT key FROM names WHERE n = value))"""
            maybe = {n for (n,) in self.rows(query, new)} | (self._members.keys() & new)
            self._hubs |= {n: n in maybe and self._is_hub(n) for n in new}
        return {n for n in numbers if self._hubs[n]}

    def evidence(self, units: Iterable[int]) -> dict[int, tuple[str, str, str]]:
        """Give each unit's item, rev and address. Directories and sources have no item."""
        query = f"SELECT u, iif(rev = '', '', item), rev, uri FROM units WHERE u IN {EACH}"
        return {u: (item, rev, uri) for u, item, rev, uri in self.rows(query, units)}

    def issues(self) -> list[str]:
        """Give the faults that the build found in the visible items."""
        found = self.db.execute(f"SELECT issues FROM units WHERE issues != '[]' AND {self.visible}")
        return sorted(issue for (each,) in found for issue in json.loads(each))

    @functools.cached_property
    def unread_code(self) -> list[str]:
        """The code files of which the graph has only the path."""
        files = self.resolver.candidates(key("unread", ""))
        query = f"SELECT repo, path FROM code JOIN units USING (u) WHERE +code.g IN {self._listed}"
        read = set(self.db.execute(query)) if files else set()
        return sorted({each.path for each in files if (each.repo, each.path) not in read})

    @functools.cached_property
    def unread_documents(self) -> list[str]:
        """The Markdown and text files of which the graph has only the path."""
        files = self.resolver.candidates(key("unread", "document"))
        unread = {each.n for each in files}

        def is_read_by_another_source(repo: str, path: str) -> bool:
            namesakes = self.resolver.candidates(key("path", path))
            return any(
                (it.repo, it.text) == (repo, path) and it.n not in unread for it in namesakes
            )

        return sorted({it.path for it in files if not is_read_by_another_source(it.repo, it.path)})

    @functools.cached_property
    def has_split_code(self) -> bool:
        """Whether some repository's code is in several groups, between which nothing is linked."""
        query = f"""SELECT 1 FROM code JOIN units USING (u) WHERE +code.g IN {self._listed}
            GROUP BY repo HAVING count(DISTINCT code.g) > 1"""
        return len(self.groups) > 1 and self.db.execute(query).fetchone() is not None

    @functools.cached_property
    def node_count(self) -> int:
        """How many nodes there are."""
        (count,) = self.db.execute(
            f"SELECT count(DISTINCT n) FROM nodes WHERE {self.visible}"
        ).fetchone()
        return int(count) - sum(members[0] != n for n, members in self._members.items())

    @functools.cached_property
    def edge_count(self) -> int:
        """How many edges there are."""
        # Only edges from these relations or at merged nodes can be derived more than once.
        shared = "rel IN ('child_of', 'mentions', 'has_step', 'depends_on')"
        merged = ", ".join(map(str, self._members))
        repeated = f"({shared} OR src IN ({merged}) OR dst IN ({merged}))"
        query = f"SELECT count(*) FROM edges WHERE {self.visible} AND NOT {repeated}"
        (count,) = self.db.execute(query).fetchone()
        rest = [
            *self.db.execute(f"SELECT src, rel, dst FROM edges WHERE {self.visible} AND {repeated}")
        ]
        for src, rel, ref in self.db.execute(
            f"SELECT src, rel, ref FROM refs WHERE {self.visible} ORDER BY key"
        ):
            if len(targets := self.resolver.packed(ref).targets) == 1:
                rest.append((src, rel, targets[0]))
        rest += [each[:3] for each in self._declared]
        ends = {(self.canonical(src), rel, self.canonical(dst)) for src, rel, dst in rest}
        return int(count) + sum(src != dst for src, _, dst in ends)

    def _is_hub(self, n: int) -> bool:
        query = f"""SELECT count(*) FROM (SELECT DISTINCT src, rel, dst FROM edges
            WHERE (src = ?1 OR dst = ?1) AND src != dst AND {self.visible} LIMIT {HUB_EDGES + 1})"""
        if not self._members and self.db.execute(query, [n]).fetchone()[0] > HUB_EDGES:
            return True
        return len(self.edges([n])) > HUB_EDGES

    def _with_members(self, numbers: Iterable[int]) -> Iterable[int]:
        if not self._members:
            return numbers
        return [member for n in numbers for member in self._members.get(n, (n,))]

    def _derivations(
        self, wanted: set[int], out: bool, into: bool, rels: Collection[str]
    ) -> Iterator[tuple[int, str, int, Origin]]:
        chosen = self.visible + (f" AND rel IN ({', '.join(map(repr, rels))})" if rels else "")
        where = _either_end(out, f"dst IN {_GIVEN}" if into else "")
        query = f"""SELECT src, rel, dst, status, u, g, anchor, span FROM edges
            WHERE ({where}) AND {chosen}"""
        for row in self.rows(query, wanted):
            yield row[0], row[1], row[2], Origin._make(row[3:])
        others = self._declared
        if not rels or not REFERRING.isdisjoint(rels):
            others = [*others, *self._referred(wanted, out, into, chosen)]
        for src, rel, dst, origin in others:
            if (not rels or rel in rels) and ((out and src in wanted) or (into and dst in wanted)):
                yield src, rel, dst, origin

    def _referred(
        self, wanted: set[int], out: bool, into: bool, chosen: str
    ) -> Iterator[tuple[int, str, int, Origin]]:
        """Resolve the references that start at the nodes, or are filed under one of their keys."""
        keys = f"key IN {_GIVEN} OR key IN (SELECT key FROM names WHERE n IN {_GIVEN})"
        where = _either_end(out, keys if into else "")
        query = f"""SELECT DISTINCT src, rel, ref, u, g, anchor, span FROM refs
            WHERE ({where}) AND {chosen}"""
        for src, rel, ref, *origin in self.rows(query, wanted):
            targets, status = self.resolver.packed(ref)
            if len(targets) == 1:
                yield src, rel, targets[0], Origin(status, *origin)

    def _read_bindings(self) -> None:
        query = f"""SELECT u, bindings.g, item, binding FROM bindings JOIN units USING (u)
            WHERE +bindings.g IN {self._listed}"""
        for u, g, item, packed in self.db.execute(query):
            binding = json.loads(packed)
            if "fault" in binding:
                self._faults.append(binding["fault"])
                continue
            ends = binding.get("link") or binding["same_as"]
            meanings = [self.resolver.first(Ref(*ref) for ref in end) for end in ends]
            found = [each.targets[0] for each in meanings if len(each.targets) == 1]
            if not binding.get("soft"):
                self._faults += self._unresolved(item, g, binding, meanings)
            if "same_as" in binding:
                self._merge(found, self.groups[g].label)
            elif len(found) == 2:
                origin = Origin(DECLARED, u, g, *binding["spot"])
                self._declared.append((found[0], binding["rel"], found[1], origin))

    def _unresolved(
        self, item: str, g: int, binding: dict[str, Any], meanings: list[Meaning]
    ) -> Iterator[str]:
        for written, meaning in zip(binding["written"], meanings, strict=True):
            place = f"{item}: {binding['spot'][1]}: {written!r}"
            if not meaning.targets:
                yield f"{place} names nothing in the graph."
            elif len(meaning.targets) > 1:
                # Namesakes above the binding's own label must not fail everyone's build.
                own = self.groups[g].label
                beside = Sink("", own.level, own.location)
                rivals = [
                    n.id for n in self.nodes(meaning.targets).values() if beside.sees(n.label)
                ]
                if len(rivals) > 1:
                    yield f"{place} could be any of {', '.join(sorted(rivals)[:5])}."

    def _merge(self, numbers: list[int], label: Label) -> None:
        ids = self.ids(self._with_members(numbers))
        if len(ids) > 1:
            members = sorted(ids, key=ids.__getitem__)
            self._members |= dict.fromkeys(members, members)
            earlier = (self._merged_under.get(n, label) for n in members)
            self._merged_under[members[0]] = join([label, *earlier])


def _either_end(out: bool, arriving: str) -> str:
    """Give the SQL condition for edges that leave the given nodes, or that meet `arriving`."""
    leaving = f"src IN {_GIVEN}" if out else ""
    return " OR ".join(filter(None, [leaving, arriving]))


def _merged(rows: list[tuple[Any, ...]], binding: Label | None) -> Node:
    """A merged node shows the id of each member, so it takes their labels and the binding's."""
    if len(rows) > 1:
        rows.sort(key=lambda row: (row[0], row[3], row[1], row[2]))
    label, _, _, _, kind, name, props = rows[0][:7]
    lowest = {row[3]: row[0] for row in reversed(rows)}
    label = label if binding is None else join([binding, *lowest.values()])
    ids = sorted(lowest)
    rows.sort(key=lambda row: row[1:4])
    return Node(
        ids[0], kind, name, props, label, ids[1:], [Origin(PARSED, *row[7:]) for row in rows]
    )
