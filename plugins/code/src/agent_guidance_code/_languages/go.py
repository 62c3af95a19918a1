"""Go."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from .._parse.syntax import Shape, Syntax
from .._resolve.language import Language
from .._resolve.paths import join
from .._resolve.rules import Next, Rules
from .._resolve.values import Defined, Library, Package, Value
from . import frameworks
from .shared import LITERAL, queries


class GoRules(Rules):
    """A package is a folder, which an import finds through the nearest `go.mod`."""

    resolves = True
    structural = True

    def module(self, path: str, spec: str) -> Value | None:
        """Without any `go.mod`, only the standard library is known not to be ours."""
        modules = self.world.manifests("go.mod")
        for folder, module in sorted(modules, key=lambda each: -len(each[1].package)):
            if module.package and f"{spec}/".startswith(f"{module.package}/"):
                return Package(join(folder, spec[len(module.package) + 1 :]), "")
        return Library() if modules or "." not in spec else None

    def asker(self, path: str, spec: str) -> str:
        """An import means the same everywhere."""
        return ""

    def unbound(self, path: str, name: str, following: Next) -> Value | None:
        """Before a dot it may be a package that is not named after its folder."""
        found = self._declared(posixpath.dirname(path), self.world.header(path).package, name)
        return found or (None if isinstance(following, str) else Library(name))

    def package_member(self, package: Package, name: str, following: Next) -> Value | None:
        """Give a name of the folder."""
        return self._declared(package.name, "", name)

    def _declared(self, folder: str, package: str, name: str) -> Value | None:
        def find() -> Value | None:
            for path in self._files(folder, name):
                own = self.world.header(path).package
                fits = own == package if package else not own.endswith("_test") and own != "main"
                if fits and self.world.entry(path, name)[0]:
                    return self.symbol(path, name)
            return None

        return self.world.remember(("go", folder, package, name), find, None)

    def _files(self, folder: str, name: str) -> Iterator[str]:
        paths = self.world.declarers(self.family, name)
        return (path for path in paths if path.rpartition("/")[0] == folder)

    def homes(self, type_: Defined, member: str | None) -> Iterator[str]:
        """Any file of the package may add a method."""
        yield type_.path
        package = self.world.header(type_.path).package
        for path in self._files(posixpath.dirname(type_.path), member) if member else ():
            if self.world.header(path).package == package:
                yield path

    @classmethod
    def unit(cls, path: str, package: str) -> str:
        """Build tags choose among the files of a package."""
        return f"{posixpath.dirname(path)} {package}"


_SYNTAX = Syntax(
    "tree_sitter_go:language",
    queries("go"),
    {
        "selector_expression": Shape("member", "operand", "field"),
        "call_expression": Shape("call", "function"),
        "type_conversion_expression": Shape("call", "type"),
        "generic_type": Shape("same", "type"),
        "index_expression": Shape("item", "operand"),
        "slice_expression": Shape("same", "operand"),
        "composite_literal": Shape("typed", "type"),
        "type_assertion_expression": Shape("typed", "type"),
        "unary_expression": Shape("same", "operand"),
        "parenthesized_expression": Shape("same"),
        "interpreted_string_literal": LITERAL,
    },
    makers=("new", "make"),
    vague=("any",),
    many_results=True,
    type_rewrites=(
        (r"\(\s*+(?:\w++ +)?+([^,()]++)[,)].*+", r"\1"),
        (r"(?:(?:map)?\[[^\[\]]*+\]|\.\.\.)(.++)", r"slice<\1>"),
    ),
    frameworks=(frameworks.GO_ROUTERS,),
)
LANGUAGES = [Language("go", ("go",), _SYNTAX, GoRules, manifests=("go.mod",))]
