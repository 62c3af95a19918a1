"""How a language describes its syntax. `docs/uses.md` lists the captures of its query."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
Child = str | int
"""A child of a node: the name of its field, or its place among the named children."""


class Shape(NamedTuple):
    """How to read one type of node that stands for a value.

    Attributes:
        form: What the node does with its child `of`.
            `same`: nothing, as with brackets or `await`.
            `member`: takes the member `name`; with no such child, `name` is a bare name.
            `method`: the same, and calls it.
            `call`: calls it.
            `item`: takes what it holds, as with an index.
            `typed`: gives an instance of that type, as with `new` or a cast.
            `path`: has no child; its text is a qualified name.
            `literal`: has no child; it is a value of a built-in type.
    """

    form: Literal["same", "member", "method", "call", "item", "typed", "path", "literal"]
    of: Child = 0
    name: Child = -1


class Framework(NamedTuple):
    """A web framework.

    Attributes:
        markers: Regular expressions. The query runs only on files that match one of them.
        query: The file of a query with the captures that `routes` describes.
        files: If a file's path is its route, a regular expression with the group `url`. Functions
            named after HTTP methods handle it, or else the default export does.
        handler_name: Turns a string that names a handler into its qualified name.
    """

    name: str
    markers: tuple[str, ...] = ()
    query: Path | None = None
    files: str = ""
    handler_name: Callable[[str], str] | None = None


class Syntax(NamedTuple):
    """All that parsing needs. It is pickled, so its functions must be at the top of a module.

    Attributes:
        grammar: `module:function` of a tree-sitter wheel.
        queries: The files that make up its query.
        shapes: By type of node. Without them, only the last name of a call is known.
        selves: Words for the object of the enclosing method.
        own_types: Words for its class.
        supers: Words for its bases.
        implicit_self: A bare name may be a member of an enclosing class.
        class_bodies_run: Code right inside a class sees the names that are bound there.
        open_objects: Assigning a function to a member of any object gives that object a method.
        outer_module: The word for the file, inside a module that is written in it.
        importers: Functions that give the module which their first argument names.
        makers: Functions that give an instance of their first argument.
        packages: An import is a qualified name, and not a path.
        wrappers: Generic types that stand for their first argument.
        maps: Generic types that hold their last argument. Any other holds its first.
        vague: Types that say nothing of a value.
        type_rewrites: Regular expressions, with replacements, that turn the language's own ways
            to write a type into `Name<Argument>`.
        name_last: A parameter's name follows its type.
        many_results: The results of one call may be all the arguments of another.
        repair: Rewrites text that the grammar cannot read, such as macros, and keeps its lines.
            The original is used if only that parses.
        embedded: Gives the lines of code inside a file of another format, each with its number.
    """

    grammar: str
    queries: tuple[Path, ...]
    shapes: Mapping[str, Shape] = {}
    selves: tuple[str, ...] = ()
    own_types: tuple[str, ...] = ()
    supers: tuple[str, ...] = ()
    implicit_self: bool = False
    class_bodies_run: bool = False
    open_objects: bool = False
    outer_module: str = ""
    importers: tuple[str, ...] = ()
    makers: tuple[str, ...] = ()
    packages: bool = False
    wrappers: tuple[str, ...] = ()
    maps: tuple[str, ...] = ()
    vague: tuple[str, ...] = ()
    type_rewrites: tuple[tuple[str, str], ...] = ()
    name_last: bool = False
    many_results: bool = False
    repair: Callable[[str], str] | None = None
    embedded: Callable[[str], Iterable[tuple[int, str]]] | None = None
    frameworks: tuple[Framework, ...] = ()


def join_url(*parts: str) -> str:
    """Join the parts of a route's path, with one slash before each."""
    return "/" + "/".join(filter(None, (part.strip("/^$") for part in parts)))


class UnreadableError(ValueError):
    """A file cannot be parsed. The message says why, and becomes its `problem`."""
