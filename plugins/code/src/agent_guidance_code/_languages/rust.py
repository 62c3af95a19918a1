"""Rust."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from .._facts import CALLABLES, Step, last_part
from .._parse.syntax import Shape, Syntax
from .._resolve.language import Language
from .._resolve.paths import ancestors, join, nearest
from .._resolve.rules import Next, Rules
from .._resolve.values import (
    OPAQUE,
    Defined,
    Library,
    LibraryInstance,
    LibraryMember,
    Module,
    Value,
)
from .shared import LITERAL, queries, words

_CONTAINERS = ("Option", "Result", "Vec", "slice", "HashMap", "BTreeMap", "VecDeque")
_ROOT_FOLDERS = ("tests", "examples", "benches", "bin")
_ITEM = r"(?:if\s++#\[|#\[|//|(?:pub|fn|use|mod|impl|struct|enum|const|type|trait|unsafe|async)\b)"
_TOKEN = re.compile(
    r"""//.*+|/\*(?s:.*?)(?:\*/|\Z)|(?<!\w)b?r(#{0,9}+)"(?s:.*?)(?:"\1|\Z)"""
    r"""|"(?:[^"\\]|\\(?s:.))*+"?|'\\?.'"""
    r"|\b(?P<plain>(?:debug_)?assert(?:_eq|_ne)?|e?print(?:ln)?|write(?:ln)?|format|panic|dbg)!(?=\()"
    r"|\b(?P<list>vec!)(?=\[)"
    rf"|^[ \t]*+(?P<items>[\w:]++)!\s*+\{{(?=\s*+{_ITEM})"
    r"|\b(?P<branch>(?:else\s++)?if\s*+#\[[^\[\]{}]*+\]\s*+\{|else\s*+\{)"
    r"|\b(?P<rules>macro_rules!)|(?P<brace>[{}])",
    re.M,
)


def repair(text: str) -> str:
    """Expose what macros hide from the grammar: the arguments of common ones, and items.

    `cfg_if! { if #[cfg(unix)] { … } }` becomes nested `extern { … }` blocks, which hold any items
    and make no scope.
    """
    opened: list[str] = []

    def rewrite(found: re.Match[str]) -> str:
        kind, breaks = found.lastgroup, "\n" * found[0].count("\n")
        inside = opened[-1] if opened else ""
        if found[0] == "}":
            del opened[-1:]
        elif kind == "rules" or inside == "rules":
            if kind == "rules":
                opened.append("header")
            elif kind in ("items", "branch", "brace"):
                opened.append("rules")
        elif kind == "items" and "quote" not in found["items"] and "bitflags" not in found["items"]:
            opened.append("items")
            return f"{found['items']}!(); extern {{{breaks}"
        elif kind == "branch" and inside == "items":
            opened.append("block")
            return f"extern {{{breaks}"
        elif inside == "header":
            opened[-1] = "rules"
        elif kind in ("items", "branch", "brace"):
            opened.append("block")
        elif kind in ("plain", "list"):
            return f"{found[0]}()" if kind == "plain" else ""
        return found[0]

    return _TOKEN.sub(rewrite, text) if "!" in text else text


