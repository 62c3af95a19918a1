"""What a symbol extends, overrides or implements, and what does so to it."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from .._facts import TYPES, last_part
from .._index.graph import Definition, Graph, Key
from .._languages import LANGUAGES

_MOST = 500
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize", "__construct", "init")


class Kin(NamedTuple):
    """A symbol's relatives, nearest first.

    Attributes:
        above: The methods that it overrides or implements, or a type's interfaces in Go.
        below: The types or methods that extend, override or implement it.
        twins: Its other versions, of which the build picks one.
        built: If it is a constructor, the classes whose instances it makes.
    """

    above: list[Key]
    below: list[Key]
    twins: list[Key]
    built: list[Key]


def find_kin(graph: Graph, symbol: Definition, namesakes: Mapping[str, Collection[str]]) -> Kin:
    """Give a symbol's relatives. `namesakes` has the files of each symbol with its last name."""
    key, language = (symbol.path, symbol.name), LANGUAGES.of(symbol.path)
    owner, _, word = symbol.name.rpartition(".")
    above, below, built = [], [], []
    if symbol.kind == "method" and owner and word in (*_CONSTRUCTORS, last_part(owner)):
        # A class with no constructor of its own runs the one that it inherits.
        def inheriting(type_: Key) -> list[Key]:
            others = graph.derived(type_) if word in _CONSTRUCTORS else []
            return [
                (path, name)
                for path, name in others
                if path not in namesakes.get(f"{name}.{word}", ())
            ]

        built = [(symbol.path, owner), *_closure((symbol.path, owner), inheriting)]
    elif symbol.kind == "method":
        above, below = _closure(key, graph.bases), _closure(key, graph.derived)
    elif symbol.kind in TYPES:
        below = graph.derived(key)
    if language and language.rules.structural and (symbol.kind in TYPES or symbol.kind == "method"):
        implemented, implementers = _Structural(graph).kin(symbol)
        above, below = [*above, *implemented], [*below, *implementers]
    twins = [(path, symbol.name) for path in namesakes.get(symbol.name, ()) if path != symbol.path]
    if language and twins:
        packages = graph.packages([symbol.path, *(path for path, _ in twins)])
        units = {path: language.rules.unit(path, package) for path, package in packages.items()}
        twins = [each for each in twins if units[each[0]] == units.get(symbol.path)]
    return Kin(*(list(dict.fromkeys(each)) for each in (above, below, twins, built)))


def _closure(start: Key, step: Callable[[Key], list[Key]]) -> list[Key]:
    found = [start]
    seen = {start}
    for each in found:
        new = [other for other in dict.fromkeys(step(each)) if other[0] and other not in seen]
        seen.update(new)
        found += new if len(found) < _MOST else []
    return found[1:]


class _Structural:
    """Matches types to interfaces by their methods' names and numbers of parameters."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._methods: dict[Key, dict[str, int]] = {}

    def kin(self, symbol: Definition) -> tuple[list[Key], list[Key]]:
        """Give what a type or method implements, and what implements it."""
        graph = self._graph
        own = symbol if symbol.kind in TYPES else self._owner(symbol)
        if not own or not (words := list(self._methods_of(own[:2]))):
            return [], []
        is_interface = own.kind == "interface"
        if own is not symbol:
            words = [last_part(symbol.name)]
        elif is_interface:
            # An implementer has every method, so the rarest one leads to all.
            words = [min(words, key=lambda word: len(graph.definitions(word)))]
        found: list[Key] = []
        for method in (each for word in words for each in graph.definitions(word)):
            other = self._owner(method)
            if other and (other.kind == "interface") != is_interface:
                interface, type_ = (own[:2], other[:2]) if is_interface else (other[:2], own[:2])
                # A type has the methods of those that it embeds.
                embedding = (
                    _closure(type_, graph.derived) if is_interface or own is not symbol else []
                )
                fitting = [each for each in (type_, *embedding) if self._fits(each, interface)]
                if fitting and own is not symbol:
                    found.append(method[:2])
                elif fitting:
                    found += fitting if is_interface else [interface]
        return ([], found) if is_interface else (found, [])

    def _fits(self, type_: Key, interface: Key) -> bool:
        return self._methods_of(interface).items() <= self._methods_of(type_).items()

    def _owner(self, method: Definition) -> Definition | None:
        folder, owner = posixpath.dirname(method.path), method.name.rpartition(".")[0]
        named = self._graph.definitions(owner) if owner else []
        return next(
            (e for e in named if e.kind in TYPES and posixpath.dirname(e.path) == folder), None
        )

    def _methods_of(self, type_: Key) -> dict[str, int]:
        if type_ not in self._methods:
            self._methods[type_] = {
                word: count
                for each in reversed([type_, *_closure(type_, self._graph.bases)])
                for word, count in self._graph.methods(posixpath.dirname(each[0]), each[1])
            }
        return self._methods[type_]
