"""A set of parsed files that notes each question asked of it, so that a change finds its askers."""

from __future__ import annotations

import functools
import posixpath
import zlib
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .._facts import Expression, Facts, Meaning, last_part
from .._signatures import Parameter

if TYPE_CHECKING:
    from .language import Languages
    from .rules import Rules

T = TypeVar("T")
_KEPT_FILES = 200
_KEPT_ANSWERS = 5_000
_MAX_DEPTH = 40
_NO_MEANING = Meaning()
_MANIFESTS = zlib.crc32(b"manifests")


class Outline(NamedTuple):
    """The part of a file's facts that other files can depend on.

    Attributes:
        kinds: The kind of each symbol.
        counts: The least and most arguments of each overload, in languages that have overloads.
    """

    package: str = ""
    stars: Sequence[Expression] = ()
    settings: Mapping[str, Any] = {}
    names: Mapping[str, Meaning] = {}
    kinds: Mapping[str, str] = {}
    counts: Mapping[str, tuple[tuple[int, int], ...]] = {}

    @property
    def packages(self) -> tuple[str, ...]:
        """Its package. A file of C# or PHP may have several, and counts as part of each."""
        return self.package, *self.settings.get("other_packages", ())

    @classmethod
    def of(cls, facts: Facts | None, languages: Languages) -> Outline:
        """Take it from the facts, if there are any."""
        if facts is None:
            return cls()
        kinds = {each.name: each.kind for each in reversed(facts.symbols)}
        counts: dict[str, tuple[tuple[int, int], ...]] = {}
        if facts.language in languages and languages[facts.language].rules.overloads:
            for each in facts.symbols:
                if each.parameters is not None:
                    counts[each.name] = (*counts.get(each.name, ())[:50], _count(each.parameters))
        header = facts.package, tuple(facts.stars), facts.settings
        return cls(*header, facts.names, kinds, counts)


def _count(parameters: Sequence[Parameter]) -> tuple[int, int]:
    passed = [each for each in parameters if each.kind != "receiver"]
    most = 1_000 if any(each.kind == "rest" for each in passed) else len(passed)
    return sum(not each.optional for each in passed), most


def _key(scope: str, name: str = "") -> int:
    return zlib.crc32(f"{scope}\0{name}".encode("utf-8", "replace"))


def touched_keys(languages: Languages, path: str, old: Facts | None, new: Facts | None) -> set[int]:
    """Give the keys of the questions whose answer a file's change may alter."""
    before, after = Outline.of(old, languages), Outline.of(new, languages)
    listed = (old is None) != (new is None)
    if not (language := languages.of(path)):
        return {_MANIFESTS} if languages.name_of(path) and (listed or before != after) else set()
    defined = {name for name, _ in before.kinds.items() ^ after.kinds.items()}
    if before.packages != after.packages:
        defined = {*before.kinds, *after.kinds}
    altered = (before.names.items() ^ after.names.items()) | (
        before.counts.items() ^ after.counts.items()
    )
    keys = {_key(path, name) for name in defined | {name for name, _ in altered}}
    keys |= {_key(language.family, last_part(name)) for name in defined}
    if before[:3] != after[:3]:
        keys.add(_key(path, "*"))
    if listed:
        rooted = f"/{path}"
        ends = ("", *language.rules.suffixes)
        keys |= {_key(rooted.removesuffix(end)[1:]) for end in ends if rooted.endswith(end)}
        keys |= {_key("/", "/".join(path.split("/")[-count:])) for count in (1, 2)}
    return keys


