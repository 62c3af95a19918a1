"""Lexical scopes, which turn a local name into what it stands for."""

from __future__ import annotations

import bisect
import enum
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from .._facts import UNKNOWN, Expression, Root, Step, new_expression
from .expressions import MOST_STEPS, ExpressionReader
from .syntax import Syntax

if TYPE_CHECKING:
    from tree_sitter import Node

ScopeKind = Literal["file", "module", "class", "function", "closure", "block", "opaque"]
NOTHING = frozenset(Expression(Root.NAME, word) for word in ("None", "null", "undefined", "nil"))
_MAX_HOPS = 20
_POSITION = operator.attrgetter("position")
_ORDER = operator.attrgetter("position", "rank")


class Rank(enum.IntEnum):
    """How a name got its value. Of several bindings at one place, the highest counts."""

    UNTYPED = 0
    ASSIGNED = 1
    DECLARED = 2
    IMPORTED = 3
    DEFINED = 4


# Python 3.11 finds a global five times sooner than a member of an enum.
UNTYPED, ASSIGNED, DECLARED, IMPORTED, DEFINED = Rank
_NAME, _CALL, _INSTANCE = Root.NAME, Step.CALL, Step.INSTANCE


class Binding:
    """A name's value from `position` on.

    Attributes:
        source: The node of the value, or of the type if it is `DECLARED`; `Names.value` reads it.
        steps: What leads from that to the name, as from a list to a loop's variable.
        scope: What gives the names in `source` their meaning.
    """

    __slots__ = ("position", "rank", "scope", "source", "steps")

    def __init__(
        self,
        position: int,
        rank: Rank,
        source: Node | Expression,
        scope: Scope,
    ) -> None:
        self.position = position
        self.rank = rank
        self.source = source
        self.scope = scope
        self.steps: tuple[str | Step, ...] = ()


class Scope:
    """A stretch of source.

    Attributes:
        kind: A `class` holds members, which bare names do not see. An `opaque` one, such as an
            object literal, has a `this` of its own that is unknown.
        prefix: What the names of symbols inside start with.
        symbol: The name of the symbol that its calls belong to; empty at the top of the file.
        own_type: The type that `self` is an instance of.
        definitions: Those of `bindings` that are symbols or imports.
        generics: Its type parameters, each with an instance of its bound.
    """

    __slots__ = (
        *("bindings", "definitions", "depth", "end", "generics"),
        *("kind", "own_type", "parent", "prefix", "symbol"),
    )

    def __init__(self, parent: Scope | None, kind: ScopeKind, end: int) -> None:
        self.parent = parent
        self.kind = kind
        self.end = end
        self.depth: int = parent.depth + 1 if parent else 0
        self.prefix: str = parent.prefix if parent else ""
        self.symbol: str = parent.symbol if parent else ""
        self.own_type: Expression | None = parent.own_type if parent and kind != "opaque" else None
        self.bindings: dict[str, list[Binding]] = {}
        self.definitions: dict[str, list[Binding]] = {}
        self.generics: dict[str, Binding] = {}

    def bind(self, name: str, binding: Binding) -> None:
        """Add a value of a name."""
        if name in self.bindings:
            bisect.insort(self.bindings[name], binding, key=_ORDER)
        else:
            self.bindings[name] = [binding]
        if binding.rank >= IMPORTED:
            bisect.insort(self.definitions.setdefault(name, []), binding, key=_ORDER)

    def release(self) -> None:
        """Break the cycles that would keep the syntax tree until a collection."""
        self.bindings.clear()
        self.definitions.clear()
        self.generics.clear()


