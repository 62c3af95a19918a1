"""Works out what an expression stands for. None always means that there is no evidence."""

from __future__ import annotations

import functools
import itertools
import posixpath
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from .._facts import CALLABLES, TYPES, Expression, Meaning, Root, Step
from .ancestors import merged
from .paths import join
from .values import (
    FIELD,
    OPAQUE,
    Defined,
    Instance,
    Library,
    LibraryInstance,
    LibraryMember,
    Module,
    Package,
    Value,
    holding,
)

if TYPE_CHECKING:
    from .world import World

_MOST_ANCESTORS = 60
# Python 3.11 finds a global five times sooner than a member of an enum.
_NAME, _MODULE, _SYMBOL, _ENCLOSED, _LITERAL, _UNKNOWN = Root
_CALL, _INSTANCE, _BASES, _ITEM = Step
VARIABLES = frozenset({"constant", FIELD})
Next = str | Step | Expression | None
"""The step after a name. Where a field and a method share a name, it tells which is meant."""


class Rules:
    """What all languages share. A language overrides the attributes and the last few methods.

    Attributes:
        resolves: Its calls are resolved on evidence. If not, they are matched by name.
        suffixes: What turns a module's path into a file's, in order of preference.
        overloads: Methods of one name may differ in their parameters.
        structural: A type implements an interface just by having its methods.
        fields_apart: A field and a method may share a name.
        item_methods: Methods of a library's containers that give what these hold.
        same_methods: Those that give another container of the same.
    """

    resolves: ClassVar[bool] = False
    suffixes: ClassVar[tuple[str, ...]] = ()
    overloads: ClassVar[bool] = False
    structural: ClassVar[bool] = False
    fields_apart: ClassVar[bool] = False
    item_methods: ClassVar[frozenset[str]] = frozenset()
    same_methods: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, world: World, family: str) -> None:
        self.world = world
        self.family = family

    def trail(
        self,
        path: str,
        expression: Expression,
        start: Sequence[Value | None] = (),
        count: int | None = None,
    ) -> list[Value | None]:
        """Give what an expression stands for at its root, and after each of its steps.

        `start` is the first part of that, if it is known already. `count` limits the steps.
        """
        root, name, steps = expression
        following: Sequence[Next] = (*steps, None)
        trail = list(start) or [self._root(path, root, name, following[0])]
        value = trail[-1]
        for place in range(len(trail), len(following) if count is None else count + 1):
            step = steps[place - 1]
            if root is _ENCLOSED and place == 1:
                value = self.enclosed(path, name, str(step), following[1])
            elif isinstance(step, str):
                value = self.member(path, self.value_of(value), step, following[place])
            elif isinstance(step, Step):
                value = self._apply(value, step)
            else:
                value = holding(value, self.evaluate(path, step))
            trail.append(value)
        return trail

    def _root(self, path: str, root: Root, name: str, following: Next) -> Value | None:
        if root is _NAME:
            return self.top_name(path, name, following)
        if root is _SYMBOL:
            return self.symbol(path, name)
        if root is _MODULE:
            return self.imported(path, name)
        return LibraryInstance() if root is _LITERAL else None

    def evaluate(self, path: str, expression: Expression) -> Value | None:
        """Give the value of an expression in a file, which may be of another language."""
        return self.value_of(self.world.rules(path).trail(path, expression)[-1])

    def value_of(self, value: Value | None) -> Value | None:
        """Give what a variable or field holds. Anything else is its own value."""
        if not isinstance(value, Defined) or value.kind in TYPES:
            return value
        if value.kind not in VARIABLES:
            return None if value.kind == OPAQUE else value
        expression = self.meaning(value).value
        if expression is None or expression.root is _UNKNOWN:
            return None
        if expression == (_SYMBOL, value.name, ()):
            return value._replace(kind="module")
        evaluate = functools.partial(self.evaluate, value.path, expression)
        return self.world.remember(("value", value), evaluate, None)

    def meaning(self, defined: Defined) -> Meaning:
        """Give what the file of a name says of it."""
        return self.world.entry(defined.path, defined.name)[1]

    def symbol(self, path: str, name: str) -> Defined:
        """Give a symbol, or an object that a file adds methods to."""
        return Defined(path, name, self.world.entry(path, name)[0] or "module")

    def defined(self, path: str, name: str, following: Next = Step.CALL) -> Value | None:
        """Give what one file says of a qualified name, following imports and exports."""
        kind, meaning = self.world.entry(path, name)
        if meaning.alias and (not kind or self.alias_wins(name, meaning.alias)):
            alias, rules = meaning.alias, self.world.rules(path)
            if following is _CALL and self.fields_apart:
                alias = alias.then(Step.CALL)
            place = len(meaning.alias.steps)
            found = self.world.remember(
                ("alias", path, name, len(alias.steps)),
                lambda: (
                    rules.trail(path, alias, count=place)[place]
                    or Defined(path, alias.word, OPAQUE)
                ),
                None,
            )
            return found or (Defined(path, name, kind) if kind else None)
        if kind == "method" and meaning.value and self.fields_apart and following is not _CALL:
            kind = None
        if kind:
            return Defined(path, name, kind)
        return Defined(path, name, FIELD) if meaning.value else None

    def exported(self, path: str, name: str, following: Next = Step.CALL) -> Value | None:
        """Give a name at the top of a file, be it defined there or brought in by a star."""
        if (found := self.defined(path, name, following)) or not self.stars(path):
            return found
        return self.world.remember(("star", path, name), lambda: self._starred(path, name), None)

    def _starred(self, path: str, name: str) -> Value | None:
        def sources() -> Iterator[Value | None]:
            for star in reversed(self.stars(path)):
                if star.name != name:
                    evaluate = functools.partial(self.evaluate, path, star)
                    yield self.world.remember(("source", path, star), evaluate, None)

        def defines(source: Value | None) -> bool:
            return isinstance(source, Module) and bool(self.world.entry(source.path, name)[0])

        # The files that an index gathers often import from it, which would lead in a circle.
        for source in itertools.chain(filter(defines, sources()), sources()):
            found = self.starred_member(path, source, name)
            if isinstance(found, Module | Instance) or (
                isinstance(found, Defined) and found.kind != OPAQUE
            ):
                return found
        return None

    def enclosed(self, path: str, owner: str, name: str, following: Next) -> Value | None:
        """Give what a bare name means inside a class: a member, or a name at the top."""
        while owner:
            type_ = self.symbol(path, owner)
            found = self.inherited(type_, name, following) if type_.kind in TYPES else None
            if found and _may_mean(found, name, following):
                return found
            owner = owner.rpartition(".")[0]
        return self.top_name(path, name, following)

    def member(self, path: str, value: Value | None, name: str, following: Next) -> Value | None:
        """Give a member of a value, as the file at `path` sees it."""
        match value:
            case None:
                return None
            case Instance():
                found = self.inherited(value.type, name, following, value.inherited)
                return found or self._underlying_member(path, value, name, following)
            case Defined() if value.kind == "method":
                # A property, which is called without brackets.
                return self.member(path, self._apply(value, Step.CALL), name, following)
            case Defined():
                return self.inherited(value, name, following)
            case Module():
                return self.module_member(value, name, following)
            case Package():
                return self.package_member(value, name, following)
            case Library():
                return Library(name)
            case LibraryInstance():
                return LibraryMember(value, name)
        return None

    def _underlying_member(
        self, path: str, value: Instance, name: str, following: Next
    ) -> Value | None:
        """Look for a member in what an alias stands for, or in a base that holds our values."""
        under = self._underlying(value)
        if isinstance(under, LibraryInstance) and name not in self.item_methods | self.same_methods:
            return None
        return self.member(path, under, name, following)

    def _underlying(self, value: Instance) -> Value | None:
        def find() -> Value | None:
            if aliased := self.meaning(value.type).value:
                found = self.evaluate(value.type.path, aliased)
                if isinstance(found, Instance):
                    return self._underlying(found) if found.type.kind == "type" else found
                return found
            bases = (
                self.evaluate(each.path, base)
                for each in self.lineage(value.type)
                for base in self.meaning(each).bases
            )
            return next((b for b in bases if isinstance(b, LibraryInstance) and b.holds), None)

        found = self.world.remember(("underlying", value.type), find, None)
        if isinstance(found, LibraryInstance) and not found.holds:
            return holding(found, value.holds)
        return found

    def _apply(self, named: Value | None, step: Step) -> Value | None:
        if (value := self.runnable(self.value_of(named))) is None:
            return None
        if step is _ITEM:
            if isinstance(value, Instance):
                value = self._underlying(value) or value
            return value.holds if isinstance(value, Instance | LibraryInstance) else None
        match value:
            case Defined() if value.kind in CALLABLES and step is _CALL:
                if result := self.meaning(value).result:
                    evaluate = functools.partial(self.evaluate, value.path, result)
                    return self.world.remember(("result", value), evaluate, None)
            case Defined():
                return Instance(value, inherited=step is _BASES)
            case Instance() if step is _INSTANCE:
                # A property that is named after its type hides the type.
                return value
            case Library(name) if step is _INSTANCE or self.constructs(name):
                return LibraryInstance(name)
            case Package(name) if step is _INSTANCE:
                return LibraryInstance(name)
            case LibraryMember(owner, name) if name in self.item_methods:
                return owner.holds
            case LibraryMember(owner, name) if name in self.same_methods:
                return owner if owner.holds else None
        return None

    def bases(self, type_: Defined) -> list[Defined]:
        """Give the direct bases that are in the set."""
        found = []
        for path in self.homes(type_, None):
            for expression in self.world.entry(path, type_.name)[1].bases:
                base = (
                    self.evaluate(path, expression) if self.resolves else self.sole(expression.word)
                )
                base = base.type if isinstance(base, Instance) else base
                if isinstance(base, Defined) and base.kind != "method" and base != type_:
                    found.append(base)
        return list(dict.fromkeys(found))

    def lineage(self, type_: Defined) -> Sequence[Defined]:
        """Give a type and its ancestors, in the order in which members are looked for."""

        def merge() -> Sequence[Defined]:
            bases = self.bases(type_)
            if len(bases) < 2:
                return [type_, *(self.lineage(bases[0])[:_MOST_ANCESTORS] if bases else ())]
            ancestors = merged([*(list(self.lineage(base)) for base in bases), bases])
            return [type_, *itertools.islice(ancestors, _MOST_ANCESTORS)]

        return self.world.remember(("lineage", type_), merge, [type_])

    def inherited(
        self, type_: Defined, name: str, following: Next, skip: bool = False
    ) -> Value | None:
        """Give a member that a type defines, unless that is to be skipped, or else an ancestor."""

        def first(types: Sequence[Defined]) -> Value | None:
            return next(filter(None, (self.own_member(e, name, following) for e in types)), None)

        def find() -> Value | None:
            own, *above = self.lineage(type_)
            if not skip and (found := self.own_member(own, name, following)):
                return found
            # Many types have the same ancestors.
            question = (*above, name, following is _CALL)
            return self.world.remember(question, lambda: first(above), None) if above else None

        return self.world.remember((type_, name, following is _CALL, skip), find, None)

    def own_member(self, type_: Defined, name: str, following: Next = Step.CALL) -> Value | None:
        """Give a member that the type itself defines."""
        for path in self.homes(type_, name):
            if found := self.defined(path, f"{type_.name}.{name}", following):
                return found
        return None

    def sole(self, name: str) -> Defined | None:
        """Give the definition of a name, if the whole family of languages has just one."""

        def find() -> Defined | None:
            found = self.world.definitions(self.family, name, 2)
            return self.symbol(*found[0]) if len(found) == 1 else None

        return self.world.remember(("sole", self.family, name), find, None)

    def imported(self, path: str, spec: str) -> Value | None:
        """Give `module`, worked out once for all files to which it means the same."""
        question = ("module", self.family, self.asker(path, spec), spec)
        return self.world.remember(question, lambda: self.module(path, spec), None)

    def first_module(self, bases: Sequence[str]) -> Module | None:
        """Give the module at the first of these paths that has one."""
        for base in bases:
            if path := self.world.file_at(base, self.suffixes):
                return Module(path, base)
        return None

    # What follows is for languages to override.

    def module(self, path: str, spec: str) -> Value | None:
        """Give what an import names: a path beside the file, or else the end of just one path."""
        tail, extension = spec.replace("\\", "/"), posixpath.splitext(path)[1]
        for each in (tail, tail + extension, tail.replace(".", "/") + extension):
            if beside := self.world.file_at(join(posixpath.dirname(path), each), [""]):
                return Module(beside)
            named = self.world.ending(posixpath.basename(each))
            if len(paths := [p for p in named if f"/{p}".endswith(f"/{each}")]) == 1:
                return Module(paths[0])
        return Library()

    def asker(self, path: str, spec: str) -> str:
        """Give the part of a path that the meaning of an import depends on."""
        return path

    def top_name(self, path: str, name: str, following: Next) -> Value | None:
        """Give what a name means at the top of a file."""
        found = self.exported(path, name, following)
        # The methods of a nameless object have bare names too, but no bare name reaches them.
        return (
            found
            if found and found != (path, name, "method")
            else self.unbound(path, name, following)
        )

    def unbound(self, path: str, name: str, following: Next) -> Value | None:
        """Give what a name means that its file neither defines nor imports."""
        return None

    def module_member(self, module: Module, name: str, following: Next) -> Value | None:
        """Give a member of a module."""
        return self.exported(module.path, name, following) if module.path else None

    def package_member(self, package: Package, name: str, following: Next) -> Value | None:
        """Give a member of a package."""
        return None

    def stars(self, path: str) -> Sequence[Expression]:
        """Give what a file imports every name from."""
        return self.world.header(path).stars

    def starred_member(self, path: str, source: Value | None, name: str) -> Value | None:
        """Give the name that a star brings in from its source."""
        return self.member(path, source, name, Step.CALL)

    def homes(self, type_: Defined, member: str | None) -> Iterator[str]:
        """Give the files that may add a member of this name to a type, or else a base."""
        yield type_.path

    def alias_wins(self, name: str, alias: Expression) -> bool:
        """Whether an import or export hides a symbol of the same name."""
        return False

    def runnable(self, value: Value | None) -> Value | None:
        """Give what runs when a value is called."""
        return value

    def constructs(self, name: str) -> bool:
        """Whether calling a library's name gives an instance of it."""
        return False

    @classmethod
    def unit(cls, path: str, package: str) -> str:
        """Name the files among which one name is one symbol, as under conditional compilation."""
        return path


def _may_mean(member: Value, name: str, following: Next) -> bool:
    """Whether a bare name may mean a member: a type is no method, and a method is called."""
    if not isinstance(member, Defined) or member.kind in TYPES:
        return True
    if following is _INSTANCE or member.name.split(".")[-2:] == [name, name]:
        return False
    return member.kind != "method" or not isinstance(following, str)
