"""Collects what a file declares: symbols, scopes, variables, imports and exports."""

from __future__ import annotations

import bisect
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._facts import DEFAULT, TYPES, UNKNOWN, Expression, Root, Step, Symbol
from .._signatures import Parameter
from .expressions import ExpressionReader
from .imports import Imports
from .meanings import Meanings
from .packages import Packages
from .scopes import (
    ASSIGNED,
    DECLARED,
    DEFINED,
    IMPORTED,
    UNTYPED,
    Binding,
    Names,
    Scope,
    ScopeKind,
)
from .symbols import Describer, read_parameters
from .syntax import Syntax, UnreadableError

if TYPE_CHECKING:
    from tree_sitter import Node

    from .grammars import Captures

MAX_NESTING = 200
TOO_DEEP = f"nested over {MAX_NESTING} levels deep"
_SYMBOLS = ("class", "interface", "type", "module", "function", "constant")
# Captures that start at one place are handled in this order: scopes before what is in them.
ROLES = (
    *_SYMBOLS,
    "macro",
    *("container", "body", "opaque", "closure", "scope", "decorator", "generic", "base", "aliased"),
    *("returns", "returned", "offered", "extended", "package", "bind", "param", "receiver"),
    *("field", "variant", "label", "export", "main", "import", "specifier", "everywhere"),
)
_NO_OWNERS = frozenset({"prototype", "module", "exports", "window", "globalThis"})


