"""Reads the project's files for one survey, and matches paths against patterns."""

from __future__ import annotations

import functools
import json
import tomllib
from collections.abc import Callable, Collection, Iterator, Sequence
from importlib import resources
from typing import Any

import yaml
from agent_guidance import GuidanceError, Project, redact
from wcmatch import glob

MAX_BYTES = 500_000
_MOST_WILDCARDS = 6
_GLOB = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX


class Files:
    """The project's files, with what could not be read.

    Attributes:
        problems: The cause for each file that was left out, by path.
        opened: The paths that were read. What was learned holds until one of them changes.
    """

    def __init__(self, project: Project, paths: Collection[str]) -> None:
        self.paths = paths
        self.problems: dict[str, str] = {}
        self.opened: dict[str, str] = {}
        self._project = project

    def names_in(self, folder: str) -> list[str]:
        """List the names of the files that lie directly in a folder, which is `.` for the root."""
        return self._by_folder.get(folder, [])

    @functools.cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for path in sorted(self.paths):
            folder, _, name = path.rpartition("/")
            names.setdefault(folder or ".", []).append(name)
        return names

    def text(self, path: str) -> str:
        """Give a file's text with secrets redacted; nothing if it is absent or unreadable."""
        if path in self.paths and path not in self.opened:
            self.opened[path] = ""
            try:
                file = self._project.resolve(path)
                if file.stat().st_size > MAX_BYTES:
                    raise ValueError(f"it is over {MAX_BYTES:,} bytes")
                self.opened[path] = redact(file.read_text("utf-8-sig"))
            except UnicodeDecodeError:
                self.problems[path] = "it is not UTF-8 text"
            except (GuidanceError, OSError, ValueError) as error:
                self.problems[path] = str(error)
        return self.opened.get(path, "")

    def json(self, path: str) -> dict[str, Any]:
        """Give a JSON file's top object; an empty one if it has none."""
        return self._parsed(path, json.loads)

    def toml(self, path: str) -> dict[str, Any]:
        """Give a TOML file's table."""
        return self._parsed(path, tomllib.loads)

    def yaml(self, path: str) -> dict[str, Any]:
        """Give a YAML file's top mapping, in which every scalar is a string."""
        return self._parsed(path, load_yaml)

    def line_of(self, path: str, words: str) -> str:
        """Give `path:line` for the first place where the words' first line stands."""
        text = self.text(path)
        place = text.find(words.strip().partition("\n")[0][:40])
        return f"{path}:{text.count(chr(10), 0, max(place, 0)) + 1}"

    def _parsed(self, path: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        if not (text := self.text(path)).strip():
            return {}
        try:
            return mapping(parse(text))
        except (ValueError, yaml.YAMLError, RecursionError) as error:
            self.problems[path] = " ".join(str(error).split())[:160]
            return {}


def load_yaml(text: str) -> Any:
    """Parse YAML with every scalar left a string: `on` is no boolean, and 3.10 is not 3.1."""
    return yaml.load(text, yaml.BaseLoader)


def mapping(value: object) -> dict[str, Any]:
    """Give a parsed value if it is a mapping, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """Give a parsed value as a list, where formats allow one item in place of a list."""
    return value if isinstance(value, list) else [value] if value else []


def strings(value: object) -> Iterator[str]:
    """Give the strings of a parsed value that is a string or a list of them."""
    return (item for item in items(value) if isinstance(item, str))


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Whether the last glob pattern that covers a path includes it; a leading `!` excludes."""
    for pattern in reversed(patterns):
        if (covers := _matcher(pattern.removeprefix("!"))) and covers(path):
            return not pattern.startswith("!")
    return False


@functools.lru_cache(2_000)
def _matcher(pattern: str) -> Callable[[str], bool] | None:
    # Each further wildcard multiplies the time of a match that fails.
    if len(pattern) > 300 or pattern.replace("**", "*").count("*") > _MOST_WILDCARDS:
        return None
    try:
        return glob.compile([pattern, f"{pattern.rstrip('/')}/**"], flags=_GLOB).match
    except Exception:  # wcmatch exports no class for "too many brace expansions".
        return None


@functools.cache
def table(name: str) -> dict[str, Any]:
    """Read one of this package's TOML files."""
    return tomllib.loads(resources.files(__package__).joinpath(name).read_text("utf-8"))
