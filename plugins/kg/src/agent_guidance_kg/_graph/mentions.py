"""Finds the references in prose."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from .._connectors.file_items import kind_of
from .model import Passage, Ref, Spot, Unit

Identifiers = Sequence[tuple[str, re.Pattern[str]]]
SHORTEST_NAME = 4
_LONGEST = 500
_LINK = re.compile(r"\]\([ \t]*(?:<([^<>\n]{1,500})>|([^\s()]{1,500}))")
_URL = re.compile(r"https?://[^\s<>()\[\]\"'`]+")
_TICKED = re.compile(r"`([^`\n]{1,500})`")
_TOKEN = re.compile(r"(?<![\w@/.:#-])[\w-]*+[@/.:#]++\w[\w@/.:#-]*+")
_WORD = re.compile(r"(?<![\w@/.:#-])\w[\w.-]*+(?![/@#]|:\S)")
_SYMBOL = re.compile(r"~?([^\W\d]\w*(?:\.[^\W\d]\w*)*)(?:\(\))?")
_NODE_ID = re.compile(r"[a-z0-9][a-z0-9_.-]*:\S+")
_STEP = re.compile(r"([a-z0-9][a-z0-9-]*)#([\w.-]+)")
_COMMIT = re.compile(r"(\w[\w.-]*)@([0-9a-f]{7,40})")
_PLACE = re.compile(r"(?:(\w[\w.-]*):(?!:))?([^:#]+)(?::\d+(?:[:-]\d+)?|#([^:#]+)|::(.+))?")
_SHA = re.compile(r"(?<![\w@/#-])(?:[0-9a-f]{40}|[0-9a-f]{7,12})(?![\w-])")
_NOT_A_COMMIT = re.compile(r"(?i)\b(?:hash|id|digest|checksum|uuid|sha256|md5|run|build|job)\W*$")


def note(unit: Unit, node: str, text: str, spot: Spot, identifiers: Identifiers) -> None:
    """Derive a node's mentions from its prose."""
    src = unit.nodes[node][0]
    unit.passages.append(Passage(node, "", "", text, False, *spot))
    for kind, code in codes(text, identifiers):
        target = identifier(unit, kind, code, spot, passing=True)
        if (src, "defines", target) not in unit.edges:
            unit.edge(src, "mentions", target, spot)
    for ref in scan(text):
        if ref.form == "commit":
            commit(unit, src, ref, spot)
        else:
            unit.refer(src, "mentions", ref, spot)


def codes(text: str, identifiers: Identifiers) -> Iterator[tuple[str, str]]:
    """Give the kind and text of each identifier."""
    for kind, pattern in identifiers:
        found = dict.fromkeys(each[0] for each in pattern.finditer(text))
        yield from ((kind, code) for code in found if 0 < len(code) <= _LONGEST)


def identifier(unit: Unit, kind: str, code: str, spot: Spot, *, passing: bool) -> int:
    """Derive the node of a code such as UC-01."""
    id_ = f"{kind.lower()}:{code}"
    known = id_ in unit.nodes
    n = unit.node(id_, kind, code, {"code": code}, spot, passing=passing)
    if not known:
        unit.name(n, "title", code)
    return n


def commit(unit: Unit, src: int, ref: Ref, spot: Spot) -> None:
    """Derive a mentioned commit, which is one node with the commit itself where that is known."""
    name = f"{ref.scope}@{ref.text}" if ref.scope else ref.text
    props = {"sha": ref.text, "repo": ref.scope or None}
    if f"commit:{name}" not in unit.nodes:
        unit.bindings.append({"same_as": [[Ref("id", f"commit:{name}")], [ref]], "soft": True})
    n = unit.node(f"commit:{name}", "Commit", name, props, spot, passing=True)
    unit.edge(src, "mentions", n, spot)
    if ref.scope:
        unit.refer(n, "in_repo", Ref("id", f"repo:{ref.scope}", quiet=True), spot)


def bare_shas(text: str) -> list[str]:
    """Give what looks like a commit written without its repository."""
    return [
        found[0]
        for found in _SHA.finditer(text)
        if not (found[0].isdigit() or found[0].isalpha())
        and not _NOT_A_COMMIT.search(text[max(0, found.start() - 20) : found.start()])
    ]


def words(text: str) -> set[str]:
    """Give the words that could be the name of a repository, seam or plan."""
    return {word.rstrip(".") for word in set(_WORD.findall(text))}


def scan(text: str) -> Iterator[Ref]:
    """Give the links, URLs, paths, symbols, steps, commits and ids in a text."""
    for found in _LINK.finditer(text):
        if "://" not in found[0] and (ref := _link(unquote(found[1] or found[2]))):
            yield ref
    for url in _URL.findall(text):
        yield url_ref(url.rstrip(".,;:!?*_"))
    text = _LINK.sub("]", _URL.sub(" ", text))
    for ticked in dict.fromkeys(_TICKED.findall(text)):
        if symbol := _SYMBOL.fullmatch(ticked):
            yield Ref("symbol", symbol[1], quiet=True)
        elif _NODE_ID.fullmatch(ticked):
            yield Ref("id", ticked, quiet=True)
    for token in dict.fromkeys(_TOKEN.findall(text)):
        if len(token) <= _LONGEST and (ref := _token(token.rstrip(".:#-"))):
            yield ref


def readings(text: str) -> list[Ref]:
    """Give what a binding or a tool's argument may mean, the likeliest first."""
    if _URL.fullmatch(text):
        return [url_ref(text)]
    found = [Ref("id", text), Ref("name", text)]
    if step := _STEP.fullmatch(text):
        found.append(Ref("id", f"plan:{step[1]}/step:{step[2]}"))
    if sha := _COMMIT.fullmatch(text.removeprefix("commit:")):
        found += [Ref("id", f"commit:{sha[0]}"), Ref("commit", sha[2], sha[1])]
    return found + ([place] if (place := _place(text)) else [])


def name_ref(word: str) -> Ref:
    """Refer to the repository, seam or plan that a word of prose may name."""
    return Ref("name", word, quiet=True)


def url_ref(url: str) -> Ref:
    """Refer to the item at an address."""
    address, _, anchor = url.partition("#")
    return Ref("url", address.rstrip("/"), anchor=unquote(anchor), quiet=True)


def _link(target: str) -> Ref | None:
    path, _, anchor = target.partition("#")
    path = path.partition("?")[0]
    return Ref("path", _clean(path), anchor=anchor) if path and ":" not in path else None


def _token(token: str) -> Ref | None:
    if step := _STEP.fullmatch(token):
        return Ref("id", f"plan:{step[1]}/step:{step[2]}", quiet=not step[2].isdigit())
    if sha := _COMMIT.fullmatch(token):
        return Ref("commit", sha[2], sha[1])
    ref = _place(token)
    if ref is None or "@" in token:
        return None
    path = ref.path or ref.text
    has_suffix = "." in path.rpartition("/")[2].lstrip(".")
    if "/" in path or token.endswith("/") or ref.scope:
        return ref._replace(quiet=not has_suffix)
    return ref if has_suffix and kind_of(path) else None


def _place(text: str) -> Ref | None:
    found = _PLACE.fullmatch(text)
    if not found:
        return None
    scope, path, anchor, symbol = found.groups("")
    if path.isdigit() and scope:
        return Ref("path", scope)
    if symbol:
        return Ref("symbol", symbol.replace("::", "."), scope, _clean(path))
    return Ref("path", _clean(path), scope, anchor=anchor)


def _clean(path: str) -> str:
    return posixpath.normpath(path)
