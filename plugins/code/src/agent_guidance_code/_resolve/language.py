"""What a plugin contributes to add a language, and the table of all languages."""

from __future__ import annotations

import functools
import importlib.util
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import attrs

from .._facts import FORMAT, Facts
from .._parse.syntax import Syntax
from .rules import Rules

if TYPE_CHECKING:
    from pathlib import Path

MANIFEST = "manifest"


@attrs.frozen
class Language:
    """A language that `code` can parse. Return these from the hook `guidance_languages`.

    Attributes:
        extensions: Of its files, without the dot. Where two languages claim one, the later wins.
        syntax: How to parse it: with a tree-sitter grammar, or with a function that is given the
            language's name and a file's text. Such a function must be at the top of a module.
        rules: How to resolve it. With the plain `Rules`, its calls are matched by name.
        family: Languages of one family can refer to each other. By default it is its own.
        manifests: The names of the files that say where its imports lead. One `*` may stand in one.
        version: Raise it when one of its functions changes, so that files are parsed again.
    """

    name: str
    extensions: tuple[str, ...]
    syntax: Syntax | Callable[[str, str], Facts]
    rules: type[Rules] = Rules
    family: str = attrs.field(default=attrs.Factory(lambda self: self.name, takes_self=True))
    manifests: tuple[str, ...] = ()
    version: int = 1

    def __attrs_post_init__(self) -> None:
        parts = self.syntax if isinstance(self.syntax, Syntax) else (self.syntax,)
        for each in (*parts, self.rules):
            if "<" in (name := getattr(each, "__qualname__", "")):
                raise ValueError(
                    f"{name} must be at the top of a module, for the parsers to load it"
                )

    @functools.cached_property
    def missing(self) -> str:
        """The package of its grammar, if that is not installed."""
        if not isinstance(self.syntax, Syntax):
            return ""
        module = self.syntax.grammar.partition(":")[0].partition(".")[0]
        return "" if importlib.util.find_spec(module) else module.replace("_", "-")


class Languages(Mapping[str, Language]):
    """The languages by name."""

    def __init__(self, languages: Iterable[Language] = ()) -> None:
        self._by_name: dict[str, Language] = {}
        self._by_extension: dict[str, str] = {}
        self._manifests: set[str] = set()
        self._patterns: list[list[str]] = []
        self.add(languages)

    def add(self, languages: Iterable[Language]) -> None:
        """Add languages, or replace those of the same name."""
        for each in languages:
            if self._by_name.get(each.name) is each:
                continue
            self._by_name[each.name] = each
            self._by_extension |= dict.fromkeys(map(str.lower, each.extensions), each.name)
            self._manifests.update(each.manifests)
            self._patterns = [name.split("*") for name in self._manifests if "*" in name]
            vars(self).pop("version", None)

    def __getitem__(self, name: str) -> Language:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def name_of(self, path: str) -> str | None:
        """Name the language of a file, or give `manifest`."""
        name = path.rpartition("/")[2]
        _, dot, extension = name.rpartition(".")
        if dot and (found := self._by_extension.get(extension.lower())):
            return found
        fits = any(name.startswith(start) and name.endswith(end) for start, end in self._patterns)
        return MANIFEST if fits or name in self._manifests else None

    def of(self, path: str) -> Language | None:
        """Give the language of a file."""
        return self._by_name.get(self.name_of(path) or "")

    @functools.cached_property
    def version(self) -> str:
        """Text that changes whenever the same content could give other facts."""
        checksum = 0
        for _, each in sorted(self._by_name.items()):
            queries: tuple[Path, ...] = getattr(each.syntax, "queries", ())
            head = repr((each.name, each.extensions, each.version, each.missing)).encode()
            texts = (query.read_bytes() for query in queries if query.is_file())
            checksum = zlib.crc32(b"".join([head, *texts]), checksum)
        return f"{FORMAT}-{checksum:08x}"
