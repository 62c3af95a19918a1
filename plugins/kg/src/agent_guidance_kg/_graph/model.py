"""What one item gives the graph.

The nodes, edges and names that come from one item are its *unit*. A unit depends on that item
alone, and points to anything outside it by a `Ref`: the reference as it was written. Refs are
resolved when the graph is read, among what the reader may see, so a hidden item alters no link.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from agent_guidance_search import fold

STATUSES = ("declared", "parsed", "introspected", "resolved", "proposed")
CONFIDENCE = (1.0, 1.0, 0.9, 0.8, 0.5)
DECLARED, PARSED, RESOLVED, PROPOSED = 0, 1, 3, 4
# A node of any other kind is an identifier's.
STRUCTURAL_KINDS = (
    *("Document", "File", "Section", "Symbol", "Source", "Repo", "Seam", "Plan", "PlanStep"),
    *("Directory", "Commit"),
)
KINDS = (*STRUCTURAL_KINDS, "Requirement", "UseCase", "Ticket", "Person")
RELATIONS = (
    *("in_source", "child_of", "part_of", "declares", "owned_by", "consumed_by", "defined_in"),
    *("has_step", "depends_on", "in_repo", "touches", "defines", "member_of", "imports", "calls"),
    *("mentions", "implements", "verifies", "schedules", "inherits", "overrides", "changes"),
)
# The relations that a `Ref` may make.
REFERRING = frozenset(
    {
        "mentions",
        "child_of",
        "owned_by",
        "consumed_by",
        "defined_in",
        "touches",
        "in_repo",
        "changes",
    }
)
_LONGEST_NAME = 200
Form = Literal["id", "url", "path", "symbol", "name", "commit", "title", "unread"]


def number(text: str) -> int:
    """Hash an id or a key to the number that stands for it in every build."""
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def ending(path: str) -> str:
    """Drop a path's leading `../` and `/`: any file that it may mean ends with the rest."""
    return path.rpartition("../")[2].lstrip("/")


def key(form: Form, text: str) -> int:
    """Give the index key for a name. A reference and every node it may mean share one."""
    if form == "id":
        return number(text)
    if form == "commit":
        text = text[:7]
    elif form == "symbol":
        text = text.rpartition(".")[2]
    elif form == "path":
        text = "/".join(ending(text).split("/")[-2:])
    return number(f"{form}\n{fold(text)}")


class Ref(NamedTuple):
    """A reference as it was written.

    Attributes:
        text: The id, URL, path, qualified name, name or SHA.
        scope: The repository or source that it names.
        path: For a symbol, the file that it names.
        anchor: A section of the document that it names.
        repo: The repository in which it was written; with `folder`, what is nearest.
        quiet: It may well be no reference at all, so it is never counted as dangling.
    """

    form: Form
    text: str
    scope: str = ""
    path: str = ""
    anchor: str = ""
    repo: str = ""
    folder: str = ""
    quiet: bool = False

    def keys(self) -> list[int]:
        """Give the index keys under which its target may be found."""
        section = [key("title", f"#{self.anchor}")] if self.anchor else []
        return [key(self.form, self.text), *section]

    def __str__(self) -> str:
        target = f"{self.path}::{self.text}" if self.path else self.text
        return f"{self.scope}:{target}" if self.scope else target


class Spot(NamedTuple):
    """A place in an item."""

    anchor: str = ""
    span: str = ""


WHOLE = Spot()


class Passage(NamedTuple):
    """A node's text: for the search index if `searched`, else prose that may mention names."""

    node: str
    kind: str
    name: str
    text: str
    searched: bool
    anchor: str = ""
    span: str = ""


class Unit:
    """The rows that one item derives. Both ends of each of its `edges` share its label."""

    def __init__(self, item: str, repo: str = "", folder: str = "") -> None:
        self.item, self.repo, self.folder = item, repo, folder
        self.rev = self.uri = ""
        self.nodes: dict[str, tuple[Any, ...]] = {}
        self.edges: dict[tuple[int, str, int], tuple[int, str, str]] = {}
        self.names: list[tuple[int, int, str, str, str]] = []
        self.refs: dict[tuple[int, str, Ref], Spot] = {}
        self.bindings: list[dict[str, Any]] = []
        self.passages: list[Passage] = []
        self.issues: list[str] = []

    def node(
        self,
        id_: str,
        kind: str,
        name: str,
        props: Mapping[str, Any],
        spot: Spot = WHOLE,
        *,
        text: str = "",
        passing: bool = False,
    ) -> int:
        """Derive a node, with the text that finds it; `passing` if it is only referred to here."""
        n = number(id_)
        earlier = self.nodes.get(id_)
        if earlier is None or (earlier[-1] and not passing):
            name = " ".join(name.split())[:_LONGEST_NAME]
            packed = json.dumps({k: v for k, v in props.items() if v is not None}, sort_keys=True)
            self.nodes[id_] = n, id_, kind, name, packed, *spot, passing
            if earlier is None:
                self.passages.append(Passage(id_, kind, name, text, True))
        return n

    def edge(self, src: int, rel: str, dst: int, spot: Spot = WHOLE, status: int = PARSED) -> None:
        """Derive an edge; the first derivation in an item is its evidence."""
        self.edges.setdefault((src, rel, dst), (status, *spot))

    def name(self, n: int, form: Form, text: str, path: str = "") -> None:
        """Let references of a form find a node."""
        self.names.append((key(form, text), n, text, self.repo, path))
        if form == "path" and "/" in text:
            self.names.append((key(form, text.rpartition("/")[2]), n, text, self.repo, path))

    def refer(self, src: int, rel: str, ref: Ref, spot: Spot = WHOLE) -> None:
        """Derive an edge to whatever a reference turns out to mean."""
        assert rel in REFERRING
        if ref.form == "path" or ref.path:
            ref = ref._replace(repo=self.repo, folder=self.folder)
        self.refs.setdefault((src, rel, ref), spot)
