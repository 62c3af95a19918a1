"""Symbols, imports and uses as a service, also for content that is not on disk.

Parse once per content, then resolve over any set of files:

    facts = dict(services.get(Code).parse([("app/a.py", b"..."), ("app/b.py", b"...")]))
    links = Resolver(facts, facts.get).resolve("app/a.py")

`Facts` depend on the content and on `language_of(path)` alone, so they can be cached under those
and `Code.facts_version`. After a change, resolve the changed files, and those whose `Links.depends`
share a key with `changed_keys(path, old, new)`; every other file's links are still right.

A plugin adds a language by giving a `Language` to the hook `guidance_languages`.
"""

from typing import TYPE_CHECKING, Any

from ._briefing.values import Landing, LikelyDefinition, LikelyFile
from ._facts import FORMAT, Call, Facts, Link, Links, Reference, Symbol, Use
from ._index.commits import Commit
from ._languages import MAX_SOURCE_BYTES, family_of, is_file_private, language_of, resolves_calls
from ._parse.syntax import Framework, Shape, Syntax
from ._related.values import Companion, Edit, RelatedTest
from ._resolve.language import Language
from ._resolve.rules import Rules
from ._resolve.values import Library, Module
from ._resolver import Resolver, changed_keys
from ._service import Code
from ._signatures import Arguments, Parameter, misfit
from ._usage import Definition, Usage

if TYPE_CHECKING:
    from ._indexed import IndexedCode

__all__ = [
    "FORMAT",
    "MAX_SOURCE_BYTES",
    "Arguments",
    "Call",
    "Code",
    "Commit",
    "Companion",
    "Definition",
    "Edit",
    "Facts",
    "Framework",
    "IndexedCode",
    "Landing",
    "Language",
    "Library",
    "LikelyDefinition",
    "LikelyFile",
    "Link",
    "Links",
    "Module",
    "Parameter",
    "Reference",
    "RelatedTest",
    "Resolver",
    "Rules",
    "Shape",
    "Symbol",
    "Syntax",
    "Usage",
    "Use",
    "changed_keys",
    "family_of",
    "is_file_private",
    "language_of",
    "misfit",
    "resolves_calls",
]


def __getattr__(name: str) -> Any:
    # It brings in the whole index, which neither `--help` nor a parsing process should wait for.
    if name == "IndexedCode":
        from ._indexed import IndexedCode

        return IndexedCode
    raise AttributeError(name)
