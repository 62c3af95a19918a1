"""Symbols, imports and resolved calls as a service, also for content that is not on disk.

Parse once per content, then resolve over any set of files:

    facts = dict(services.get(Code).parse([("app/a.py", b"..."), ("app/b.py", b"...")]))
    links = Resolver(facts, facts.get).resolve("app/a.py")

`Facts` depend on the content and on `language_of(path)` alone, so they can be cached under those
and `FORMAT`. After a change, resolve the changed files, and those whose `Links.depends` share a
key with `changed_keys(path, old, new)`; every other file's links are still right.
"""

from ._briefing.values import Landing, LikelyDefinition, LikelyFile
from ._facts import FORMAT, Call, Facts, Link, Links, Symbol
from ._index.commits import Commit
from ._languages import MAX_SOURCE_BYTES, language_of, resolves_calls
from ._resolver import Resolver
from ._service import Code
from ._world import changed_keys

__all__ = [
    "FORMAT",
    "MAX_SOURCE_BYTES",
    "Call",
    "Code",
    "Commit",
    "Facts",
    "Landing",
    "LikelyDefinition",
    "LikelyFile",
    "Link",
    "Links",
    "Resolver",
    "Symbol",
    "changed_keys",
    "language_of",
    "resolves_calls",
]