class World:
    """Answers questions about the files, adding each question's key to `asked`."""

    def __init__(
        self,
        languages: Languages,
        paths: Collection[str],
        load: Callable[[str], Facts | None],
        declaring: Callable[[str], Iterable[str]] | None,
        ending: Callable[[str], Iterable[str]] | None,
    ) -> None:
        self.asked: set[int] = set()
        self.languages = languages
        self._paths = paths
        self._declaring = declaring
        self._ending = ending or self._scan_ending
        self._outline = functools.lru_cache(_KEPT_FILES)(
            lambda path: Outline.of(load(path), languages)
        )
        self.rules: Callable[[str], Rules] = functools.cache(self._rules_of)
        self._rules: dict[str, Rules] = {}
        self._declarers = functools.lru_cache(_KEPT_ANSWERS)(self._find_declarers)
        self._answers: dict[Hashable, tuple[Any, tuple[int, ...]]] = {}
        self._open: list[Hashable] = []
        self._loops = 0
        self._declared: dict[str, dict[str, list[str]]] = {}
        self._named: dict[str, list[str]] = {}
        self._endings: dict[str, list[str]] = {}

    def _rules_of(self, path: str) -> Rules:
        language = self.languages[self.languages.name_of(path) or ""]
        if language.name not in self._rules:
            self._rules[language.name] = language.rules(self, language.family)
        return self._rules[language.name]

    def remember(self, question: Hashable, answer: Callable[[], T], circular: T) -> T:
        """Work out an answer once. A question that leads back to itself gets `circular` there."""
        if known := self._answers.get(question):
            self.asked.update(known[1])
            return known[0]  # type: ignore[no-any-return]
        if question in self._open or len(self._open) > _MAX_DEPTH:
            self._loops += question != self._open[-1]
            return circular
        outer, self.asked, loops = self.asked, set(), self._loops
        self._open.append(question)
        try:
            value = answer()
        finally:
            self._open.pop()
            asked, self.asked = self.asked, outer
        outer |= asked
        # An answer that met a loop through other questions depends on where the loop was entered.
        if loops == self._loops:
            if len(self._answers) > _KEPT_ANSWERS:
                self._answers.clear()
            self._answers[question] = value, tuple(asked)
        return value

    def entry(self, path: str, name: str) -> tuple[str | None, Meaning]:
        """Give the kind of a file's symbol of that name, and what else is known of the name."""
        self.asked.add(_key(path, name))
        outline = self._outline(path)
        return outline.kinds.get(name), outline.names.get(name, _NO_MEANING)

    def takes(self, path: str, name: str, count: int) -> bool:
        """Whether some overload of a function takes that many arguments, as far as is known."""
        self.asked.add(_key(path, name))
        counts = self._outline(path).counts.get(name)
        return not counts or any(least <= count <= most for least, most in counts)

    def header(self, path: str) -> Outline:
        """Give an outline for its `packages`, `stars` and `settings`."""
        self.asked.add(_key(path, "*"))
        return self._outline(path)

    def file_at(self, base: str, suffixes: Iterable[str]) -> str:
        """Give the first file that a suffix makes of `base`, or nothing."""
        self.asked.add(_key(base))
        paths = ((base + suffix).removeprefix("/") for suffix in suffixes)
        return next((path for path in paths if path in self._paths), "")

    def ending(self, tail: str) -> list[str]:
        """Give the files whose path ends with a file name, or with a folder and a file name."""
        self.asked.add(_key("/", tail))
        if tail not in self._endings:
            self._endings[tail] = sorted(path for path in self._ending(tail) if path in self._paths)
        return self._endings[tail]

    def _scan_ending(self, tail: str) -> list[str]:
        if not self._named:
            for path in self._paths:
                self._named.setdefault(path[path.rfind("/") + 1 :], []).append(path)
        named = self._named.get(posixpath.basename(tail), ())
        return [path for path in named if f"/{path}".endswith(f"/{tail}")]

    def manifest(self, path: str) -> Outline | None:
        """Give the outline of a manifest, if there is one at this path."""
        self.asked.add(_MANIFESTS)
        return self._outline(path) if path in self._paths else None

    def manifests(self, *names: str) -> list[tuple[str, Outline]]:
        """Give the folder and outline of each manifest with one of these file names."""
        self.asked.add(_MANIFESTS)
        paths = (path for name in names for path in self.ending(name))
        return [(posixpath.dirname(path), self._outline(path)) for path in paths]

    def declarers(self, family: str, name: str) -> list[str]:
        """Give the files that have a symbol whose name ends with this part."""
        self.asked.add(_key(family, name))
        return self._declarers(family, name)

    def _in_family(self, paths: Iterable[str], family: str) -> list[str]:
        found = ((path, self.languages.of(path)) for path in set(paths))
        return sorted(path for path, language in found if language and language.family == family)

    def _find_declarers(self, family: str, name: str) -> list[str]:
        if self._declaring:
            return self._in_family(self._declaring(name), family)
        if family not in self._declared:
            index = self._declared[family] = {}
            for path in self._in_family(self._paths, family):
                for part in set(map(last_part, self._outline(path).kinds)):
                    index.setdefault(part, []).append(path)
        return self._declared[family].get(name, [])

    def definitions(self, family: str, name: str, most: int | None = None) -> list[tuple[str, str]]:
        """Give the path and full name of the symbols whose name ends with this part.

        `most` limits the number of files that are looked into.
        """
        return [
            (path, each)
            for path in self.declarers(family, name)[:most]
            for each in self._outline(path).kinds
            if last_part(each) == name
        ]
