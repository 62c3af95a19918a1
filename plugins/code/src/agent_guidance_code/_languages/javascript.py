"""JavaScript and TypeScript."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from .._facts import DEFAULT, Expression, Root, Step
from .._parse.syntax import Shape, Syntax
from .._resolve.language import Language
from .._resolve.paths import ancestors, join, nearest
from .._resolve.rules import Next, Rules
from .._resolve.values import Library, Module, Value
from .._resolve.world import Outline
from . import frameworks
from .shared import LITERAL, queries, words

_ENDS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts", ".vue")
_EXTENSION = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?\Z")
_BUILT = re.compile(r"\A(?:\./)?(?:dist|lib|build|out)(?:/(?:esm|cjs|es|types))?/")
_VARIANCE = re.compile(r"out (?:(?<=<out )|(?<=[, ] out ))(?=[A-Z]\w*+(?:[,>]| = | extends ))")
_GENERIC_SIGNATURE = re.compile(r"\A<(?:\Z|(?:const )?[A-Z]\w*+(?: extends |, | = |>\())")
_SETTINGS = ("tsconfig.json", "jsconfig.json", "package.json", "deno.json")
_GLOBALS = words(
    "Array Boolean Buffer Date Error Headers Intl JSON Map Math Number Object Promise Proxy Reflect"
    " RegExp Request Response Set String Symbol URL URLSearchParams WeakMap WeakSet console"
    " document fetch localStorage navigator process Iterable ReadonlyArray ReadonlyMap Record"
    " ReadonlySet boolean number string"
)
_NODE_MODULES = words(
    "assert buffer child_process crypto events fs http https net os path process readline stream"
    " url util zlib"
)


class ScriptRules(Rules):
    """An import is a relative path, fits a pattern of some manifest, or names a package."""

    resolves = True
    suffixes = (*_ENDS, *(f"/index{end}" for end in _ENDS), "")
    item_methods = words("at find findLast get pop shift")
    same_methods = words("concat filter reverse slice sort splice toSorted values")

    def asker(self, path: str, spec: str) -> str:
        """The folder decides."""
        return posixpath.dirname(path) + "/"

    def module(self, path: str, spec: str) -> Value | None:
        """It is a library's only if a manifest depends on it. Any other may be an alias of ours."""
        stem, above = _stem(spec), ancestors(path)
        if spec.startswith("."):
            return self._code([join(above[0], stem)])
        settings = list(self._settings(above))
        bases = [
            join(folder, target)
            for folder, outline in settings
            for target in _targets(outline.settings.get("paths", {}), spec)
        ]
        if found := self._code([*bases, *self._in_workspace(path, spec)]):
            return found
        package = "/".join(spec.split("/")[: 2 if spec.startswith("@") else 1])
        ours = any(each.package == package for _, each in self.world.manifests("package.json"))
        used = any(package in each.settings.get("dependencies", ()) for _, each in settings)
        if (used and not ours) or ":" in package or package in _NODE_MODULES:
            return Library()
        # By custom, `@/a`, `~/a`, `$lib/a` and `@lib/a` start from a folder such as `src`.
        tail = stem.lstrip("@~$#").lstrip("/")
        folders = [join(at, inner, tail) for at in above for inner in ("src", "", "app")]
        return self._code(folders) if tail != stem or stem.startswith("src/") else None

    def _code(self, bases: Sequence[str]) -> Module | None:
        found = self.first_module(bases)
        return found if found and self.world.languages.of(found.path) else None

    def _settings(self, folders: list[str]) -> Iterator[tuple[str, Outline]]:
        """Give the manifests of some folders, each followed by those that it builds on."""
        pending = [join(at, name) for at in folders for name in _SETTINGS]
        seen = set()
        while pending:
            if (path := pending.pop(0)) not in seen and (found := self.world.manifest(path)):
                seen.add(path)
                yield (folder := posixpath.dirname(path)), found
                pending[:0] = [join(folder, other) for other in found.settings.get("extends", ())]

    def _in_workspace(self, path: str, spec: str) -> Iterator[str]:
        packages = dict(self.world.manifests("package.json", "deno.json"))
        named = [at for at, each in packages.items() if f"{spec}/".startswith(f"{each.package}/")]
        for folder in nearest(path, (at for at in named if packages[at].package)):
            rest = spec[len(packages[folder].package) :]
            exported = list(_targets(packages[folder].settings.get("exports", {}), f".{rest}"))
            # What a package exports is usually built from its sources.
            yield from (join(folder, _BUILT.sub("src/", target)) for target in exported)
            yield from (join(folder, inner, _stem(rest[1:])) for inner in ("src", "", "lib"))
            yield from (join(folder, target) for target in exported)

    def unbound(self, path: str, name: str, following: Next) -> Value | None:
        """Any script may define a global name, and some frameworks import names by themselves."""
        return Library(name) if name in _GLOBALS else None

    def module_member(self, module: Module, name: str, following: Next) -> Value | None:
        """A CommonJS module is its own default export, and has the members of that."""
        found = self.exported(module.path, name, following)
        if found or name == DEFAULT:
            return found or module
        main = self.value_of(self.defined(module.path, DEFAULT))
        return None if isinstance(main, Module) else self.member(module.path, main, name, following)

    def starred_member(self, path: str, source: Value | None, name: str) -> Value | None:
        """A star passes on all but the default export."""
        if isinstance(source, Module) and name != DEFAULT:
            return self.exported(source.path, name, Step.CALL)
        return None

    def alias_wins(self, name: str, alias: Expression) -> bool:
        """A symbol with the name of an import stands inside some nameless function."""
        return alias.root is Root.MODULE

    def runnable(self, value: Value | None) -> Value | None:
        """Calling a module calls its default export."""
        return self.defined(value.path, DEFAULT) if isinstance(value, Module) else value

    @classmethod
    def unit(cls, path: str, package: str) -> str:
        """`a.d.ts` describes `a.js`, and `a.ios.js` stands in for it."""
        folder, _, name = path.rpartition("/")
        stem, *marks, _ = name.split(".")
        variant = marks and marks[-1] in ("d", "ios", "android", "native", "web", "browser")
        return "/".join([folder, stem, *(marks[:-1] if variant else marks)])


