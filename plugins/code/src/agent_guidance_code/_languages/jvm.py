"""Java and Kotlin, which call each other."""

from __future__ import annotations

import re

from .._facts import TYPES, Step
from .._parse.syntax import Shape, Syntax
from .._resolve.language import Language
from .._resolve.rules import Next
from .._resolve.values import Defined, Library, Package, Value
from . import frameworks
from .shared import LITERAL, ExtensionRules, PackageRules, queries, words

_MAPS = ("Map", "HashMap", "LinkedHashMap", "TreeMap", "ConcurrentHashMap", "MutableMap")
_CONSTRUCTOR_BELOW = re.compile(r"(\bclass \w++)\n *+((?:[a-z]++ ){0,3}constructor\()")
_KOTLIN_TYPE = re.compile(r"\b(?:class|object|interface)\b")


class JavaRules(PackageRules):
    """Packages are in small letters, so any other name that no file declares is a library's."""

    overloads = True
    item_methods = words("get getFirst getLast next orElse orElseThrow peek poll pop remove")
    same_methods = words("filter findFirst iterator sorted stream subList values")

    def package_member(self, package: Package, name: str, following: Next) -> Value | None:
        """Give a class of the package, or the package below."""
        found = super().package_member(package, name, following)
        return Library(name) if isinstance(found, Package) and name[:1].isupper() else found

    def top_name(self, path: str, name: str, following: Next) -> Value | None:
        """Where a class is made with `new`, a call of its name is that of an inherited method."""
        found = super().top_name(path, name, following)
        is_type = isinstance(found, Defined) and found.kind in TYPES
        return None if is_type and following is Step.CALL and not self.constructs(name) else found


class KotlinRules(JavaRules, ExtensionRules):
    """The same, with extension functions, and constructors that are called like functions."""

    item_methods = words("find first firstOrNull get getValue last lastOrNull single")
    same_methods = words("asSequence filter reversed sortedBy toList")

    def constructs(self, name: str) -> bool:
        """Classes have capitals."""
        return name[:1].isupper()


def repair_kotlin(text: str) -> str:
    """Lay out two things as the grammar needs them, on the same lines.

    These are a class that is written on one line, and a primary constructor below its class's name.
    """
    lines = _CONSTRUCTOR_BELOW.sub(r"\1 \2\n", text).split("\n")
    for place, line in enumerate(lines):
        if line.endswith(" }") and "fun " in line and _KOTLIN_TYPE.search(line.partition("{")[0]):
            lines[place] = f"{line[:-2].removesuffix(';')}; }}"
    return "\n".join(lines)


_JAVA = Syntax(
    "tree_sitter_java:language",
    queries("java"),
    {
        "field_access": Shape("member", "object", "field"),
        "method_invocation": Shape("method", "object", "name"),
        "method_reference": Shape("member", 0, 1),
        "object_creation_expression": Shape("typed", "type"),
        "cast_expression": Shape("typed", "type"),
        "array_access": Shape("item", "array"),
        "parenthesized_expression": Shape("same"),
        "string_literal": LITERAL,
    },
    selves=("this",),
    supers=("super",),
    implicit_self=True,
    packages=True,
    maps=_MAPS,
    vague=("var",),
    type_rewrites=((r"(.+)\[\]", r"Array<\1>"), (r"extends\s(.++)", r"\1")),
    name_last=True,
    frameworks=(frameworks.SPRING,),
)
_KOTLIN = _JAVA._replace(
    grammar="tree_sitter_kotlin:language",
    queries=queries("kotlin"),
    shapes={
        "navigation_expression": Shape("member", 0, -1),
        "callable_reference": Shape("same", -1),
        "call_expression": Shape("call"),
        "index_expression": Shape("item"),
        "as_expression": Shape("typed", "right"),
        "unary_expression": Shape("same", "argument"),
        "parenthesized_expression": Shape("same"),
        "string_literal": LITERAL,
    },
    vague=("Any",),
    type_rewrites=(),
    name_last=False,
    repair=repair_kotlin,
    frameworks=(frameworks.SPRING_IN_KOTLIN,),
)
LANGUAGES = [
    Language("java", ("java",), _JAVA, JavaRules),
    Language("kotlin", ("kt", "kts"), _KOTLIN, KotlinRules, "java"),
]
