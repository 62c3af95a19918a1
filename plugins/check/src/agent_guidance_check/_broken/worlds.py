"""Resolves names in the project as it is, and as it would be with what was removed put back."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from agent_guidance_code import Facts, Resolver, Symbol, Use, is_file_private

from .._change import Change, ChangedFile, Version
from .removals import changed_package, gone_symbols, last_part

if TYPE_CHECKING:
    from agent_guidance_code import IndexedCode

# Code that expects a name to be missing or a call to be wrong says so within a few lines.
_EXPECTS_FAILURE = re.compile(
    rb"\b(?:ImportError|ModuleNotFoundError|AttributeError|NameError|NoMethodError|hasattr"
    rb"|respond_to|method_exists|function_exists|class_exists|ts-expect-error|ts-ignore)\b"
    rb"|(?:[rR]aises\w{0,9}\(|except )TypeError"
)
_LINES_BEFORE, _LINES_AFTER = 2, 3
_MOST_RELATIVES = 200


class Resolved(NamedTuple):
    """What one reference of the file `path` leads to: `now`, and with the removals `undone`."""

    path: str
    now: Use
    undone: Use


class Worlds:
    """The project after a change, and the same with the change's removals undone.

    Attributes:
        shared_names: The file and name of each method that changed, and whose name others have
            too, and whether only that file can call it. A use of that name cannot be judged unless
            its receiver is known.
    """

    def __init__(self, change: Change, index: IndexedCode, check: Callable[[], None]) -> None:
        self.change, self.index, self.check_cancelled = change, index, check
        self._unlike = {
            path: each.facts if each else None for path, each in change.unlike_index.items()
        }
        self.shared_names: set[tuple[str, str, bool]] = set()
        self.version: Callable[[str], Version] = functools.lru_cache(50)(change.version)

    @functools.cached_property
    def now(self) -> Resolver:
        """Resolves the project as it is."""
        return self.index.resolver(self._unlike)

    @functools.cached_property
    def undone(self) -> Resolver:
        """Resolves the project with every removed file, name and overload put back."""
        files = self.change.files.values()
        restored = {each.path: _restored(each) for each in files if each.old.facts.language}
        return self.index.resolver(self._unlike | restored)

    def share_name(self, path: str, word: str, overloads: Sequence[Symbol]) -> None:
        """Add a method, as it was before the change, to `shared_names`."""
        private = [is_file_private(path, each.kind, each.signature) for each in overloads]
        self.shared_names.add((path, word, bool(private) and all(private)))

    def facts(self, path: str) -> Facts | None:
        """Give a file's facts after the change."""
        self.check_cancelled()
        return self._unlike[path] if path in self._unlike else self.index.facts(path)

    def users(self, path: str, name: str) -> set[str]:
        """Give the files that may use a symbol, or with no path a name that leads nowhere."""
        if self._unlike:
            return {*self.index.naming(last_part(name)), *self._unlike}
        return set(self.index.using(path, name))

    def defining(self, word: str) -> set[tuple[str, str]]:
        """Give the path and name of each symbol that has this last name after the change."""
        found = {each[:2] for each in self.index.defining(word) if each.path not in self._unlike}
        for path, facts in self._unlike.items():
            symbols = facts.symbols if facts else ()
            found.update((path, each.name) for each in symbols if last_part(each.name) == word)
        return found

    def resolve(self, path: str, words: Collection[str]) -> Iterator[Resolved]:
        """Resolve a file's uses of these words both ways, under whatever name it imports them."""
        if not (facts := self.facts(path)):
            return
        aliases = {n for n, each in facts.names.items() if each.alias and each.alias.word in words}
        for reference in facts.references:
            if reference.expression.word in words or reference.expression.word in aliases:
                part = Facts(facts.language, references=[reference])
                both = (each.resolve(path, part).uses for each in (self.now, self.undone))
                for uses in zip(*both, strict=False):
                    passed = (
                        e._replace(arguments=e.arguments or reference.arguments) for e in uses
                    )
                    yield Resolved(path, *passed)

    def relatives(self, path: str, name: str, *, above: bool) -> list[tuple[str, str]]:
        """Give a type's ancestors, or else its descendants. A library's type has no path."""
        found, step = [(path, name)], self.index.bases if above else self.index.derived
        for each in found:
            if each[0] and len(found) < _MOST_RELATIVES:
                found += [other for other in step(*each) if other not in found]
        return found[1:]

    def guard(self, path: str, line: int) -> str:
        """Give a doubt if the code around a line looks as if it expects that line to fail."""
        around = self.version(path).text(line - _LINES_BEFORE, line + _LINES_AFTER)
        return "the code there may expect that" if _EXPECTS_FAILURE.search(around) else ""


def _restored(file: ChangedFile) -> Facts:
    old, new = file.old.facts, file.new.facts
    if file.is_gone or changed_package(file):
        return old
    gone = set(gone_symbols(file))
    kept = {(each.name, each.parameters) for each in new.symbols}
    lost = [
        each
        for each in old.symbols
        if each.name in gone
        or (each.name in file.new.symbols and (each.name, each.parameters) not in kept)
    ]
    names = {name: each for name, each in old.names.items() if name not in file.new.symbols}
    return new._replace(symbols=[*new.symbols, *lost], names=names | dict(new.names))
