"""What manifests say about where imports lead."""

from __future__ import annotations

import posixpath
import re
import tomllib
from collections.abc import Iterator
from typing import Any

import pyjson5
from agent_guidance import redact

from .._facts import Facts

_GO_MODULE = re.compile(r'(?m)^module[ \t]++"?([^\s"]+)')
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


def read_manifest(language: str, text: str) -> Facts:
    """Give a package's name as `package`. The `settings` of JavaScript's manifests are:

    - `paths`: for each pattern of an import, the files that it may stand for
    - `exports`: the same, for what follows the package's own name
    - `extends`: the settings that these build on, or refer to beside them
    - `dependencies`: the names of the packages that it uses
    """
    try:
        facts = _read(language, text)
        # JSON can spell what cannot be stored: half a surrogate pair, or a number of any size.
        facts.dump()
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError):
        return Facts(language, problem="unreadable manifest")
    return facts


def _read(language: str, text: str) -> Facts:
    if module := _GO_MODULE.search(text):
        return Facts(language, package=module[1])
    try:
        data = pyjson5.decode(redact(text) if "://" in text else text)
    except pyjson5.Json5Exception:
        cargo = tomllib.loads(text)
        name = cargo.get("lib", {}).get("name") or cargo.get("package", {}).get("name", "")
        roots = [
            each["path"] for each in (cargo.get("lib", {}), *cargo.get("bin", ())) if "path" in each
        ]
        settings = {"roots": [*map(posixpath.normpath, roots)]}
        return Facts(language, package=name.replace("-", "_"), settings=settings)
    return Facts(language, package=str(data.get("name", "")), settings=_script_settings(data))


def _script_settings(data: Any) -> dict[str, Any]:
    options = data.get("compilerOptions", {})
    base = options.get("baseUrl", ".")
    paths = {
        pattern: [posixpath.join(base, target) for target in targets]
        for pattern, targets in options.get("paths", {}).items()
    }
    if "baseUrl" in options:
        paths.setdefault("*", []).append(posixpath.join(base, "*"))
    for pattern, targets in data.get("imports", {}).items():
        # In an import map, a key that ends with a slash stands for all below it.
        star = "*" if pattern.endswith("/") else ""
        paths[pattern + star] = [target + star for target in _strings(targets)]
    exports = data.get("exports") or {}
    if not (isinstance(exports, dict) and all(key.startswith(".") for key in exports)):
        exports = {".": exports}
    mains = [data.get(key) for key in ("source", "module", "main", "types")]
    exports["."] = [exports.get("."), *mains]
    extended = [each.removesuffix(".json") + ".json" for each in _strings(data.get("extends"))]
    referred = (posixpath.normpath(each["path"]) for each in data.get("references", ()))
    return {
        "paths": paths,
        "exports": {pattern: [*_strings(targets)] for pattern, targets in exports.items()},
        "extends": [*reversed(extended), *(each for each in referred if "/" not in each)],
        "dependencies": sorted({name for key in _DEPENDENCIES for name in data.get(key) or ()}),
    }


def _strings(value: Any) -> Iterator[str]:
    """Give the strings in a value, under whichever conditions they stand."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