class RustRules(Rules):
    """A path starts at `self`, `super`, `crate`, a module below this one, or a crate."""

    resolves = True
    fields_apart = True
    suffixes = (".rs", "/mod.rs", "/lib.rs", "/main.rs")
    item_methods = words("unwrap expect unwrap_or unwrap_or_else unwrap_or_default remove")
    same_methods = words(
        "as_mut as_ref as_slice by_ref clone cloned context copied drain filter find first get"
        " get_mut into_iter iter iter_mut last last_mut lock map_err next ok ok_or ok_or_else peek"
        " peekable pop read rev skip take values with_context write"
    )

    def module(self, path: str, spec: str) -> Value | None:
        """An import may also start at a name that the file has, such as an enum's."""
        root, own = self._crate(path), self._folder(path)
        if spec in ("self", "crate"):
            return Module(path, own) if spec == "self" or not root else root
        if spec == "super":
            above = posixpath.dirname(own)
            return root if root and root.folder == above else self.first_module([above])
        # The files of `tests/` are crates of their own, and no modules of each other.
        if posixpath.basename(own) in _ROOT_FOLDERS and (library := self._library(path, spec)):
            return library
        if below := self.first_module([join(own, spec)]):
            return below
        kind, meaning = self.world.entry(path, spec)
        if kind not in (None, *CALLABLES) or (meaning.alias and meaning.alias.name != spec):
            return self.defined(path, spec, None)
        if library := self._library(path, spec):
            return library
        # In the edition of 2015, imports start from the crate.
        return (root and self.first_module([join(root.folder, spec)])) or Library(spec)

    def _library(self, path: str, spec: str) -> Module | None:
        """Give the crate of the workspace that has this name."""
        crates = {
            at: each for at, each in self.world.manifests("Cargo.toml") if each.package == spec
        }
        for at in nearest(path, crates):
            roots = [join(at, each).removesuffix(".rs") for each in crates[at].settings["roots"]]
            if found := self.first_module([join(at, "src"), *roots]):
                return Module(found.path, posixpath.dirname(found.path))
        return None

    def _folder(self, path: str) -> str:
        """Give the folder of a file's submodules."""
        folder, name = posixpath.split(path)
        is_root = name in ("lib.rs", "main.rs", "mod.rs", "build.rs")
        is_root = is_root or posixpath.basename(folder) in _ROOT_FOLDERS
        return folder if is_root else path.removesuffix(".rs")

    def _crate(self, path: str) -> Module | None:
        for folder in ancestors(path):
            if posixpath.basename(path) in ("lib.rs", "main.rs"):
                return Module(path, folder)
            if root := self.world.file_at(folder, self.suffixes[2:]):
                return Module(root, folder)
        return None

    def top_name(self, path: str, name: str, following: Next) -> Value | None:
        """Before `::`, a module comes before a function of its name."""
        found = super().top_name(path, name, following)
        if isinstance(following, str) and isinstance(found, Defined) and found.kind == "function":
            return self.unbound(path, name, following)
        return found

    def unbound(self, path: str, name: str, following: Next) -> Value | None:
        """Only a path or a type is known to be a library's; macros are visible without imports."""
        if name.endswith("!"):
            paths = self.world.declarers(self.family, name[:-1])
            macros = [*filter(None, (self.defined(each, name) for each in paths))]
            return macros[0] if len(macros) == 1 else None if macros else Library(name)
        if not isinstance(following, str):
            return Library(name) if following is Step.INSTANCE else None
        found = self.imported(path, name)
        unsure = isinstance(found, Library) and name.islower() and name not in ("std", "core")
        return None if unsure else found

    def module_member(self, module: Module, name: str, following: Next) -> Value | None:
        """A function and a module may share a name."""
        if name == "super":
            return self.imported(module.path, name)
        found = self.exported(module.path, name, following)
        if found and following is Step.CALL:
            return found
        weak = not found or (isinstance(found, Defined) and found.kind in (*CALLABLES, OPAQUE))
        below = self.first_module([join(module.folder, name)]) if weak else None
        return found if found and following is None and not below else below or found

    def member(self, path: str, value: Value | None, name: str, following: Next) -> Value | None:
        """A trait of ours can give methods to any type, and a library's type may be a pointer."""
        if value is None and name in ("Result", "Option"):
            return Library(name)
        found = super().member(path, value, name, following)
        if isinstance(found, Library | LibraryMember) and following is Step.CALL:
            if name in self.item_methods | self.same_methods and getattr(value, "holds", None):
                return found
            pointer = isinstance(value, LibraryInstance) and value.name not in _CONTAINERS
            held = getattr(value, "holds", None) if pointer else None
            if self._in_trait(name) or isinstance(
                super().member(path, held, name, following), Defined
            ):
                return None
        return found

    def _in_trait(self, name: str) -> bool:
        def find() -> bool:
            methods = self.world.definitions(self.family, name, 50)
            owners = (self.world.entry(path, each.rpartition(".")[0]) for path, each in methods)
            return any(kind == "interface" for kind, _ in owners)

        return self.world.remember(("trait", name), find, False)

    def homes(self, type_: Defined, member: str | None) -> Iterator[str]:
        """An `impl` may stand in any file that sees the type."""
        yield type_.path
        own = last_part(type_.name)
        for path in self.world.declarers(self.family, member) if member else ():
            adds = path != type_.path and self.world.entry(path, f"{type_.name}.{member}")[0]
            if adds and self.top_name(path, own, Step.INSTANCE) == type_:
                yield path

    @classmethod
    def unit(cls, path: str, package: str) -> str:
        """`#[cfg]` often chooses among files of one folder, such as `unix.rs` and `wasm.rs`."""
        folder, name = posixpath.split(path)
        platform = any(word in name for word in ("unix", "windows", "linux", "macos", "wasm"))
        return folder if platform else path


_SYNTAX = Syntax(
    "tree_sitter_rust:language",
    queries("rust"),
    {
        "field_expression": Shape("member", "value", "field"),
        "scoped_identifier": Shape("member", "path", "name"),
        "call_expression": Shape("call", "function"),
        "generic_function": Shape("same", "function"),
        "generic_type": Shape("same", "type"),
        "scoped_type_identifier": Shape("path"),
        "struct_expression": Shape("typed", "name"),
        "index_expression": Shape("item"),
        "try_expression": Shape("item"),
        "await_expression": Shape("same"),
        "reference_expression": Shape("same", "value"),
        "parenthesized_expression": Shape("same"),
        **dict.fromkeys(("string_literal", "array_expression"), LITERAL),
    },
    selves=("self",),
    own_types=("Self",),
    outer_module="super",
    wrappers=("Box", "Rc", "Arc", "Pin", "Cow", "Ref", "RefMut", "MutexGuard", "ManuallyDrop"),
    maps=("HashMap", "BTreeMap", "IndexMap"),
    vague=("_",),
    type_rewrites=((r"\[([^;]+)(?:;.*)?\]", r"slice<\1>"), (r"(\w++)<Item ?=(.++)", r"\1<\2")),
    repair=repair,
)
LANGUAGES = [Language("rust", ("rs",), _SYNTAX, RustRules, manifests=("Cargo.toml",))]
