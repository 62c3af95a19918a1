"""C#."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from .._facts import Expression, Root, Step, last_part
from .._parse.syntax import Shape, Syntax
from .._resolve.language import Language
from .._resolve.rules import Next
from .._resolve.values import Defined, Package, Value
from .c import without_conditions
from .shared import LITERAL, ExtensionRules, queries, words

_GLOBAL_USINGS = ("GlobalUsings.cs", "GlobalUsing.cs", "Usings.cs", "Globals.cs")
_WORD = re.compile(r"[A-Z]?[a-z]++\d*+")


class CSharpRules(ExtensionRules):
    """A namespace sees those around it, and a class may be spread over several files."""

    overloads = True
    item_methods = words("Dequeue Find First FirstOrDefault Last Peek Pop Single SingleOrDefault")
    same_methods = words("OrderBy Reverse Skip Take ToArray ToList Where")

    def visible(self, path: str) -> list[str]:
        """Give a file's namespaces, and those around them."""
        spaces = [each.split(".") for each in self.world.header(path).packages]
        around = (".".join(parts[:n]) for parts in spaces for n in range(len(parts), 0, -1))
        return list(dict.fromkeys([*filter(None, around), ""]))

    def package_member(self, package: Package, name: str, following: Next) -> Value | None:
        """A qualified name may start in any visible namespace."""
        spaces = (f"{each}.{package.name}".strip(".") for each in self.visible(package.asker))
        found = next(filter(None, (self.declared(e, name, package.asker) for e in spaces)), None)
        return found or super().package_member(package, name, following)

    def declared(self, package: str, name: str, asker: str) -> Defined | None:
        """Of the parts of a partial class, the one with the constructor stands for the whole."""
        found = super().declared(package, name, asker)
        constructor = self.own_member(found, name, Step.CALL) if found else None
        return self.symbol(constructor.path, name) if isinstance(constructor, Defined) else found

    def stars(self, path: str) -> Sequence[Expression]:
        """A `global using` holds for the folder of its file."""
        return self.world.remember(("usings", path), lambda: self._usings(path), [])

    def _usings(self, path: str) -> list[Expression]:
        stars = list(super().stars(path))
        for name in _GLOBAL_USINGS:
            for other in self.world.ending(name):
                if path.startswith(other.removesuffix(name).removesuffix("Properties/")):
                    spaces = self.world.header(other).settings.get("everywhere", ())
                    stars[:0] = [Expression(Root.MODULE, "", tuple(e.split("."))) for e in spaces]
        return stars

    def homes(self, type_: Defined, member: str | None) -> Iterator[str]:
        """Give the parts of a partial class."""
        yield type_.path
        yield from self.parts(type_)

    def alike(self, own: str, wanted: str) -> bool:
        """By custom their names end alike: a `SqlConnection` is an `IDbConnection`."""
        ends = [_WORD.findall(last_part(each))[-1:] for each in (own, wanted)]
        return bool(ends[0]) and ends[0] == ends[1]


_SYNTAX = Syntax(
    "tree_sitter_c_sharp:language",
    queries("csharp"),
    {
        "member_access_expression": Shape("member", "expression", "name"),
        "conditional_access_expression": Shape("member", "condition", -1),
        "invocation_expression": Shape("call", "function"),
        "generic_name": Shape("same"),
        "element_access_expression": Shape("item", "expression"),
        "object_creation_expression": Shape("typed", "type"),
        "cast_expression": Shape("typed", "type"),
        "as_expression": Shape("typed", "right"),
        "await_expression": Shape("same"),
        "postfix_unary_expression": Shape("same"),
        "parenthesized_expression": Shape("same"),
        "string_literal": LITERAL,
    },
    selves=("this",),
    supers=("base",),
    implicit_self=True,
    packages=True,
    wrappers=("Task", "ValueTask"),
    maps=("Dictionary", "IDictionary", "IReadOnlyDictionary", "ConcurrentDictionary"),
    vague=("var", "dynamic"),
    type_rewrites=((r"(.+)\[\]", r"Array<\1>"),),
    name_last=True,
    repair=without_conditions,
)
LANGUAGES = [Language("csharp", ("cs",), _SYNTAX, CSharpRules)]
