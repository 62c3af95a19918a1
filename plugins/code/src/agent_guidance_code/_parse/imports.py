"""Reads what an import names, and which name it binds."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from .._facts import DEFAULT, Expression, Root
from .expressions import MOST_STEPS, module_name, qualified
from .syntax import Syntax

_LAST_OF_PATH = re.compile(r"(?<![^./])(?:go-)?([^./]++)(?:[./]v\d++)?\Z")
_USE_TOKEN = re.compile(r"//.*+|[\w*]++(?:\s++as\s++\w++)?|[{},]")


def read_import(syntax: Syntax, texts: Mapping[str, str]) -> tuple[Expression, str]:
    """Given the text of each capture, give what is imported and its name: `*`, or none at all."""
    spec = module_name(texts.get("from") or texts.get("file", ""))
    imported = Expression(Root.MODULE, spec)
    if syntax.packages and "from" in texts:
        path = qualified(spec.lstrip("\\"))
        imported = Expression(Root.MODULE, "", (path.name, *path.steps))
    if "default" in texts or "loaded" in texts:
        imported = imported.then(DEFAULT)
    elif "member" in texts:
        imported = imported.then(*texts["member"].split("\\"))
    if "star" in texts:
        return imported, "*"
    if "last" in texts and "alias" not in texts:
        last = _LAST_OF_PATH.search(imported.word or spec)
        return imported, last[1] if last else ""
    return imported, texts.get("alias") or texts.get("default") or texts.get("member", "")


def import_tree(text: str) -> Iterator[tuple[list[str], str, int]]:
    """Expand `a::{b, c::d as e, f::*}` to each path, the name that it binds or `*`, and its row."""
    prefixes: list[list[str]] = [[]]
    path: list[str] = []
    alias, row, counted = "", 0, 0
    for found in _USE_TOKEN.finditer(f"{text}\n,"):
        token = found[0]
        if token.startswith("//"):
            continue
        if token == "{":
            prefixes.append((prefixes[-1] + path)[:MOST_STEPS])
        elif token not in ",}":
            step, *renamed = token.split()
            path.append(step)
            alias = renamed[-1] if renamed else ""
            row, counted = row + text.count("\n", counted, found.start()), found.start()
            continue
        elif path:
            whole = prefixes[-1] + path
            if whole[-1] in ("*", "self") and len(whole) > 1:
                alias = "*" if whole.pop() == "*" else alias
            yield whole, alias or whole[-1], row
        if token == "}" and len(prefixes) > 1:
            prefixes.pop()
        path = []
