"""Turns one item into its unit."""

from __future__ import annotations

import html
import posixpath
import re
from collections.abc import Collection

from agent_guidance_code import Facts

from .._config import yaml_file
from .._config.harness import Harness, Source
from .._config.schemas import SHAPES
from .._connectors import markdown
from .._connectors.file_items import kind_of
from .._graph import mentions
from .._graph.model import WHOLE, Ref, Spot, Unit, number
from ..protocol import Message
from . import structure

_DOCUMENT_KINDS = {"markdown", "docx", "doc", "text", "html", "wiki", "page"}
# The knowledge file names every source, hidden ones too.
_UNSEARCHED_KINDS = {"code", "knowledge", *SHAPES}
_MARKUP = re.compile(r"(?is)<(pre|script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>")
_HREF = re.compile(r"""href=["']([^"']+)""")


def path_of(item: Message) -> str:
    """Give an item's path in its repository, if it has one."""
    path = item.get("props", {}).get("path")
    if not isinstance(path, str):
        _, middle, rest = item["id"].split(":", 2)
        path = rest if middle == "file" or item["kind"] == "code" else ""
    return str(path).strip("/") if path.count("/") < 200 else ""


def repo_of(harness: Harness, source: Source, item: Message) -> str:
    """Give the repository of an item; for an item in none, its source."""
    repo = item.get("props", {}).get("repo")
    return str(
        repo if isinstance(repo, str) and repo else harness.repo_name(source) or source["id"]
    )


def symbol_id(source: str, path: str, name: str) -> str:
    """Give the id of a symbol."""
    return f"symbol:{source}:{path}::{name}"


def extract(harness: Harness, source: Source, item: Message, facts: Facts | None) -> Unit:
    """Give the nodes, edges and references that come from one item."""
    path = path_of(item)
    unit = Unit(item["id"], repo_of(harness, source, item), posixpath.dirname(path))
    unit.rev, unit.uri = item["rev"], item.get("uri", "")
    sha = item.get("props", {}).get("sha")
    if item["kind"] == "commit" and isinstance(sha, str):
        n = _commit(unit, source, item, sha)
    else:
        n = _file(unit, source, item, path, facts)
        text = item.get("body", {}).get("text", "")
        if item["kind"] in SHAPES:
            structure.derive(unit, item["kind"], text, harness.identifiers)
        elif facts:
            _symbols(unit, source, path, facts)
        elif _is_prose(item):
            _document(unit, item, harness.identifiers)
    unit.edge(n, "in_source", number(f"source:{source['id']}"))
    if unit.uri:
        unit.name(n, "url", mentions.url_ref(unit.uri).text)
    if "parent" in item:
        unit.refer(n, "child_of", Ref("id", item["parent"]))
    elif unit.folder:
        unit.edge(n, "child_of", number(f"dir:{unit.repo}:{unit.folder}"))
    return unit


def surroundings(
    harness: Harness, source: Source, name: str, folders: Collection[tuple[str, str]]
) -> Unit:
    """Derive the source, repository and directories of the items that share a label."""
    unit = Unit(name)
    props = {"connector": source["connector"]}
    unit.name(
        unit.node(f"source:{source['id']}", "Source", source["id"], props), "title", source["id"]
    )
    if repo := harness.repo_name(source):
        structure.repo(unit, repo, {})
    for unit.repo, folder in sorted(folders):
        path = folder
        while path and (id_ := f"dir:{unit.repo}:{path}") not in unit.nodes:
            n = unit.node(id_, "Directory", f"{path}/", {"path": path, "repo": unit.repo})
            unit.name(n, "path", path)
            if path := posixpath.dirname(path):
                unit.edge(n, "child_of", number(f"dir:{unit.repo}:{path}"))
    return unit


def _is_prose(item: Message) -> bool:
    form = item.get("body", {}).get("format", "text")
    return form in ("markdown", "text", "html") and item["kind"] not in ("code", "config", "asset")


def _file(unit: Unit, source: Source, item: Message, path: str, facts: Facts | None) -> int:
    is_document = item["kind"] in _DOCUMENT_KINDS
    props = item.get("props", {}) | {"item_kind": item["kind"], "source": source["id"]}
    name = item.get("title") or path or item["id"].split(":", 2)[2]
    fragments = item.get("fragments", ())
    if item["kind"] in _UNSEARCHED_KINDS:
        text = facts.doc if facts else ""
    elif is_document and fragments:
        text = "".join(each["text"] for each in fragments if each["anchor"] == markdown.PREAMBLE)
    else:
        text = item.get("body", {}).get("text") or "\n".join(each["text"] for each in fragments)
    n = unit.node(item["id"], "Document" if is_document else "File", name, props, text=text)
    if path:
        unit.name(n, "path", path)
    if item["kind"] == "asset" and (kind := kind_of(path)) in ("code", "markdown", "text"):
        unit.name(n, "unread", "" if kind == "code" else "document", path)
    if name != path:
        unit.name(n, "title", name)
    elif is_document:
        unit.name(n, "title", posixpath.splitext(posixpath.basename(path))[0])
    return n


