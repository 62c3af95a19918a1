"""Python, in modules and in Jupyter notebooks."""

from __future__ import annotations

import builtins
import json
import posixpath
import re
import sys
from collections.abc import Iterator

from .._facts import Step
from .._parse.syntax import Shape, Syntax, UnreadableError
from .._resolve.language import Language
from .._resolve.paths import ancestors, join, nearest
from .._resolve.rules import Next, Rules
from .._resolve.values import OPAQUE, Defined, Library, Module, Package, Value
from . import frameworks
from .shared import LITERAL, queries, words

_BUILT_IN_TYPES = words("dict list set frozenset tuple str bytes bytearray int float")
_JSON_STRING = re.compile(r'(?<![^\s:,\[{])("(?:[^"\\]|\\.)*+"?)(\s*+:)?')
_MAGIC = re.compile(r"\A(\s*+)(?:[%!?]|\w++\s*+=\s*+[%!]).*+")


class PythonRules(Rules):
    """An import root is a folder that is no package, above the file or holding a package."""

    resolves = True
    suffixes = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
    item_methods = words("get pop popleft setdefault result")
    same_methods = words("values copy")

    def asker(self, path: str, spec: str) -> str:
        """The folder decides, unless the file could be taken for the module."""
        folder, _, name = path.rpartition("/")
        return path if name.partition(".")[0] in spec else f"{folder}/"

    def module(self, path: str, spec: str) -> Value | None:
        """Where no file fits, the name may still be that of a folder without `__init__.py`."""
        name = spec.lstrip(".")
        tail, above = name.replace(".", "/"), ancestors(path)
        if dots := len(spec) - len(name):
            if dots > len(above):
                return None
            base = join(above[dots - 1], tail)
            return self.first_module([base]) or Module("", base)
        top = name.partition(".")[0]
        roots = [folder for folder in above if not folder or self._plain(folder)]
        if top in sys.stdlib_module_names:
            # Only a script's own folder comes before the standard library.
            beside = join(above[0], tail)
            shadows = self._plain(above[0]) and beside != posixpath.splitext(path)[0]
            return (self.first_module([beside]) if shadows else None) or Library(name)
        roots += [join(folder, "src") for folder in roots]
        holders = (ancestors(each)[1] for each in self.world.ending(f"{top}/__init__.py"))
        roots += nearest(path, filter(self._plain, holders))
        if found := self.first_module([join(root, tail) for root in roots]):
            return found
        # The program may have put a folder of ours on its import path.
        ends = "/".join(tail.split("/")[-2:]) + ".py", f"{posixpath.basename(tail)}/__init__.py"
        paths = (f"/{each}" for end in ends for each in self.world.ending(end))
        ours = any(each.endswith((f"/{tail}.py", f"/{tail}/__init__.py")) for each in paths)
        return None if ours else Package(spec, path)

    def _plain(self, folder: str) -> bool:
        return not self.world.file_at(folder, self.suffixes[:1])

    def package_member(self, package: Package, name: str, following: Next) -> Value | None:
        """It is a module of ours below such a folder, or else it is a library's."""
        if not name[:1].islower():
            return self.member(package.asker, Library(), name, following)
        found = self.imported(package.asker, f"{package.name}.{name}")
        more = isinstance(found, Package) and not isinstance(following, str)
        return Library(name) if more else found

    def member(self, path: str, value: Value | None, name: str, following: Next) -> Value | None:
        """A library may offer a constant of ours, as Django's `settings` do."""
        if isinstance(value, Library) and following is None and name.isupper():
            return None
        return super().member(path, value, name, following)

    def unbound(self, path: str, name: str, following: Next) -> Value | None:
        """It is built in, or comes from a star that could not be followed."""
        return Library(name) if hasattr(builtins, name) else None

    def module_member(self, module: Module, name: str, following: Next) -> Value | None:
        """What a package defines comes before its submodules."""
        found = super().module_member(module, name, following)
        if found and not (isinstance(found, Defined) and found.kind == OPAQUE):
            return found
        return self.first_module([join(module.folder, name)]) or found

    def starred_member(self, path: str, source: Value | None, name: str) -> Value | None:
        """A star brings in no private name and no submodule."""
        if isinstance(source, Module) and source.path and not name.startswith("_"):
            return self.exported(source.path, name, Step.CALL)
        return None

    def constructs(self, name: str) -> bool:
        """Classes have capitals, but for the built-in ones."""
        return name[:1].isupper() or name in _BUILT_IN_TYPES

    @classmethod
    def unit(cls, path: str, package: str) -> str:
        """A stub describes the module beside it."""
        return posixpath.splitext(path)[0]


def notebook_lines(text: str) -> Iterator[tuple[int, str]]:
    """Give the code in a notebook's cells, each line with its number in the JSON file."""
    numbered = (
        _JSON_STRING.sub(lambda m, n=number: m[0] if m[2] else f'"{n}:{m[1][1:]}', line)  # type: ignore[misc]
        for number, line in enumerate(text.split("\n"), 1)
    )
    try:
        notebook = json.loads("\n".join(numbered))
        kernel = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "0:python")
        cells = [
            each["source"] for each in notebook["cells"] if each["cell_type"].endswith(":code")
        ]
        pieces = [[e.partition(":") for e in ([c] if isinstance(c, str) else c)] for c in cells]
        if "python" not in kernel.lower():
            raise UnreadableError("a notebook that is not in Python")
    except (json.JSONDecodeError, KeyError, TypeError, AttributeError, RecursionError):
        raise UnreadableError("not a notebook of version 4") from None
    for cell in pieces:
        if (
            cell
            and cell[0][2].startswith("%%")
            and not cell[0][2].startswith(("%%time", "%%capture"))
        ):
            continue
        for number, _, piece in cell:
            for line in piece.encode(errors="replace").decode().removesuffix("\n").split("\n"):
                yield int(number), _MAGIC.sub(r"\1pass", line)


_SYNTAX = Syntax(
    "tree_sitter_python:language",
    queries("python"),
    {
        "attribute": Shape("member", "object", "attribute"),
        "call": Shape("call", "function"),
        "subscript": Shape("item", "value"),
        "await": Shape("same"),
        "parenthesized_expression": Shape("same"),
        "boolean_operator": Shape("same", "right"),
        **dict.fromkeys(("string", "concatenated_string", "list", "dictionary", "set"), LITERAL),
    },
    selves=("self",),
    own_types=("cls", "Self"),
    supers=("super",),
    class_bodies_run=True,
    makers=("cast",),
    wrappers=("Optional", "Final", "ClassVar", "Annotated", "Type", "type", "Awaitable"),
    maps=("dict", "Dict", "Mapping", "MutableMapping", "defaultdict", "OrderedDict"),
    vague=("Any", "object", "Union"),
    frameworks=(frameworks.DJANGO, frameworks.FLASK_AND_FASTAPI),
)
LANGUAGES = [
    Language("python", ("py", "pyi", "pyw"), _SYNTAX, PythonRules),
    Language(
        "notebook", ("ipynb",), _SYNTAX._replace(embedded=notebook_lines), PythonRules, "python"
    ),
]
