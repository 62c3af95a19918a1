"""What is known of one file: by parsing it alone (`Facts`), and by resolving it (`Links`).

These are named tuples, not attrs classes, because a large project has them by the hundred
thousand.
"""

from __future__ import annotations

import collections
import enum
import functools
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ._packing import packer, unpacker
from ._signatures import Arguments, Parameter

FORMAT = 4
"""Rises whenever the same content would give other facts or links. See `Code.facts_version`."""

TYPES = frozenset({"class", "interface", "type"})
CALLABLES = frozenset({"function", "method"})
DEFAULT = "default"
"""The name of what a JavaScript module exports as itself, such as a Vue file's component."""

Role = Literal["call", "value", "import", "route", "text"]
"""How a name is used. `value` is any use without a call: passed, read, or named as a type."""
Certainty = Literal["resolved", "possible", "other"]
"""`possible` is a match by name alone. `other` is known to be no symbol of the project."""


def last_part(name: str) -> str:
    """Give `method` of `Class.method`."""
    return name.rpartition(".")[2]


class Symbol(NamedTuple):
    """A definition. Lines count from 1, and ranges include both ends.

    Attributes:
        name: Qualified within its file, such as `Outer.Inner.method`. Overloads share a name.
            The owner may be defined in another file, as with Go's methods.
        kind: `class`, `interface`, `type`, `module`, `function`, `method` or `constant`.
        line: Where its name stands.
        first_line: Where it starts, with its decorators and the comment above it.
        head_line: The last line of its signature.
        signature: On one line, shortened if very long.
        doc: The first paragraph of its docstring or comment.
        parameters: None if it is no function, or its language has calls by name only.
    """

    name: str
    kind: str
    line: int
    end_line: int
    first_line: int
    head_line: int
    signature: str
    doc: str
    parameters: tuple[Parameter, ...] | None = None


class Root(enum.IntEnum):
    """Where an expression starts."""

    NAME = 0
    """A name at the top of the file, or of its package."""
    MODULE = 1
    """An imported module."""
    SYMBOL = 2
    """A symbol of this file, by its qualified name."""
    ENCLOSED = 3
    """Inside the class of that name. The first step is a member of it, or else a `NAME`."""
    LITERAL = 4
    """A value of a built-in type, such as a string."""
    UNKNOWN = 5


class Step(enum.IntEnum):
    """A step of an expression other than taking a member."""

    CALL = 0
    """The result of calling it."""
    INSTANCE = 1
    """An instance of this type."""
    BASES = 2
    """What `super` means in this class."""
    ITEM = 3
    """What this collection, optional value or result holds."""


class Expression(NamedTuple):
    """A value as far as one file can tell, in a form that is the same for every language.

    In the class `Repo`, `self.open().read` is
    `Expression(Root.SYMBOL, "Repo", (Step.INSTANCE, "open", Step.CALL, "read"))`.

    Attributes:
        steps: A string takes a member. An `Expression` says what the instance before it holds, as
            `Row` does in `list[Row]`.
    """

    root: Root
    name: str = ""
    steps: tuple[str | Step | Expression, ...] = ()

    def then(self, *steps: str | Step | Expression) -> Expression:
        """Give this with more steps."""
        return new_expression((self[0], self[1], self[2] + steps))

    @property
    def word(self) -> str:
        """The last name in it."""
        for step in self.steps[::-1]:
            if isinstance(step, str):
                return step
        return "" if self.root == Root.MODULE else last_part(self.name)


UNKNOWN = Expression(Root.UNKNOWN)
new_expression: Callable[[tuple[Any, ...]], Expression] = functools.partial(
    tuple.__new__, Expression
)
"""Makes one from a tuple of its fields, in half the time."""


class Meaning(NamedTuple):
    """What a file says of one of its qualified names, beyond that it is a symbol.

    Attributes:
        alias: It is another name for this, as an import or an export is.
        value: It is a variable or field with this value, or a type with this underlying one.
        result: It is a function that returns this.
        bases: It is a type with these direct bases.
        extends: It is an extension method of these types.
    """

    alias: Expression | None = None
    value: Expression | None = None
    result: Expression | None = None
    bases: tuple[Expression, ...] = ()
    extends: tuple[Expression, ...] = ()


class Reference(NamedTuple):
    """All the places where a file uses one expression in one way.

    Attributes:
        expression: Its last name is what is used. The steps after that tell a call from a type.
        sites: The enclosing symbol's name (empty at the top of the file) and the line of each.
    """

    expression: Expression
    role: Role
    arguments: Arguments | None
    sites: Sequence[tuple[str, int]]


class RouteFact(NamedTuple):
    """A route as its file declares it. With no `method`, it mounts other routes below `url`.

    Attributes:
        handlers: What may be its handler, likeliest first. None of them, if that is in place.
    """

    method: str
    url: str
    line: int
    handlers: Sequence[Expression]


