"""Finds a project's stack, and keeps it current at little cost."""

from __future__ import annotations

import collections
import functools
import re
import threading

import attrs
from agent_guidance import GuidanceError, Listing, Project, redact

from ._layout import outline
from ._manifests import READERS
from ._stack import Framework, Package, Stack, knowledge

MAX_MANIFESTS = 300
MAX_MANIFEST_BYTES = 1_000_000
# What lies here shows what the project tests, documents or borrows, not what it is built with.
_ASIDE = re.compile(
    r"(?:^|/)(?:vendor|third[_-]party|testdata|_*fixtures?_*|examples?|samples?|benchmarks?"
    r"|(?:[\w]+[_-])?tests?|docs?)/",
    re.I,
)


class Survey:
    """Follows the project's listing, and reads a manifest again only when it has changed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listing: Listing | None = None
        self._from_names = Stack()
        self._manifests: list[tuple[str, int]] = []
        self._read: dict[tuple[str, int, object], Package | str] = {}
        self._stack = Stack()

    def stack(self, project: Project) -> Stack:
        """Give the stack as it is now."""
        listing = project.listing()
        with self._lock:
            if listing is not self._listing:
                if self._listing is None or listing.files.keys() != self._listing.files.keys():
                    self._from_names, self._manifests = _read_names(sorted(listing.files))
                keys = [(path, reader, listing.files[path]) for path, reader in self._manifests]
                self._read = {k: self._read.get(k) or _package(project, k[0], k[1]) for k in keys}
                self._stack = _joined(self._from_names, list(self._read.values()))
                self._listing = listing
            return self._stack


def _read_names(files: list[str]) -> tuple[Stack, list[tuple[str, int]]]:
    """Give what the names alone show, and the manifests with their readers, topmost first."""
    own = [name for name in files if not _ASIDE.search(name)] or files
    lines = "\n".join(own)
    manifests = [
        (path, reader)
        for reader, (pattern, _, _) in enumerate(READERS)
        for path in _paths(pattern, lines)
    ]
    manifests.sort(key=lambda manifest: (manifest[0].count("/"), manifest))
    shown = [Framework(name) for name, end in knowledge()["files"].items() if _paths(end, lines)]
    languages = _languages(own) or tuple(dict.fromkeys(READERS[n][1] for _, n in manifests))
    problems = []
    if (left := len(manifests) - MAX_MANIFESTS) > 0:
        problems.append(f"{left:,} deeper manifests: only {MAX_MANIFESTS} are read")
    stack = Stack(languages, tuple(shown), (), tuple(problems), outline(files))
    return stack, manifests[:MAX_MANIFESTS]


def _package(project: Project, path: str, reader: int) -> Package | str:
    """Read a manifest, or say why that fails."""
    try:
        return Package(path, _frameworks(project, path, reader))
    except (GuidanceError, OSError, ValueError, SyntaxError, RecursionError) as error:
        return redact(f"{path}: {error}")
    except (AttributeError, TypeError):
        return f"{path}: its dependencies are not in the usual form"


def _joined(from_names: Stack, manifests: list[Package | str]) -> Stack:
    packages = tuple(each for each in manifests if isinstance(each, Package))
    problems = (*from_names.problems, *(each for each in manifests if isinstance(each, str)))
    named: dict[str, Framework] = {}
    for listed in (*(package.frameworks for package in packages), from_names.frameworks):
        for framework in listed:
            named.setdefault(framework.name, framework)
    frameworks = tuple(named.values())
    return attrs.evolve(from_names, frameworks=frameworks, packages=packages, problems=problems)


def _paths(ending: str, listing: str) -> list[str]:
    """Find the lines whose last parts match."""
    pattern = ending.replace("[^/]", "[^/\\n]")
    lines = "\n" + listing
    ends = [found.end() for found in re.finditer(rf"[/\n](?:{pattern})$", lines, re.MULTILINE)]
    return [lines[lines.rfind("\n", 0, end) + 1 : end] for end in ends]


def _languages(files: list[str]) -> tuple[str, ...]:
    by_ending = {
        e: name for name, endings in knowledge()["languages"].items() for e in endings.split()
    }
    counts = collections.Counter(
        filter(None, (by_ending.get(f.rpartition(".")[2]) for f in files if "." in f))
    )
    return tuple(name for name, count in counts.most_common() if count * 20 >= counts.total())


def _frameworks(project: Project, path: str, reader: int) -> tuple[Framework, ...]:
    file = project.resolve(path)
    if file.stat().st_size > MAX_MANIFEST_BYTES:
        raise ValueError(f"over {MAX_MANIFEST_BYTES:,} bytes")
    _, language, read = READERS[reader]
    text = file.read_text("utf-8-sig", "replace")
    if "\0" in text:
        raise ValueError("not UTF-8 text; save it as UTF-8")
    needs = [(name.lower(), version) for name, version in read(text)]
    found = []
    for framework, pattern in _signs(language):
        if versions := [_version(version) for name, version in needs if pattern.fullmatch(name)]:
            # A driver's version is not the database's.
            own = [] if framework in knowledge()["unversioned"] else versions
            version, or_later = next(filter(None, own), ("", False))
            found.append(Framework(framework, version, language, or_later))
    return tuple(found)


@functools.cache
def _signs(language: str) -> list[tuple[str, re.Pattern[str]]]:
    return [
        (name, re.compile("|".join(map(re.escape, (signs or name).split())).replace(r"\*", ".*")))
        for name, signs in knowledge()["dependencies"][language].items()
    ]


def _version(given: object) -> tuple[str, bool] | None:
    """Give the major and minor of an exact version or a lower bound, and whether it is open."""
    text = str((given.get("version") if isinstance(given, dict) else given) or "").strip()
    found = re.search(r"(?:^|[,(]) *+(==?|>=?|~[=>]?|\^)? *+v?(\d+(?:\.\d+)?)", text)
    return (found[2], found[1] in (">", ">=") and "<" not in text) if found else None
