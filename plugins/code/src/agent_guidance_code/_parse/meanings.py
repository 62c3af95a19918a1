"""Gathers what a file says of the names that other files may ask for."""

from __future__ import annotations

from .._facts import UNKNOWN, Expression, Meaning, Root
from .scopes import NOTHING, Binding, Names


class Meanings:
    """The bindings behind each field of `Meaning`, by qualified name.

    Attributes:
        objects: The objects that the file adds methods to, where any object can take them.
    """

    def __init__(self, names: Names) -> None:
        self._value = names.value
        self.aliases: dict[str, Binding] = {}
        self.values = names.fields
        self.results: dict[str, list[Binding]] = {}
        self.bases: dict[str, list[Binding]] = {}
        self.extends: dict[str, list[Binding]] = {}
        self.objects: set[str] = set()

    def read(self) -> dict[str, Meaning]:
        """Give the meaning of each name, once all bindings are known."""
        value = self._value
        aliases = {name: value(binding) for name, binding in self.aliases.items()}
        values = {name: self._agreed(each, {UNKNOWN}) for name, each in self.values.items()}
        results = {name: self._agreed(each, set()) for name, each in self.results.items()}
        results = {name: each for name, each in results.items() if each.root != Root.UNKNOWN}
        values |= {name: Expression(Root.SYMBOL, name) for name in self.objects}
        return {
            name: Meaning(
                aliases.get(name),
                values.get(name),
                results.get(name),
                tuple(map(value, self.bases.get(name, ()))),
                tuple(map(value, self.extends.get(name, ()))),
            )
            for name in sorted({*aliases, *values, *results, *self.bases, *self.extends})
        }

    def _agreed(self, bindings: list[Binding], ignored: set[Expression]) -> Expression:
        best = max(each.rank for each in bindings)
        values = {self._value(each) for each in bindings if each.rank == best}
        values -= ignored | NOTHING
        return values.pop() if len(values) == 1 else UNKNOWN