class Facts(NamedTuple):
    """One parsed file. The fields after `references` are for the resolver alone.

    Attributes:
        symbols: In the order of the source. Secrets in their text are redacted.
        doc: The first paragraph of the file's own docstring or comment.
        problem: Why the facts are partial or empty, such as `syntax error at line 3`.
        package: The package or namespace that it declares. Of several, the first; the others
            are in `settings`.
        imports: The first line, last line and expression of each.
        references: Its calls, with their arguments, and its other uses of names.
        stars: What it imports every name from.
        local_names: Its variables, parameters and fields, joined by spaces.
        settings: What a manifest says, or which imports a file makes for its whole folder.
    """

    language: str
    symbols: Sequence[Symbol] = ()
    doc: str = ""
    problem: str = ""
    package: str = ""
    imports: Sequence[tuple[int, int, Expression]] = ()
    references: Sequence[Reference] = ()
    stars: Sequence[Expression] = ()
    names: Mapping[str, Meaning] = {}
    routes: Sequence[RouteFact] = ()
    local_names: str = ""
    settings: Mapping[str, Any] = {}

    def dump(self) -> bytes:
        """Give compact bytes, the same for the same content."""
        parts = self._replace(references=()), list(self.references)
        return b"".join(zlib.compress(packer()(part), 1) for part in parts)

    @classmethod
    def load(cls, dumped: bytes) -> Facts:
        """Undo `dump`."""
        stream = zlib.decompressobj()
        stored = unpacker(cls)(stream.decompress(dumped))
        return stored._replace(references=_StoredReferences(stream.unused_data))


class _StoredReferences(collections.UserList[Reference]):
    """Is decoded when first read. It is most of a file's facts, and only linking needs it."""

    def __init__(self, dumped: bytes) -> None:
        self._dumped = dumped

    @functools.cached_property
    def data(self) -> list[Reference]:  # type: ignore[override]
        return unpacker(list[Reference])(zlib.decompress(self._dumped))

    def __iter__(self) -> Iterator[Reference]:
        return iter(self.data)

    def __getitem__(self, place: Any) -> Any:
        return self.data[place]


class Use(NamedTuple):
    """What one `Reference` leads to.

    Attributes:
        path: The target's file. A `possible` use has one only if its language has calls by name,
            and just one definition has that name. An `other` use has one if it is of a field.
        target: A qualified name in that file, or else the name that was used.
        sites: Those of the reference.
    """

    path: str
    target: str
    certainty: Certainty
    role: Role
    arguments: Arguments | None
    sites: Sequence[tuple[str, int]]


class Call(NamedTuple):
    """The calls of one target from one symbol.

    Attributes:
        caller: A symbol's name; empty for code at the top of the file.
        path: The target's file; empty when unknown.
        target: A symbol's name in that file, or just the name that was called.
        certain: Resolved on evidence. If not and there is a `path`, the language has calls by
            name only, and this is the only definition of that name.
    """

    caller: str
    lines: Sequence[int]
    path: str
    target: str
    certain: bool


class Link(NamedTuple):
    """From a symbol of the resolved file to the symbol `target` in the file `path`."""

    source: str
    path: str
    target: str


class Route(NamedTuple):
    """A route and its handler, the symbol `target` in the file `path`.

    Attributes:
        method: In capitals, or `ANY`. If empty, the routes of the file `path` lie below `url`.
        path: Empty if the handler is written in place, or could not be resolved.
    """

    method: str
    url: str
    line: int
    path: str
    target: str


class Links(NamedTuple):
    """What a file refers to within a set of files, in a fixed order.

    Attributes:
        imports: Paths. Where whole packages are visible, the files that it uses from them.
        inherits: From a class to each direct base.
        overrides: From a method to the nearest ones that it replaces or implements.
        other_bases: From a class to each base outside the set, which has no `path`, and from a
            method to a field that it replaces.
        depends: 32-bit keys of all that was looked up; see `changed_keys`.
    """

    imports: Sequence[str] = ()
    uses: Sequence[Use] = ()
    inherits: Sequence[Link] = ()
    overrides: Sequence[Link] = ()
    other_bases: Sequence[Link] = ()
    routes: Sequence[Route] = ()
    depends: frozenset[int] = frozenset()

    @property
    def calls(self) -> list[Call]:
        """The calls among `uses`. Those known to leave the set, like `json.loads`, are left out."""
        lines: dict[tuple[str, str, str, bool], set[int]] = {}
        for use in self.uses:
            if use.role == "call" and use.certainty != "other":
                for caller, line in use.sites:
                    key = caller, use.path, use.target, use.certainty == "resolved"
                    lines.setdefault(key, set()).add(line)
        return [Call(key[0], sorted(lines[key]), *key[1:]) for key in sorted(lines)]
