"""Works out which names a change took away, and where each went."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from agent_guidance_code import Symbol

from .._change import Change, ChangedFile, Version
from .languages import FIELDS_APART

_WORD = re.compile(rb"\w++")
_COMPOUND = re.compile(r"[a-z\d][A-Z]|[^\W_]_[^\W_]|^_[^\W_]|[A-Z][A-Z][a-z]{2}")
# The share of their words that two definitions must have in common to be one, renamed.
_ALIKE = 0.6
# What other evidence adds to that share.
_LIKE_NAME, _SAME_PLACE, _OTHER_FILE = 0.3, 0.2, -0.1
_MOST_COMPARED = 300


def last_part(name: str) -> str:
    """Give `total` of `Cart.total`."""
    return name.rpartition(".")[2]


def owner_of(name: str) -> str:
    """Give `Cart` of `Cart.total`."""
    return name.rpartition(".")[0]


def is_distinctive(word: str) -> bool:
    """Whether a name has several words or is private, so that a library is unlikely to share it."""
    return bool(_COMPOUND.search(word))


class Placed(NamedTuple):
    """A symbol and its file."""

    file: ChangedFile
    symbol: Symbol


class Removal(NamedTuple):
    """A qualified name that a file no longer has.

    Attributes:
        kind: That of its symbol, or else `field` or `import`.
        successor: The new definition that it was renamed or moved to.
    """

    file: ChangedFile
    name: str
    kind: str
    successor: Placed | None = None

    @property
    def word(self) -> str:
        """The last part of its name."""
        return last_part(self.name)

    @property
    def is_renamed(self) -> bool:
        """Whether it lives on under another last name."""
        return bool(self.successor and last_part(self.successor.symbol.name) != self.word)

    @property
    def fate(self) -> str:
        """Its name and what became of it, to follow a verb such as `uses`."""
        if self.kind == "import":
            return f"{self.name}, which {self.file.path} no longer imports or exports"
        if not self.successor:
            return f"{self.name}, which was removed from {self.file.path}"
        file, symbol = self.successor
        place = f"{file.path}:{symbol.line}"
        if symbol.name != self.name:
            return f"{self.name}, which is now {symbol.name} ({place})"
        package = file.new.facts.package
        into = f"{package} ({place})" if package != self.file.old.facts.package else place
        return f"{self.name}, which moved from {self.file.path} to {into}"


def find_removals(change: Change) -> list[Removal]:
    """Give what was removed. The members of a type that is gone altogether are left out."""
    additions, removals = _Additions(change), []
    for file in change.files.values():
        gone = {name: file.old.symbols[name][0] for name in gone_symbols(file)}
        successors: dict[str, Placed | None] = {}
        for name in sorted(gone):
            owner = owner_of(name)
            if owner in gone and not successors.get(owner):
                continue
            heir = successors.get(owner)
            if heir and f"{heir.symbol.name}.{last_part(name)}" in heir.file.new.symbols:
                continue
            successors[name] = additions.successor(
                file, gone[name], heir.symbol.name if heir else owner
            )
            removals.append(Removal(file, name, gone[name].kind, successors[name]))
        for name, kind in _gone_names(file):
            if owner_of(name) not in gone:
                removals.append(Removal(file, name, kind))
    return removals


def changed_package(file: ChangedFile) -> bool:
    """Whether all that a file defines now lies in another package or namespace."""
    old, new = file.old.facts.package, file.new.facts.package
    return bool(old and new and old != new)


def gone_symbols(file: ChangedFile) -> list[str]:
    """Give the names of the symbols that a file has no more, in any form."""
    if changed_package(file):
        return list(file.old.symbols)
    return [
        name for name in file.old.symbols if not _binds(file.new, name) or _left_a_field(file, name)
    ]


def _left_a_field(file: ChangedFile, name: str) -> bool:
    """Whether a method is gone, and only the field that always shared its name remains."""
    was = file.old.facts.names.get(name)
    is_method = any(each.kind == "method" for each in file.old.symbols[name])
    is_apart = file.old.facts.language in FIELDS_APART
    return bool(was and was.value) and is_method and is_apart and name not in file.new.symbols


def _binds(version: Version, name: str) -> bool:
    meaning = version.facts.names.get(name)
    return name in version.symbols or bool(meaning and (meaning.alias or meaning.value))


def _gone_names(file: ChangedFile) -> Iterator[tuple[str, str]]:
    """Give the fields, imports and exports that a file has no more. They are not symbols."""
    for name, meaning in file.old.facts.names.items():
        if name in file.old.symbols or _binds(file.new, name):
            continue
        if meaning.alias:
            yield name, "import"
        elif meaning.value:
            yield name, "field"


class _Additions:
    """The symbols that a change added, among which a removed one may live on."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._words: dict[tuple[str, str], frozenset[bytes]] = {}

    @functools.cached_property
    def _added(self) -> Mapping[tuple[str, str], Sequence[Placed]]:
        """Each under its last name, and under its owner and kind."""
        found = defaultdict(list)
        for file in self._change.files.values():
            for name, (symbol, *_) in file.new.symbols.items():
                if name not in file.old.symbols or changed_package(file):
                    found["", last_part(name)].append(Placed(file, symbol))
                    found[symbol.kind, owner_of(name)].append(Placed(file, symbol))
        return found

    def successor(self, file: ChangedFile, symbol: Symbol, owner: str) -> Placed | None:
        """Give the addition that is most like a removed symbol, if any is enough so."""
        namesakes = self._added.get(("", last_part(symbol.name)), ())
        siblings = self._added.get((symbol.kind, owner), ())
        if moved := [each for each in namesakes if each.symbol.name == symbol.name]:
            namesakes, siblings = moved, ()
        near = [*(e for e in siblings if e.file is file), *namesakes, *siblings[:_MOST_COMPARED]]
        words, best, most = _words(file.old, symbol), None, 0.0
        for each in near[:_MOST_COMPARED]:
            key = each.file.path, each.symbol.name
            if key not in self._words:
                self._words[key] = _words(each.file.new, each.symbol)
            likeness = len(words & self._words[key]) / (len(words | self._words[key]) or 1)
            if each.symbol.name == symbol.name:
                likeness += 1
            elif each.file is not file and not file.is_gone:
                likeness += _OTHER_FILE
            elif _is_part(last_part(symbol.name), last_part(each.symbol.name)):
                likeness += _LIKE_NAME
            elif each.file is file and likeness + _SAME_PLACE >= _ALIKE:
                is_in_place = _before(file.old, symbol) == _before(file.new, each.symbol)
                likeness += _SAME_PLACE if is_in_place else 0
            if likeness >= _ALIKE and likeness > most:
                best, most = each, likeness
        return best


def _before(version: Version, symbol: Symbol) -> str:
    """Name the symbol that starts last before one, which tells where in its file it stands."""
    earlier = (each for each in version.facts.symbols if each.line < symbol.line)
    return max(((each.line, each.name) for each in earlier), default=(0, ""))[1]


def _is_part(word: str, other: str) -> bool:
    """Whether one name is the other with something added, or in another case."""
    shorter, longer = sorted((each.lower().replace("_", "") for each in (word, other)), key=len)
    return shorter in longer and 2 * len(shorter) >= len(longer)


def _words(version: Version, symbol: Symbol) -> frozenset[bytes]:
    words = frozenset(_WORD.findall(version.text(symbol.line, symbol.end_line)))
    return words - {last_part(symbol.name).encode()}
