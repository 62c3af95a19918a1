"""Applies a language's rules to all that one file refers to."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from .._facts import (
    CALLABLES,
    DEFAULT,
    TYPES,
    Certainty,
    Expression,
    Facts,
    Link,
    Links,
    Reference,
    Root,
    Route,
    RouteFact,
    Step,
    Use,
    last_part,
)
from .._parse.syntax import METHODS
from .rules import VARIABLES
from .values import FIELD, OPAQUE, Defined, Instance, Module, Package, Value
from .world import World

_UNKNOWN = Root.UNKNOWN
_new_use = functools.partial(tuple.__new__, Use)
_NO_URL = re.compile(r"(?:^|/)(?:\([^/()]*+\)|@[^/@]*+|index$)")


class Linker:
    """Links one file."""

    def __init__(self, world: World, path: str, facts: Facts) -> None:
        self._world = world
        self._path = path
        self._facts = facts
        self._rules = world.rules(path)
        self._trails: dict[Expression, list[Value | None]] = {}
        self._receivers: dict[object, list[Value | None]] = {}

    def links(self) -> Links:
        """Give the file's links, which do not depend on what was linked before."""
        self._world.asked = set()
        uses = [use for each in self._facts.references for use in self._uses(each)]
        inherits, overrides, others = set[Link](), set[Link](), set[Link]()
        for link, kind in self._bases():
            (inherits if kind in TYPES else overrides if kind == "method" else others).add(link)
        imports = {self._imported(expression) for *_, expression in self._facts.imports}
        if self._facts.package and self._rules.resolves:
            imports |= {use.path for use in uses if use.certainty == "resolved"}
        routes = [*filter(None, map(self._route, self._facts.routes)), *self._file_routes()]
        bases = sorted(inherits), sorted(overrides), sorted(others)
        depends = frozenset(self._world.asked)
        return Links(sorted(imports - {"", self._path}), uses, *bases, routes, depends)

    def _trail(self, expression: Expression) -> list[Value | None]:
        return self._rules.trail(self._path, expression)

    def _named(self, expression: Expression) -> tuple[list[Value | None], int]:
        """Give the trail up to an expression's last name, and the place of that in it."""
        root, name, steps = expression
        place = len(steps)
        while place and not isinstance(steps[place - 1], str):
            place -= 1
        if not (trail := self._trails.get(expression)):
            # Many expressions take different members of one receiver, such as `self`.
            receiver = root, name, steps[: place - 1]
            start = self._receivers.get(receiver, ()) if place else ()
            trail = self._trails[expression] = self._rules.trail(
                self._path, expression, start, place
            )
            if place and not start:
                self._receivers[receiver] = trail[:place]
        return trail, place

    def _imported(self, expression: Expression) -> str:
        """Give the last module on the way to what is imported, or else the file that defines it."""
        trail, _ = self._named(expression)
        modules = [value.path for value in trail if isinstance(value, Module)]
        defining = (value.path for value in trail if isinstance(value, Defined))
        return modules[-1] if modules else next(defining, "")

    def _uses(self, reference: Reference) -> Iterator[Use]:
        expression, role, arguments, sites = reference
        rules, called = self._rules, role == "call"
        if expression.root is _UNKNOWN or not rules.resolves:
            word = expression.word
            sole = rules.sole(word) if called and not rules.resolves else None
            path, target = sole[:2] if sole else ("", word)
            yield _new_use((path, target, "possible", role, arguments, sites))
            return
        trail, place = self._named(expression)
        word = str(expression.steps[place - 1] if place else expression.word).removesuffix("!")
        value = trail[place]
        if called or word == DEFAULT:
            value = rules.runnable(value)
        if isinstance(value, Defined) and value.kind == "method" and arguments:
            receiver = rules.value_of(trail[place - 1]) if place and called else None
            if rules.overloads:
                value = self._overload(
                    value, receiver, arguments.positional + len(arguments.keywords)
                )
            if isinstance(receiver, Defined) and receiver.kind in TYPES:
                arguments = arguments._replace(unbound=True)
        if called and isinstance(value, Defined) and value.kind in VARIABLES:
            # A variable that holds a function is used, and the function is called.
            held = rules.runnable(rules.value_of(value))
            if isinstance(held, Defined) and held.kind in TYPES | CALLABLES:
                yield Use(held.path, held.name, "resolved", role, arguments, sites)
            elif value.kind == FIELD:
                value = None
            arguments = None
        if word or isinstance(value, Defined):
            yield _new_use((*self._target(value, word), role, arguments, sites))

    def _target(self, value: Value | None, word: str) -> tuple[str, str, Certainty]:
        if isinstance(value, Defined):
            if value.kind == OPAQUE:
                return "", value.name if value.name != DEFAULT else word, "possible"
            is_symbol = value.kind != FIELD and self._world.entry(value.path, value.name)[0]
            return value.path, value.name, "resolved" if is_symbol else "other"
        unsure = value is None or (isinstance(value, Package) and word[:1].islower())
        return "", word, "possible" if unsure else "other"

    def _overload(self, method: Defined, receiver: Value | None, count: int) -> Defined | None:
        """Pass over a method if none of its overloads fits, for one of a base that does."""
        if self._world.takes(method.path, method.name, count):
            return method
        owner, _, name = method.name.rpartition(".")
        rules = self._rules
        type_ = (
            receiver.type if isinstance(receiver, Instance) else rules.symbol(method.path, owner)
        )
        for each in rules.lineage(type_):
            found = rules.own_member(each, name)
            if isinstance(found, Defined) and self._world.takes(found.path, found.name, count):
                return found
        # It is an extension method called through its class, or an overload from elsewhere.
        return method if rules.meaning(method).extends else None

    def _bases(self) -> Iterator[tuple[Link, str]]:
        """Give what each type extends and each method replaces, with the kind of that."""
        rules, path = self._rules, self._path
        kinds = {symbol.name: symbol.kind for symbol in reversed(self._facts.symbols)}
        for name, meaning in self._facts.names.items():
            if not meaning.bases:
                continue
            if kinds.get(name, "class") in TYPES:
                bases = rules.bases(rules.symbol(path, name))
                yield from ((Link(name, *base[:2]), "class") for base in bases if name in kinds)
            for base in meaning.bases:
                inside = self._trail(base)[-1] if rules.resolves else rules.sole(base.word)
                if base.word and not isinstance(inside, Instance | Defined):
                    yield Link(name, "", base.word), ""
        parents: dict[str, list[Defined]] = {}
        for name, kind in kinds.items():
            owner, _, word = name.rpartition(".")
            if kind != "method" or not owner:
                continue
            if owner not in parents:
                parents[owner] = self._parents(owner, here=owner in kinds)
            for parent in parents[owner]:
                found = rules.inherited(parent, word, Step.CALL)
                if isinstance(found, Defined) and found[:2] != (path, name):
                    yield Link(name, found.path, found.name), found.kind

    def _parents(self, owner: str, *, here: bool) -> list[Defined]:
        bases = self._rules.bases(self._rules.symbol(self._path, owner))
        if not here:
            # Methods may stand in another file than their type, and so may a Rust `impl`.
            type_ = self._rules.top_name(self._path, owner, Step.INSTANCE)
            type_ = type_ if self._rules.resolves else self._rules.sole(last_part(owner))
            if isinstance(type_, Defined) and type_.kind in TYPES:
                bases += self._rules.bases(type_)
        return bases

    def _route(self, route: RouteFact) -> Route | None:
        method, url, line, handlers = route
        for handler in handlers:
            found = self._handler(handler, url)
            if not method and isinstance(found, Defined | Module) and found.path != self._path:
                return Route(method, url, line, found.path, "")
            if method and isinstance(found, Defined) and found.kind not in (FIELD, OPAQUE):
                return Route(method, url, line, found.path, found.name)
        return (
            Route(method, url, line, "", handlers[0].word if handlers else "") if method else None
        )

    def _handler(self, handler: Expression, url: str) -> Value | None:
        if not self._rules.resolves and handler.root is Root.NAME:
            wanted = ".".join(map(str, (handler.name, *handler.steps)))
            named = self._world.definitions(self._rules.family, handler.word)
            fitting = [each for each in named if f".{each[1]}".endswith(f".{wanted}")]
            # Of `Orders` and `Admin.Orders`, the one whose folders the route names is meant.
            fitting.sort(key=lambda e: sum(f"/{p}/" not in url or -1 for p in e[0].split("/")))
            return self._rules.symbol(*fitting[0]) if fitting else None
        trail = self._trail(handler)
        steps = (handler.name, *handler.steps)
        named_values = [v for v, step in zip(trail, steps, strict=True) if isinstance(step, str)]
        last = self._rules.runnable(named_values[-1]) or named_values[-1]
        # In `View.as_view()`, the method is a library's, and the class is the handler.
        before = named_values[-2] if len(named_values) > 1 else None
        return last or (before if isinstance(before, Defined) and before.kind in TYPES else None)

    def _file_routes(self) -> Iterator[Route]:
        """Give the routes that the file has by its path."""
        syntax = self._world.languages[self._facts.language].syntax
        for framework in getattr(syntax, "frameworks", ()):
            if framework.files and (found := re.search(framework.files, self._path)):
                url = "/" + _NO_URL.sub("", found["url"] or "").strip("/")
                lines = {symbol.name: symbol.line for symbol in self._facts.symbols}
                for name in (*METHODS, DEFAULT):
                    handler = self._rules.defined(self._path, name)
                    if isinstance(handler, Defined):
                        line = lines.get(name) or lines.get(handler.name, 1)
                        method = name if name in METHODS else "ANY"
                        yield Route(method, url, line, handler.path, handler.name)
                return
