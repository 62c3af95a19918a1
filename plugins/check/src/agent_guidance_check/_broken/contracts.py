"""Finds the methods of a base or interface that a change has left without their implementation."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_guidance_code import Symbol, resolves_calls

from .._change import ChangedFile
from .languages import IMPLEMENTS_EXACTLY, is_abstract
from .removals import Removal, last_part, owner_of
from .values import Finding, judged
from .worlds import Worlds

# Python's markers of an abstract class, which bring no methods.
_EMPTY_BASES = "ABC", "Generic", "Protocol"
# A Go type may have all the methods of a smaller interface by chance.
_TELLING_METHODS = 3


class _Declared(NamedTuple):
    """A method of a base or an interface, with any doubt that the changed type is meant for it."""

    path: str
    method: Symbol
    doubt: str = ""


def find_unimplemented(removals: Sequence[Removal], worlds: Worlds) -> Iterator[Finding]:
    """Give each method of a base that stayed as it was, while the one below it did not."""
    for removal in removals:
        is_gone = removal.is_renamed or not removal.successor
        if removal.kind == "method" and is_gone and resolves_calls(removal.file.old.facts.language):
            yield from _without_method(removal, worlds)
    for file in worlds.change.files.values():
        if file.new.facts.language in IMPLEMENTS_EXACTLY:
            for name in sorted(file.old.symbols.keys() & file.new.symbols.keys()):
                yield from _without_overload(file, name, worlds)


def _without_method(removal: Removal, worlds: Worlds) -> Iterator[Finding]:
    """A removed override of a method that has a body is no fault, since that takes over."""
    file = removal.file
    if not (declared := _declared(file, removal.name, worlds)):
        return
    path, method, doubt = declared[0]
    if _are_abstract(declared, worlds):
        doubt = doubt or _doubt(file, owner_of(removal.name), worlds)
        yield judged(path, method.line, f"was implemented by {removal.fate}", file.path, doubt)
    elif removal.is_renamed and not removal.word.startswith("__"):
        doubt = "its callers no longer reach that"
        yield judged(path, method.line, f"was overridden by {removal.fate}", file.path, doubt)


def _without_overload(file: ChangedFile, name: str, worlds: Worlds) -> Iterator[Finding]:
    old, new = ({*map(_count, version.symbols[name])} for version in (file.old, file.new))
    now = file.new.symbols[name][0]
    if now.kind != "method" or old <= new:
        return
    declared = [each for each in _declared(file, name, worlds) if _count(each.method) in old - new]
    if declared and _are_abstract(declared, worlds):
        path, method, doubt = declared[0]
        problem = f"was implemented by {name} ({file.path}:{now.line}), whose parameters changed"
        doubt = doubt or _doubt(file, owner_of(name), worlds)
        yield judged(path, method.line, problem, file.path, doubt)


def _count(method: Symbol) -> int:
    return len(method.parameters or ())


def _are_abstract(declared: Sequence[_Declared], worlds: Worlds) -> bool:
    return all(is_abstract(path, worlds.version(path), method) for path, method, _ in declared)


def _declared(file: ChangedFile, name: str, worlds: Worlds) -> list[_Declared]:
    """Give the methods of this last name in the bases and interfaces of a method's type."""
    found = [
        _Declared(path, each)
        for path, base in worlds.relatives(file.path, owner_of(name), above=True)
        for each in _methods(path, base, worlds)
        if last_part(each.name) == last_part(name)
    ]
    if not found and file.old.facts.language == "go":
        found += _in_go_interfaces(file, name, worlds)
    return found


def _methods(path: str, type_: str, worlds: Worlds) -> list[Symbol]:
    facts = worlds.facts(path) if path else None
    symbols = facts.symbols if facts else ()
    return [each for each in symbols if each.kind == "method" and owner_of(each.name) == type_]


def _in_go_interfaces(file: ChangedFile, name: str, worlds: Worlds) -> Iterator[_Declared]:
    """Go does not say what a type implements, so take each interface whose methods it all had."""
    owner, word, folder = owner_of(name), last_part(name), posixpath.dirname(file.path)

    def is_in_package(own: str) -> bool:
        places = worlds.defining(last_part(own))
        return any(each == own and posixpath.dirname(path) == folder for path, each in places)

    def had(method: Symbol) -> bool:
        old = file.old.symbols.get(own := f"{owner}.{last_part(method.name)}")
        return _count(old[0]) == _count(method) if old else is_in_package(own)

    for path, other in sorted(worlds.defining(word)) if is_in_package(owner) else ():
        methods = _methods(path, owner_of(other), worlds) if path.endswith(".go") else []
        wanted = [_Declared(path, each) for each in methods if each.name == other]
        if wanted and _are_abstract(wanted, worlds) and all(map(had, methods)):
            is_telling = len(methods) >= _TELLING_METHODS
            yield wanted[0]._replace(doubt="" if is_telling else "it may never be used as that")


def _doubt(file: ChangedFile, owner: str, worlds: Worlds) -> str:
    """Say why a type may do without an abstract method's implementation."""
    if file.new.facts.problem:
        return f"{file.path} could not be parsed in full"
    is_base = any(
        each.kind == "interface" or "abstract" in each.signature.split()
        for each in file.new.symbols.get(owner, ())
    )
    if is_base or worlds.index.derived(file.path, owner):
        return "a subclass may implement it"
    above = worlds.relatives(file.path, owner, above=True)
    outside = [name for path, name in above if not path and name not in _EMPTY_BASES]
    return f"{outside[0]} may provide it" if outside else ""
