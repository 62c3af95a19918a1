"""Finds the imports that lead nowhere: of a file that is gone, or a name that is not offered."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from agent_guidance_code import Facts, family_of

from .._change import ChangedFile, Version
from .languages import same_family
from .values import Finding, judged
from .worlds import Worlds

_INDEXES = "__init__", "index", "mod"
_EXPORT = re.compile(rb"(?m)^export\b")
_EXPORT_LIST = re.compile(rb"\bexport (?:type )?(?:\{[^{}]*+|default [\w$ (]*+)")
# In Python and JavaScript, these let a module offer names that no parser can list.
_OPEN_ENDED = re.compile(
    rb"__getattr__|globals\(\)|locals\(\)|sys\.modules|setattr\(|\bexports\b|export ="
)


def find_lost_imports(worlds: Worlds) -> Iterator[Finding]:
    """Give the imports of deleted or moved files."""
    for file in worlds.change.files.values():
        if file.is_gone and file.old.facts.language and not file.old.facts.package:
            folder, name = posixpath.split(posixpath.splitext(file.path)[0])
            word = posixpath.basename(folder) if name in _INDEXES else name
            lines: dict[str, set[int]] = {}
            for each in worlds.index.mentions(word).lines if word else ():
                if same_family(each.path, file.path):
                    lines.setdefault(each.path, set()).add(each.line)
            for path in sorted(lines):
                yield from _imports_of(file, path, lines[path], worlds)


def _imports_of(file: ChangedFile, path: str, lines: set[int], worlds: Worlds) -> Iterator[Finding]:
    facts, change = worlds.facts(path), worlds.change
    for each in facts.imports if facts else ():
        first, last, expression = each
        if path not in change.unlike_index and not any(first <= line <= last for line in lines):
            continue
        part = Facts(file.old.facts.language, imports=[each])
        if file.path not in worlds.undone.resolve(path, part).imports:
            continue
        # `from . import gone` still reaches the package, but not the module that it asks for.
        reached = worlds.now.resolve(path, part).imports
        if not reached or _is_package_of(reached[0], file, expression.word, worlds):
            doubt = worlds.guard(path, first)
            if change.alters_dependencies and not expression.name.startswith("."):
                doubt = "a dependency may have taken its place"
            yield judged(path, first, f"imports {change.fate_of(file)}", file.path, doubt)


def _is_package_of(package: str, file: ChangedFile, word: str, worlds: Worlds) -> bool:
    if not package.endswith("/__init__.py") or not file.path.startswith(
        package[: -len("__init__.py")]
    ):
        return False
    text = worlds.version(package).content
    return bool(word) and word.encode() not in text and not _OPEN_ENDED.search(text)


def find_early_imports(worlds: Worlds) -> Iterator[Finding]:
    """Give the new imports of a name that its module lacks, as when a rename began at the users."""
    for file in worlds.change.files.values():
        facts, known = file.new.facts, {each for *_, each in file.old.facts.imports}
        for first, last, expression in () if facts.package else facts.imports:
            word = expression.word
            if expression in known or expression.steps != (word,) or word == "default":
                continue
            part = Facts(facts.language, imports=[(first, last, expression)])
            modules = worlds.now.resolve(file.path, part).imports
            whole = part._replace(imports=[(first, last, expression._replace(steps=()))])
            if modules and modules == worlds.now.resolve(file.path, whole).imports:
                module, text = worlds.facts(modules[0]), worlds.version(modules[0]).content
                is_closed = module and not module.stars and not _OPEN_ENDED.search(text)
                if (
                    is_closed
                    and word.encode() not in text
                    and not _is_submodule(modules[0], word, worlds)
                ):
                    problem = f"imports {word}, which {modules[0]} does not define"
                    yield judged(
                        file.path, first, problem, file.path, worlds.guard(file.path, first)
                    )


def _is_submodule(module: str, word: str, worlds: Worlds) -> bool:
    """A package's submodule may be compiled or generated, and so be no file that is parsed."""
    if not module.endswith(("__init__.py", "__init__.pyi")):
        return False
    start = posixpath.join(posixpath.dirname(module), word)
    listing = worlds.change.project.listing()
    paths = (*listing.files, *listing.left_out)
    return word.startswith("_") or any(
        path.startswith((f"{start}.", f"{start}/")) for path in paths
    )


def find_unexported(worlds: Worlds) -> Iterator[Finding]:
    """Give the imports of what a JavaScript module still defines, but exports no more."""
    for file in worlds.change.files.values():
        old, new = file.old, file.new
        if family_of(file.path) != "javascript" or _OPEN_ENDED.search(new.content):
            continue
        listed = set(re.findall(rb"[\w$]++", b" ".join(_EXPORT_LIST.findall(new.content))))
        names = {
            name
            for name in old.symbols.keys() & new.symbols.keys()
            if _is_exported(old, name) and not _is_exported(new, name)
            if name.encode() not in listed
        }
        for path in worlds.index.importers(file.path) if names and not new.facts.stars else ():
            for _, now, _ in worlds.resolve(path, names):
                if now.role == "import" and now.path == file.path and now.target in names:
                    problem = f"imports {now.target}, which {file.path} no longer exports"
                    for _, line in now.sites:
                        yield judged(path, line, problem, file.path, worlds.guard(path, line))


def _is_exported(version: Version, name: str) -> bool:
    heads = (version.text(each.first_line, each.line) for each in version.symbols[name])
    return "." not in name and any(map(_EXPORT.search, heads))