def _stem(spec: str) -> str:
    return _EXTENSION.sub("", spec.partition("?")[0])


def _targets(patterns: Mapping[str, Sequence[str]], spec: str) -> Iterator[str]:
    """Give what the patterns that fit an import stand for, those of the longest first."""
    for pattern in sorted(patterns, key=len, reverse=True):
        start, star, end = pattern.partition("*")
        if spec == pattern or (star and spec.startswith(start) and spec.endswith(end)):
            part = spec[len(start) :].removesuffix(end)
            yield from (_stem(target.replace("*", part)) for target in patterns[pattern])


def repair_typescript(text: str) -> str:
    """Write three things in a way that the grammar knows.

    These are `export type *`, a type parameter marked `out`, and a generic call signature after one
    that has no semicolon.
    """
    lines, before = _VARIANCE.sub("", text.replace("export type *", "export *")).split("\n"), ";"
    for place, line in enumerate(lines):
        code = line.strip()
        if _GENERIC_SIGNATURE.match(code) and before[-1] not in ";,({=:?|&" and before[-2:] != "=>":
            lines[place] = f";{line}"
        if code and not code.startswith(("//", "/*", "*")):
            before = code
    return "\n".join(lines)


SCRIPT = Syntax(
    "tree_sitter_javascript:language",
    queries("ecmascript", "javascript", "jsx"),
    {
        "member_expression": Shape("member", "object", "property"),
        "call_expression": Shape("call", "function"),
        "subscript_expression": Shape("item", "object"),
        "new_expression": Shape("typed", "constructor"),
        "as_expression": Shape("typed", 1),
        "satisfies_expression": Shape("same"),
        "await_expression": Shape("same"),
        "non_null_expression": Shape("same"),
        "parenthesized_expression": Shape("same"),
        **dict.fromkeys(("string", "template_string", "array", "regex"), LITERAL),
    },
    selves=("this",),
    supers=("super",),
    open_objects=True,
    importers=("require", "import"),
    wrappers=("Promise", "Readonly", "Partial", "Required", "NonNullable", "Omit", "Pick"),
    maps=("Map", "WeakMap", "ReadonlyMap", "Record"),
    vague=("any", "unknown", "object", "const", "ReturnType", "InstanceType", "Awaited"),
    type_rewrites=((r"(.+)\[\]", r"Array<\1>"),),
    frameworks=(frameworks.EXPRESS_AND_HONO, frameworks.NEXT_APP, frameworks.NEXT_PAGES),
)
TYPESCRIPT = SCRIPT._replace(
    grammar="tree_sitter_typescript:language_typescript",
    queries=queries("ecmascript", "typescript"),
    repair=repair_typescript,
)
TSX = TYPESCRIPT._replace(
    grammar="tree_sitter_typescript:language_tsx",
    queries=queries("ecmascript", "typescript", "jsx"),
)
_MANIFESTS = (*_SETTINGS, "tsconfig.*.json")
LANGUAGES = [
    Language("javascript", ("js", "jsx", "mjs", "cjs"), SCRIPT, ScriptRules, manifests=_MANIFESTS),
    Language("typescript", ("ts", "mts", "cts"), TYPESCRIPT, ScriptRules, "javascript"),
    Language("tsx", ("tsx",), TSX, ScriptRules, "javascript"),
]
