"""Recognises folders that are not the project's own work, by what they hold.

A name alone decides nothing: `build/` may be a package and `env/` may hold settings. What counts
is the file that a tool leaves in its folder, or the manifest beside a folder that it names.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Set
from typing import NamedTuple

ENVIRONMENT = "virtual environment"
DEPENDENCIES = "dependencies"
BUILD_OUTPUT = "build output"

BOOKKEEPING = frozenset(
    {".git", ".git/", ".hg/", ".svn/", ".jj/", ".agent-guidance/", ".DS_Store", "__pycache__/"}
    | {".mypy_cache/", ".pytest_cache/", ".ruff_cache/", ".hypothesis/"}
)
"""Entries that tools keep for themselves. Nobody expects them to be searched, or counted."""

# An entry that gives a folder away, with another that it must hold as well, if any.
_MARKERS = {
    "pyvenv.cfg": (ENVIRONMENT, ""),
    "conda-meta/": (ENVIRONMENT, ""),
    ".cargo-checksum.json": (DEPENDENCIES, ""),
    "hex_metadata.config": (DEPENDENCIES, ""),
    "Pods.xcodeproj/": (DEPENDENCIES, ""),
    "specifications/": (DEPENDENCIES, "gems/"),
    "composer/": (DEPENDENCIES, "autoload.php"),
    "CACHEDIR.TAG": (BUILD_OUTPUT, ""),
    ".rustc_info.json": (BUILD_OUTPUT, ""),
    "CMakeCache.txt": (BUILD_OUTPUT, "CMakeFiles/"),
    "meson-private/": (BUILD_OUTPUT, ""),
    "maven-status/": (BUILD_OUTPUT, ""),
    "project.assets.json": (BUILD_OUTPUT, ""),
    "build-manifest.json": (BUILD_OUTPUT, "static/"),
    "lcov-report/": (BUILD_OUTPUT, ""),
    ".buildinfo": (BUILD_OUTPUT, "searchindex.js"),
    "SOURCES.txt": (BUILD_OUTPUT, "PKG-INFO"),
}
# A folder with one of these is a project in its own right, even if something was built in it.
_MANIFESTS = frozenset({"CMakeLists.txt", "pyproject.toml", "setup.py", "package.json", "go.mod"})
_GRADLE = "build.gradle", "build.gradle.kts", "pubspec.yaml"
# The folders that tools make, with the manifests that they make them beside.
_MADE_BESIDE = {
    "target/": (BUILD_OUTPUT, ("Cargo.toml", "pom.xml", "build.sbt")),
    "_build/": (BUILD_OUTPUT, ("mix.exs", "dune-project", "rebar.config", "conf.py")),
    ".build/": (BUILD_OUTPUT, ("Package.swift",)),
    ".gradle/": (BUILD_OUTPUT, (*_GRADLE, "settings.gradle", "settings.gradle.kts")),
    ".dart_tool/": (BUILD_OUTPUT, ("pubspec.yaml",)),
    "dist/": (BUILD_OUTPUT, ("package.json", "pyproject.toml", "setup.py")),
    ".next/": (BUILD_OUTPUT, ("package.json",)),
    ".nuxt/": (BUILD_OUTPUT, ("package.json",)),
    ".svelte-kit/": (BUILD_OUTPUT, ("package.json",)),
    "bower_components/": (DEPENDENCIES, ("bower.json",)),
    ".tox/": (ENVIRONMENT, ("tox.ini", "pyproject.toml", "setup.cfg")),
    ".nox/": (ENVIRONMENT, ("noxfile.py",)),
}
_COMPILED_INTO = frozenset({"dist/", "build/", "out/", "lib/"})
_GRADLE_OUTPUT = frozenset({"classes/", "tmp/", "intermediates/", "generated/", "libs/", "app/"})
_WEB_OUTPUT = (".js.map", "asset-manifest.json", "_next/", "_app/")
_OUT_DIR = re.compile(r'(?m)^(?![ \t]*/[/*])[^\n]*?"outDir"\s*:\s*"(?:\./)?([\w.-]+)/?"')

JUDGED_BY_NEIGHBOURS = frozenset(
    {*_MADE_BESIDE, *_COMPILED_INTO, "node_modules/", "vendor/", "bin/"}
)
"""Folders of these names must be judged again when the folder around them changes."""


class Folder(NamedTuple):
    """What is known of a folder. The names of folders end with a slash.

    Attributes:
        entries: The names in it.
        beside: The names in the folder around it.
        tracked: Git tracks a file in it.
        read_beside: Gives the text of a file beside it.
    """

    name: str
    entries: Set[str]
    beside: Set[str]
    tracked: bool
    read_beside: Callable[[str], str]


def foreign_kind(folder: Folder) -> str:
    """Say what a folder is if it is not the project's own, and else nothing."""
    entries = folder.entries
    if _MANIFESTS.isdisjoint(entries):
        for marker, (kind, also) in _MARKERS.items():
            if marker in entries and (not also or also in entries):
                return kind
        installs_here = not folder.tracked or folder.name in ("site-packages/", "dist-packages/")
        if installs_here and any(name.endswith(".dist-info/") for name in entries):
            return DEPENDENCIES
    return _by_neighbours(folder) if folder.name in JUDGED_BY_NEIGHBOURS else ""


def _by_neighbours(folder: Folder) -> str:
    name, entries, beside, tracked, _ = folder
    if name == "node_modules/":
        return DEPENDENCIES  # Node reserves the name: whatever is there is imported as a package.
    if name == "vendor/":
        return DEPENDENCIES if "modules.txt" in entries and "go.mod" in beside else ""
    if _is_compiled(folder):
        return BUILD_OUTPUT
    kind, manifests = _MADE_BESIDE.get(name, ("", ()))
    return kind if not tracked and not beside.isdisjoint(manifests) else ""


def _is_compiled(folder: Folder) -> bool:
    """Judge the folders whose names people also give to their own source."""
    name, entries, beside, tracked, read_beside = folder
    if name in _COMPILED_INTO and "package.json" in beside:
        if any(entry.endswith(_WEB_OUTPUT) for entry in entries) and name != "lib/":
            return True
        if "tsconfig.json" in beside and name[:-1] in _OUT_DIR.findall(
            read_beside("tsconfig.json")
        ):
            return True
    if name == "bin/":
        built = "Debug/" in entries or "Release/" in entries
        return built and any(entry.endswith((".csproj", ".fsproj", ".vbproj")) for entry in beside)
    if name != "build/" or tracked:
        return False
    if not beside.isdisjoint(("setup.py", "pyproject.toml")):
        by_setuptools = [entry for entry in entries if entry.startswith(("lib", "bdist.", "temp."))]
        return any(entry.endswith("/") for entry in by_setuptools) and "__init__.py" not in entries
    return not beside.isdisjoint(_GRADLE) and not entries.isdisjoint(_GRADLE_OUTPUT)
