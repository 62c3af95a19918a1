"""Finds the methods of a base that a change has left without their implementation or override."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agent_guidance_code import Symbol, resolves_calls

from .languages import is_abstract
from .removals import Removal, owner_of
from .values import Finding, judged
from .worlds import Worlds

# Python's markers of an abstract class, which bring no methods.
_EMPTY_BASES = "ABC", "Generic", "Protocol"


def find_unimplemented(removals: Sequence[Removal], worlds: Worlds) -> Iterator[Finding]:
    """Give each method of a base that kept its name while the one below it was renamed or removed.

    A removed override of a method that has a body is no fault, since the base's takes over.
    """
    for removal in removals:
        is_gone = removal.is_renamed or not removal.successor
        if removal.kind == "method" and is_gone and resolves_calls(removal.file.old.facts.language):
            yield from _judge(removal, worlds)


def _judge(removal: Removal, worlds: Worlds) -> Iterator[Finding]:
    own = removal.file.path, owner_of(removal.name)
    above = worlds.relatives(*own, above=True)
    if not (declared := [each for type_ in above for each in _methods(*type_, removal, worlds)]):
        return
    path, method = declared[0]
    if all(is_abstract(path, worlds.version(path), each) for path, each in declared):
        doubt = _doubt(removal, above, worlds)
        yield judged(path, method.line, f"was implemented by {removal.fate}", own[0], doubt)
    elif removal.is_renamed and not removal.word.startswith("__"):
        doubt = "its callers no longer reach that"
        yield judged(path, method.line, f"was overridden by {removal.fate}", own[0], doubt)


def _methods(path: str, type_: str, removal: Removal, worlds: Worlds) -> list[tuple[str, Symbol]]:
    """Give a type's methods of the removed name, each after its path."""
    facts, name = worlds.facts(path) if path else None, f"{type_}.{removal.word}"
    symbols = facts.symbols if facts else ()
    return [(path, each) for each in symbols if each.name == name and each.kind == "method"]


def _doubt(removal: Removal, above: Sequence[tuple[str, str]], worlds: Worlds) -> str:
    """Say why a type may do without an abstract method's implementation."""
    file, owner = removal.file, owner_of(removal.name)
    if file.new.facts.problem:
        return f"{file.path} could not be parsed in full"
    is_base = any(
        each.kind == "interface" or "abstract" in each.signature.split()
        for each in file.new.symbols.get(owner, ())
    )
    if is_base or worlds.index.derived(file.path, owner):
        return "a subclass may implement it"
    outside = [name for path, name in above if not path and name not in _EMPTY_BASES]
    return f"{outside[0]} may provide it" if outside else ""