class Names:
    """Gives the names of one file their meaning, once all its bindings are known.

    Attributes:
        fields: The bindings of fields and of variables at the top, by qualified name.
        bounded: The type parameters that have a bound somewhere.
    """

    def __init__(self, syntax: Syntax, source: bytes, reader: ExpressionReader) -> None:
        self.fields: dict[str, list[Binding]] = {}
        self.bounded: set[str] = set()
        self._syntax = syntax
        self._source = source
        self._reader = reader
        self._values: dict[Binding, Expression] = {}
        self._hops = 0
        self.special = frozenset({*syntax.selves, *syntax.own_types, *syntax.supers})

    def value(self, binding: Binding) -> Expression:
        """Give the expression of a bound value."""
        source = binding.source
        if isinstance(source, Expression):
            return source
        if known := self._values.get(binding):
            return known
        if self._hops > _MAX_HOPS:
            return UNKNOWN
        self._values[binding] = UNKNOWN
        read = self._reader.instance if binding.rank == DECLARED else self._reader.value
        self._hops += 1
        written = read(source).then(*binding.steps) if binding.steps else read(source)
        found = self.resolve(written, binding.scope, source.start_byte)
        self._hops -= 1
        self._values[binding] = found = found if len(found.steps) < MOST_STEPS else UNKNOWN
        return found

    def resolve(self, written: Expression, scope: Scope, at: int) -> Expression:
        """Give the meaning of an expression that stands at a position in a scope."""
        root, name, steps = written
        if len(steps) > 1 and Expression in map(type, steps):
            steps = tuple(
                self.resolve(s, scope, at) if isinstance(s, Expression) else s for s in steps
            )
            written = Expression(root, name, steps)
        if root is not _NAME:
            return written
        first = steps[0] if steps else None
        # Where methods and variables have separate names, a variable is never what is called.
        defined = first is _INSTANCE or (first is _CALL and self._syntax.implicit_self)
        found = self.find(name, scope, at, defined)
        if isinstance(found, Binding):
            head = self.value(found)
        elif name in self.special:
            head = self.own(name, scope) or UNKNOWN
            if name in self._syntax.supers and first is Step.CALL and len(steps) > 1:
                steps = steps[1:]
            elif self.bounded and (bound := self._bound_of_field(steps, scope, at)):
                head, steps = bound, steps[1:]
        elif found:
            head = Expression(Root.ENCLOSED, found.prefix[:-1], (name,))
        elif name == self._syntax.outer_module and _in_module(scope):
            head = Expression(Root.MODULE, "self")
        else:
            return written
        return new_expression((head[0], head[1], head[2] + steps))

    def _bound_of_field(self, steps: Sequence[object], scope: Scope, at: int) -> Expression | None:
        """In `impl<T: Read> Pair<T>`, a field of the type `T` is a `Read`."""
        if not (scope.own_type and len(steps) > 1 and isinstance(steps[1], str)):
            return None
        for field in self.fields.get(f"{scope.own_type.name}.{steps[0]}", ())[:1]:
            type_ = "" if isinstance(field.source, Expression) else self._reader.text(field.source)
            found = self.find(type_, scope, at, True) if type_ in self.bounded else None
            if isinstance(found, Binding):
                return self.value(found)
        return None

    def own(self, word: str, scope: Scope) -> Expression | None:
        """Give the meaning of a word such as `this`; None for other words, or outside a type."""
        if not scope.own_type or word not in self.special:
            return None
        if word in self._syntax.own_types:
            return scope.own_type
        return scope.own_type.then(Step.BASES if word in self._syntax.supers else _INSTANCE)

    def find(self, name: str, innermost: Scope, at: int, defined: bool) -> Binding | Scope | None:
        """Give a name's local binding, or else the class that it may be a member of."""
        scope, later, holder = innermost, False, None
        while scope.parent:
            if name in scope.generics:
                return scope.generics[name]
            if (kind := scope.kind) == "class" and self._syntax.implicit_self:
                holder = holder or scope
            elif kind != "class" or (scope is innermost and self._syntax.class_bodies_run):
                if found := (scope.definitions if defined else scope.bindings).get(name):
                    if len(found) == 1 and found[0].position <= at:
                        return found[0]
                    if count := bisect.bisect(found, at, key=_POSITION):
                        return found[0] if count == 1 else self._surest(found, count - 1, at)
                    if later:
                        return found[0]
                # A function may run after any statement of the scopes around it.
                later = later or kind in ("function", "closure")
            scope = scope.parent
        return holder

    def _surest(self, bindings: list[Binding], place: int, at: int) -> Binding:
        """Give the latest binding, unless it is in a branch and the one before it disagrees."""
        latest = bindings[place]
        if latest.rank != ASSIGNED or isinstance(latest.source, Expression):
            return latest
        if self._indent(latest.source.start_byte) <= self._indent(at):
            return latest
        earlier = bindings[place - 1]
        if earlier.position == latest.position:
            return latest
        if earlier.rank == DECLARED:
            return earlier
        if (before := self.value(earlier)) in NOTHING or before == self.value(latest):
            return latest
        return Binding(0, UNTYPED, UNKNOWN, latest.scope)

    def _indent(self, at: int) -> int:
        line = self._source[max(at - 200, 0) : at].rpartition(b"\n")[2]
        return len(line) - len(line.lstrip())


def _in_module(scope: Scope) -> bool:
    while scope.parent and scope.kind != "module":
        scope = scope.parent
    return scope.kind == "module"