class Declarations:
    """Is given the captures of a file in the order of the source.

    Attributes:
        claimed: Where names end that are declared there, and so are not used there.
        starts: Where the innermost scope changes, in order.
        scopes: The innermost scope from each of those places on.
        unpacked: Each member that a pattern takes out of a value, with the line.
        decorated: For the lines above a symbol that belong to it, its name.
        scoped: The names that mean something else in some scope than at the top of the file.
    """

    def __init__(self, syntax: Syntax, source: bytes) -> None:
        self._syntax = syntax
        self._source = source
        self.reader = ExpressionReader(syntax, source)
        self.names = Names(syntax, source, self.reader)
        self._text = self.reader.text
        self.describer = Describer(source)
        self._scope = self._top = Scope(None, "file", len(source) + 1)
        self.starts, self.scopes = [0], [self._top]
        self._bodies: set[tuple[int, int]] = set()
        self.packages = Packages()
        self.meanings = Meanings(self.names)
        self._named: set[int] = set()
        self.symbols: list[Symbol] = []
        self.unpacked: list[tuple[Binding, int]] = []
        self.everywhere: list[str] = []
        self.claimed: set[int] = set()
        self.imports = Imports(syntax, source, self._text, self.claimed)
        self.decorated: dict[int, str] = {}
        self.scoped = set(self.names.special) | {syntax.outer_module}
        self.local_names: set[str] = set()

    def read(self, events: Iterable[tuple[int, str, Node, Captures]]) -> None:
        """Take in every capture."""
        handlers = {role: getattr(self, f"_on_{role}", None) for role in ROLES}
        for start, role, node, captures in events:
            if start >= self._scope.end:
                self._leave(start)
            if handler := handlers[role]:
                handler(node, captures)
            else:
                self._define(role, node, captures)
        self._leave(len(self._source))

    def scope_at(self, position: int) -> Scope:
        """Give the innermost scope at a position."""
        return self.scopes[bisect.bisect(self.starts, position) - 1]

    def release(self) -> None:
        """Let go of the syntax tree."""
        for scope in self.scopes:
            scope.release()

    def _enter(self, scope: Scope, node: Node) -> None:
        if scope.depth > MAX_NESTING:
            raise UnreadableError(TOO_DEEP)
        self._scope = scope
        self.starts.append(node.start_byte)
        self.scopes.append(scope)

    def _leave(self, position: int) -> None:
        while position >= self._scope.end and self._scope.parent:
            self.starts.append(max(self._scope.end, self.starts[-1]))
            self._scope = self._scope.parent
            self.scopes.append(self._scope)

    def _adopt(self, scope: Scope, owner: Node) -> None:
        """Make a scope's symbols members of a type that is defined elsewhere."""
        written = self.reader.instance(owner)
        parts = [written.name, *(step for step in written.steps if isinstance(step, str))]
        if not (parts := [part for part in parts if part and part not in _NO_OWNERS]):
            return
        if parts[0] in self._syntax.selves:
            if scope.own_type and scope.own_type.root == Root.SYMBOL:
                scope.prefix = f"{scope.own_type.name}."
            return
        scope.prefix += f"{parts[-1]}."
        type_ = Expression(Root.NAME, parts[0], tuple(parts[1:]))
        scope.own_type = self.names.resolve(type_, self._scope, owner.start_byte)
        if self._syntax.open_objects:
            self.meanings.objects.add(parts[-1])

    def _define(self, kind: str, node: Node, captures: Captures) -> None:
        named, outer = captures["name"][0], self._scope
        if named.start_byte in self._named or not (word := self._text(named).replace("::", ".")):
            return
        self._named.add(named.start_byte)
        self.claimed.add(named.end_byte)
        if not outer.prefix:
            self.packages.fill(named.start_byte)
        holds: ScopeKind = (
            "class" if kind in TYPES else "module" if kind == "module" else "function"
        )
        scope = Scope(outer, holds, node.end_byte)
        if owner := captures.get("owner"):
            self._adopt(scope, owner[0])
        member = scope.prefix != outer.prefix or outer.kind in ("class", "opaque")
        member = member or bool(owner and self._text(owner[0]) in self._syntax.selves)
        name = scope.prefix + word
        inner = captures.get("inner", [node])[0]
        shown = "method" if member and kind == "function" else kind
        parameters = self._parameters(inner, shown) if kind == "function" else None
        self._add_symbol(self.describer.node(name, shown, node, named, inner, parameters))
        if kind == "constant":
            return
        self._bodies.add((inner.start_byte, inner.end_byte))
        own = Expression(Root.SYMBOL, name)
        if not owner and (outer.kind != "opaque" or self._syntax.implicit_self):
            self._bind(word, Binding(0, DEFINED, own, outer))
        scope.prefix, scope.symbol = f"{name}.", name
        # Where objects are open, a function with a capital is a constructor.
        if kind in TYPES or (self._syntax.open_objects and not member and word[0].isupper()):
            scope.own_type = own
        self._enter(scope, node)

    def _parameters(self, function: Node, kind: str) -> tuple[Parameter, ...] | None:
        if not self._syntax.shapes:
            return None
        listed = function.child_by_field_name("parameters") or next(
            (each for each in function.named_children if each.type.endswith("value_parameters")),
            function.child_by_field_name("parameter"),
        )
        name_last, method = self._syntax.name_last, kind == "method"
        return listed and read_parameters(listed, self._source, name_last=name_last, method=method)

    def _add_symbol(self, symbol: Symbol) -> None:
        for line in range(symbol.line - 1, symbol.first_line - 1, -1):
            if line in self.decorated:
                break
            self.decorated[line] = symbol.name
        self.symbols.append(symbol)

    def _on_macro(self, node: Node, captures: Captures) -> None:
        """Macros have names of their own, which are kept apart by a `!`."""
        word = self._text(captures["name"][0])
        own = Expression(Root.SYMBOL, self._scope.prefix + word)
        self.meanings.aliases.setdefault(f"{word}!", Binding(0, DEFINED, own, self._scope))
        self._define("function", node, captures)

    def _on_container(self, node: Node, captures: Captures) -> None:
        if (node.start_byte, node.end_byte) not in self._bodies:
            scope = Scope(self._scope, "class", node.end_byte)
            self._adopt(scope, captures["owner"][0])
            self._bodies.add((node.start_byte, node.end_byte))
            self._enter(scope, node)

    def _on_body(self, node: Node, _: Captures) -> None:
        self._bodies.add((node.start_byte, node.end_byte))

    def _on_opaque(self, node: Node, captures: Captures) -> None:
        if not (node.type == "class" and self._scope.kind == "class"):
            self._open("opaque", node)
        for each in captures.get("implements", ()):
            self._add_base(self.meanings.bases, each, self._scope)

    def _on_closure(self, node: Node, _: Captures) -> None:
        self._open("closure", node)

    def _on_scope(self, node: Node, _: Captures) -> None:
        self._open("block", node)

    def _open(self, kind: ScopeKind, node: Node) -> None:
        if (node.start_byte, node.end_byte) not in self._bodies:
            self._enter(Scope(self._scope, kind, node.end_byte), node)

    def _on_decorator(self, node: Node, _: Captures) -> None:
        self.describer.decorator(node)

    def _on_generic(self, node: Node, captures: Captures) -> None:
        name, scope = self._text(node), self._scope
        if "declared" in captures or name not in scope.generics:
            scope.generics[name] = self._binding(captures, 0)
        self.scoped.add(name)
        self.local_names.add(name)
        if "declared" in captures:
            self.names.bounded.add(name)
        if "declared" in captures and scope.own_type == (Root.NAME, name, ()):
            # In `impl<T: Read> Read for &T`, `self` is a `Read`.
            bound = self.reader.instance(captures["declared"][0])
            scope.own_type = bound._replace(steps=()) if bound.steps == (Step.INSTANCE,) else None

    def _add_base(self, table: dict[str, list[Binding]], node: Node, scope: Scope) -> None:
        table.setdefault(self._scope.prefix[:-1], []).append(Binding(0, DECLARED, node, scope))

    def _on_base(self, node: Node, _: Captures) -> None:
        if self._scope.kind == "class" and self._scope.parent:
            self._add_base(self.meanings.bases, node, self._scope.parent)

    def _on_aliased(self, node: Node, _: Captures) -> None:
        if self._scope.kind == "class":
            self._add_base(self.meanings.values, node, self._scope)

    def _on_extended(self, node: Node, _: Captures) -> None:
        self._add_base(self.meanings.extends, node, self._scope)

    def _on_returns(self, node: Node, _: Captures) -> None:
        if self._scope.kind == "function":
            self._add_base(self.meanings.results, node, self._scope)

    def _function(self) -> str:
        """Give the name of the function that a `return` here would leave."""
        scope = self._scope
        while scope.kind == "block" and scope.parent:
            scope = scope.parent
        return scope.prefix[:-1] if scope.kind == "function" else ""

    def _on_returned(self, node: Node, _: Captures) -> None:
        if name := self._function():
            binding = Binding(0, ASSIGNED, node, self._scope)
            self.meanings.results.setdefault(name, []).append(binding)

    def _on_offered(self, node: Node, captures: Captures) -> None:
        """Take a returned object as an instance of its function, whose inner names it offers."""
        inside, self._scope = self._scope, self._scope.parent or self._scope
        if name := self._function():
            result = Expression(Root.SYMBOL, name, (Step.INSTANCE,))
            self.meanings.results.setdefault(name, []).append(Binding(0, ASSIGNED, result, inside))
            if "value" in captures:
                value = Binding(0, ASSIGNED, captures["value"][0], inside)
                self.meanings.aliases.setdefault(f"{name}.{self._text(node)}", value)
        self._scope = inside

    def _on_package(self, node: Node, _: Captures) -> None:
        self.packages.declare(self._text(node).replace("\\", "."), node.parent or node)

    def _binding(self, captures: Captures, position: int) -> Binding:
        rank = DECLARED
        if not (found := captures.get("declared")):
            rank, found = ASSIGNED, captures.get("value") or captures.get("each")
        if position and (after := captures.get("after") or found):
            position = max(position, after[0].end_byte)
        if not found:
            return Binding(position, UNTYPED, UNKNOWN, self._scope)
        binding = Binding(position, rank, found[0], self._scope)
        if "each" in captures:
            binding.steps = (Step.ITEM,)
        if member := captures.get("member"):
            binding.steps += (self._text(member[0]),)
            self.unpacked.append((binding, member[0].start_point[0] + 1))
        return binding

    def _bind(self, name: str, binding: Binding) -> None:
        scope = self._scope
        if scope.parent:
            scope.bind(name, binding)
            self.scoped.add(name)
        if binding.rank < IMPORTED:
            self.local_names.add(name.lstrip("$"))
        if scope.kind in ("file", "module", "class"):
            if binding.rank == IMPORTED:
                self.meanings.aliases.setdefault(scope.prefix + name, binding)
            elif binding.rank != DEFINED:
                self.meanings.values.setdefault(scope.prefix + name, []).append(binding)

    def _on_bind(self, node: Node, captures: Captures) -> None:
        if node.named_child_count > 1:
            _, holder, steps = self.reader.value(node)
            if holder in self._syntax.selves and len(steps) == 1 and isinstance(steps[0], str):
                self._add_field(steps[0], self._binding(captures, 0))
            return
        self.claimed.add(node.end_byte)
        binding = self._binding(captures, node.end_byte)
        if self._syntax.importers and (imported := self._required(binding)):
            self.imports.add(node, imported, self._scope.symbol, node.start_point[0])
            binding = Binding(binding.position, IMPORTED, imported, self._scope)
        self._bind(self._text(node), binding)

    def _required(self, binding: Binding) -> Expression | None:
        """Give what a variable imports, if its value is a call such as `require("a").b`."""
        if isinstance(binding.source, Expression) or binding.rank != ASSIGNED:
            return None
        start = self._text(binding.source)[:20]
        if not any(word in start for word in self._syntax.importers):
            return None
        value = self.reader.value(binding.source).then(*binding.steps)
        names = all(isinstance(step, str) for step in value.steps)
        return value if value.root == Root.MODULE and names else None

    def _on_param(self, node: Node, captures: Captures) -> None:
        self.claimed.add(node.end_byte)
        self._bind(self._text(node), self._binding(captures, 0))

    def _on_receiver(self, node: Node, _: Captures) -> None:
        name, scope = self._text(node), self._scope
        if scope.parent and scope.parent.kind == "class" and (own := self.names.own(name, scope)):
            scope.bindings[name] = [Binding(0, DECLARED, own, scope)]

    def _on_field(self, node: Node, captures: Captures) -> None:
        self.claimed.add(node.end_byte)
        self._add_field(self._text(node), self._binding(captures, 0))

    def _on_variant(self, node: Node, _: Captures) -> None:
        self.claimed.add(node.end_byte)
        own = (self._scope.own_type or UNKNOWN).then(Step.INSTANCE)
        self._add_field(self._text(node), Binding(0, DECLARED, own, self._scope))

    def _add_field(self, name: str, binding: Binding) -> None:
        self.local_names.add(name)
        if (own := self._scope.own_type) and own.name and not own.steps:
            self.meanings.values.setdefault(f"{own.name}.{name}", []).append(binding)

    def _on_label(self, node: Node, _: Captures) -> None:
        self.claimed.add(node.end_byte)
        self.local_names.add(self._text(node))

    def _on_export(self, node: Node, captures: Captures) -> None:
        self._export(self._text(node), captures["value"][0])

    def _on_main(self, node: Node, _: Captures) -> None:
        self._export(DEFAULT, node)

    def _export(self, name: str, value: Node) -> None:
        if name != self._text(value):
            self.meanings.aliases.setdefault(name, Binding(0, ASSIGNED, value, self._top))

    def _on_everywhere(self, node: Node, _: Captures) -> None:
        self.everywhere.append(self._text(node))

    def _on_import(self, node: Node, captures: Captures) -> None:
        for name, value in self.imports.read(node, captures, self._scope):
            self._bind(name, Binding(0, IMPORTED, value, self._scope))

    def _on_specifier(self, node: Node, captures: Captures) -> None:
        """Take one name of the import around it. Outside any import, it renames an export."""
        if around := self.imports.around(node):
            self._on_import(around[0], {"from": around[1]["from"], **captures})
        elif "alias" in captures:
            self.claimed.add(node.end_byte)
            self._export(self._text(captures["alias"][0]), captures["member"][0])