def _commit(unit: Unit, source: Source, item: Message, sha: str) -> int:
    props = {"sha": sha, "repo": unit.repo, "time": item["rev_time"]}
    props["changed"] = item["props"].get("changed")
    n = unit.node(f"commit:{unit.repo}@{sha}", "Commit", f"{unit.repo}@{sha[:10]}", props)
    unit.name(n, "commit", sha)
    unit.name(n, "id", item["id"])
    unit.refer(n, "in_repo", Ref("id", f"repo:{unit.repo}", quiet=True))
    paths = item["props"].get("paths")
    for path in paths if isinstance(paths, list) else ():
        unit.refer(n, "changes", Ref("id", f"{source['id']}:file:{path}", quiet=True))
    return n


def _symbols(unit: Unit, source: Source, path: str, facts: Facts) -> None:
    file, numbers = number(unit.item), dict[str, tuple[int, Spot]]()
    for symbol in facts.symbols:
        if symbol.name not in numbers:
            name = symbol.name
            spot = Spot(name.partition(".")[0], f"lines {symbol.first_line}-{symbol.end_line}")
            props = {"kind": symbol.kind, "path": path, "line": symbol.line}
            id_ = symbol_id(source["id"], path, name)
            n = unit.node(id_, "Symbol", name, props, spot, text=symbol.doc)
            unit.name(n, "symbol", name, path)
            unit.edge(file, "defines", n, spot)
            numbers[name] = n, spot
    for name, (n, spot) in numbers.items():
        if owner := numbers.get(name.rpartition(".")[0]):
            unit.edge(n, "member_of", owner[0], spot)


def _document(unit: Unit, item: Message, identifiers: mentions.Identifiers) -> None:
    id_, body = item["id"], item.get("body", {})
    fragments = item.get("fragments") or [{"anchor": "", "text": body.get("text", "")}]
    _front_matter(unit, body.get("text") or fragments[0]["text"], identifiers)
    if item.get("title", "") != path_of(item):
        mentions.note(unit, id_, item.get("title", ""), WHOLE, identifiers)
    sectioned = item["kind"] in _DOCUMENT_KINDS
    anchors = {each["anchor"] for each in fragments if sectioned} - {"", markdown.PREAMBLE}
    for fragment in fragments:
        anchor, text, node = fragment["anchor"], fragment["text"], id_
        spot = Spot(anchor, fragment.get("span", ""))
        if body.get("format") == "html":
            text = html.unescape(
                _MARKUP.sub(lambda tag: f" {' '.join(_HREF.findall(tag[0]))} ", text)
            )
        if anchor in anchors:
            node, title = f"{id_}#{anchor}", fragment.get("title") or anchor
            props = {"anchor": anchor, "item": id_, "level": fragment.get("level")}
            n = unit.node(node, "Section", title, props, spot, text=text)
            unit.name(n, "title", title)
            unit.name(n, "title", f"#{anchor}")
            parent = fragment.get("parent")
            above = f"{id_}#{parent}" if parent in anchors and parent != anchor else id_
            unit.edge(n, "part_of", number(above), spot)
            _define(unit, n, fragment.get("title", ""), spot, identifiers)
        # In plain text and reStructuredText, a row of tildes underlines a heading.
        fenced = body.get("format", "markdown") == "markdown" or "```" in text
        prose = markdown.prose(text) if fenced else text
        mentions.note(unit, node, prose, spot, identifiers)


def _front_matter(unit: Unit, text: str, identifiers: mentions.Identifiers) -> None:
    written = markdown.front_matter(text)[0]
    data = yaml_file.parse(written).data if identifiers and written else None
    if isinstance(data, dict) and isinstance(data.get("id"), str) and not data.get("derived_from"):
        _define(unit, number(unit.item), data["id"], Spot(markdown.PREAMBLE), identifiers)


def _define(unit: Unit, src: int, text: str, spot: Spot, identifiers: mentions.Identifiers) -> None:
    for kind, code in mentions.codes(text, identifiers):
        unit.edge(src, "defines", mentions.identifier(unit, kind, code, spot, passing=False), spot)
