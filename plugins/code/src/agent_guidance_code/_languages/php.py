"""PHP."""

from __future__ import annotations

from .._facts import Step
from .._parse.syntax import Shape, Syntax
from .._resolve.language import Language
from .._resolve.rules import Next
from .._resolve.values import Package, Value
from .shared import LITERAL, PackageRules, queries


class PhpRules(PackageRules):
    """A name is looked for in its file's namespace, and then in the global one."""

    def module(self, path: str, spec: str) -> Value | None:
        """`use` names something in a namespace, and `require` a file."""
        return super(PackageRules, self).module(path, spec) if spec else Package("", path)

    def visible(self, path: str) -> list[str]:
        """Give a file's namespaces and the global one."""
        return [*self.world.header(path).packages, ""]

    def unbound(self, path: str, name: str, following: Next) -> Value | None:
        """A variable may come from an including file. A qualified name starts in the namespace."""
        if name.startswith("$") or following is Step.CALL:
            return None
        package, *others = self.world.header(path).packages
        return None if others else Package(f"{package}.{name}".lstrip("."), path)


_SYNTAX = Syntax(
    "tree_sitter_php:language_php",
    queries("php"),
    {
        "member_access_expression": Shape("member", "object", "name"),
        "nullsafe_member_access_expression": Shape("member", "object", "name"),
        "class_constant_access_expression": Shape("member", 0, 1),
        "member_call_expression": Shape("method", "object", "name"),
        "nullsafe_member_call_expression": Shape("method", "object", "name"),
        "scoped_call_expression": Shape("method", "scope", "name"),
        "function_call_expression": Shape("call", "function"),
        "object_creation_expression": Shape("typed"),
        "qualified_name": Shape("path"),
        "parenthesized_expression": Shape("same"),
        "clone_expression": Shape("same"),
        "string": LITERAL,
    },
    selves=("$this",),
    own_types=("self", "static"),
    supers=("parent",),
    packages=True,
    vague=("mixed", "object", "array", "iterable", "callable"),
    name_last=True,
)
LANGUAGES = [Language("php", ("php",), _SYNTAX, PhpRules)]
