"""Finds the code that still uses or overrides what was removed, renamed or moved."""

from __future__ import annotations

import builtins
import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from agent_guidance_code import Facts, language_of, resolves_calls

from .languages import (
    DECLARES_EVERYTHING,
    DYNAMIC,
    is_comment,
    is_inherent,
    is_marked_override,
    same_family,
)
from .removals import Removal, is_distinctive, last_part, owner_of
from .values import Finding, judged
from .worlds import Resolved, Worlds

_CATCH_ALLS = "__getattr__", "__getattribute__", "method_missing", "__call", "__callStatic", "__get"
# A field or import with a commoner name is looked for only in the files that import its file.
_MOST_USERS = 40
# The uses of a name with more definitions than this, such as `to_s`, are counted and not listed.
_MOST_NAMESAKES = 3
_VERBS = {"call": "calls", "import": "imports"}
_BY_NAME = "matched by name only"


def find_leftovers(removals: Sequence[Removal], worlds: Worlds) -> Iterator[Finding]:
    """Give the remaining uses and overrides of each removal."""
    by_file: dict[str, dict[str, list[_Removed]]] = defaultdict(lambda: defaultdict(list))
    for removed in (_Removed(each, worlds) for each in removals):
        suspects = removed.suspects()
        for path in suspects:
            by_file[path][removed.removal.word].append(removed)
        lives_on = removed.removal.successor and not removed.removal.is_renamed
        if suspects and removed.removal.kind == "method" and not (lives_on or removed.is_unique):
            old = removed.removal.file.old.symbols.get(removed.removal.name, ())
            worlds.share_name(removed.key[0], removed.removal.word, old)
        yield from removed.overrides()
    for path, by_word in sorted(by_file.items()):
        for resolved in worlds.resolve(path, by_word):
            words = {last_part(resolved.undone.target), last_part(resolved.now.target)}
            candidates = [each for word in sorted(words) for each in by_word.get(word, ())]
            if _goes_by_name(path) and not any(each.is_unique for each in candidates):
                yield from _judge_by_receiver(resolved, candidates, worlds)
            elif not resolved.now.path:
                yield from _judge(resolved, candidates, worlds)


def _goes_by_name(path: str) -> bool:
    return not resolves_calls(language_of(path) or "")


def _judge_by_receiver(
    resolved: Resolved, candidates: Sequence[_Removed], worlds: Worlds
) -> Iterator[Finding]:
    """Where nothing is resolved and others share a name, go by what is written before it."""
    path, now, _ = resolved
    for removed in (each for each in candidates if each.removal.kind not in ("import", "field")):
        for _, line in now.sites:
            doubt = removed.doubt_by_receiver(path, worlds.version(path).text(line, line))
            if doubt is not None:
                problem = f"{_VERBS.get(now.role, 'uses')} {removed.removal.fate}"
                yield judged(path, line, problem, removed.key[0], doubt or worlds.guard(path, line))


def _judge(resolved: Resolved, candidates: Sequence[_Removed], worlds: Worlds) -> Iterator[Finding]:
    path, now, undone = resolved
    meant = [each for each in candidates if each.key == undone[:2]]
    if undone.certainty == "resolved":
        meant = meant or [each for each in candidates if each.removal.kind == "import"]
    if meant and not _goes_by_name(path):
        removed, doubt = meant[0], meant[0].doubt(resolved)
    elif now.certainty == "possible" and (named := [e for e in candidates if e.is_unique]):
        removed, doubt = named[0], named[0].doubt_by_name(resolved)
    elif now.certainty == "possible" and (near := [e for e in candidates if path in e.neighbours]):
        removed, doubt = near[0], _BY_NAME
    else:
        return
    verb = _VERBS.get(now.role, "uses")
    problem, cause = f"{verb} {removed.removal.fate}", removed.removal.file.path
    for _, line in now.sites:
        yield judged(path, line, problem, cause, doubt or worlds.guard(path, line))


class _Removed:
    """One removal, and the reasons why a use of its name might work all the same."""

    def __init__(self, removal: Removal, worlds: Worlds) -> None:
        self.removal, self._worlds = removal, worlds
        self.key = removal.file.path, removal.name
        self._owner = owner_of(removal.name)

    def suspects(self) -> set[str]:
        """Give the files in which the name now leads nowhere."""
        removal, worlds = self.removal, self._worlds
        path, word = removal.file.path, removal.word
        if self._owner and word.startswith("__") and word.endswith("__"):
            return set()
        named = worlds.index.naming(word) if _goes_by_name(path) else ()
        users = {each for each in (*worlds.users("", word), *named) if same_family(each, path)}
        if removal.kind in ("import", "field") and len(users) > _MOST_USERS:
            users &= {path, *worlds.index.importers(path)}
        return users

    @functools.cached_property
    def is_unique(self) -> bool:
        """Whether nothing else in the project has its name, so that a match by name is telling."""
        if self.removal.kind in ("import", "field"):
            return False
        return not self._namesakes

    @functools.cached_property
    def _namesakes(self) -> set[tuple[str, str]]:
        others = self._worlds.defining(self.removal.word)
        return {(path, name) for path, name in others if same_family(path, self.key[0])}

    @functools.cached_property
    def neighbours(self) -> set[str]:
        """The files in which even a name that others share may well have meant it."""
        if not self.removal.is_renamed or not is_distinctive(self.removal.word):
            return set()
        return {self.key[0], *self._worlds.index.importers(self.key[0])}

    def doubt(self, resolved: Resolved) -> str:
        """Judge a use that is known to have meant what was removed."""
        removal = self.removal
        if doubt := self._still_defined:
            return doubt
        if removal.kind == "field" and language_of(self.key[0]) in DYNAMIC:
            return "it may be set elsewhere"
        if removal.successor or (self._is_imported_from_gone_file(resolved)):
            return self._moved_down()
        if self._owner:
            return self._moved_down() or self._inherited()
        if resolved.now.certainty == "other" and self._may_be_built_in(resolved.path):
            return "the name may now mean a built-in or a library's"
        if removal.kind == "import" and resolved.path == self.key[0] and not self._is_python():
            return "it may be in scope without that"
        stars = set(removal.file.new.facts.stars) - set(removal.file.old.facts.stars)
        return "it may come from a new wildcard import" if stars else ""

    def doubt_by_name(self, resolved: Resolved) -> str:
        """Judge a use of the name whose receiver is unknown.

        It is certain only if the name is one that no library is likely to have, and the change
        shows that it means to be rid of the name.
        """
        word, by_name = self.removal.word, _goes_by_name(resolved.path)
        is_meant = self._is_retired or (by_name and resolved.now.role == "call")
        if is_meant and is_distinctive(word) and not self._is_written_anew:
            facts = self._worlds.facts(resolved.path)
            if facts and word not in facts.local_names.split() and not self._still_defined:
                return self._inherited() if not self.removal.is_renamed else ""
        return _BY_NAME

    def doubt_by_receiver(self, path: str, line: bytes) -> str | None:
        """Judge a line that has the name. None means that it is of another definition."""
        removal, word = self.removal, re.escape(self.removal.word.encode())
        found = re.findall(rb"(?<![\w$])(?:(\w++)(?:\.|::?|->))?%s(?!\w)" % word, line)
        receivers = {each.decode() for each in found}
        owners = {last_part(owner_of(name)) for _, name in self._namesakes}
        if self._owner and last_part(self._owner) in receivers - owners:
            return self._still_defined or ("" if removal.is_renamed else self._inherited())
        is_own = receivers <= {"", "self"} and any(each == path for each, _ in self._namesakes)
        lives_on = removal.successor and not removal.is_renamed
        is_common = len(self._namesakes) > _MOST_NAMESAKES
        if is_own or lives_on or is_common or receivers <= owners - {""}:
            return None
        return _BY_NAME

    def overrides(self) -> Iterator[Finding]:
        """Give the methods that overrode or implemented it, and now stand alone."""
        removal, worlds = self.removal, self._worlds
        if removal.kind != "method" or not removal.successor or not removal.is_renamed:
            return
        new_word = last_part(removal.successor.symbol.name)
        owner = removal.successor.file.path, owner_of(removal.successor.symbol.name)
        for path, type_ in worlds.relatives(*owner, above=False):
            facts = worlds.facts(path) or Facts("")
            lines = {each.name: each.line for each in facts.symbols}
            name = f"{type_}.{removal.word}"
            if name in lines and f"{type_}.{new_word}" not in lines:
                doubt = "" if not worlds.index.bases(path, name) else "it overrides another too"
                doubt = doubt or self._still_defined or self._inherited()
                yield judged(path, lines[name], f"overrides {removal.fate}", self.key[0], doubt)

    @property
    def _is_retired(self) -> bool:
        """Whether nothing outside the project can be meant to take over the name."""
        return self.removal.is_renamed or self.removal.word.startswith("_")

    def _may_be_built_in(self, user: str) -> bool:
        word, facts = self.removal.word, self._worlds.facts(user)
        if self._is_python():
            return hasattr(builtins, word)
        return not is_distinctive(word) and (word.islower() or bool(facts and facts.stars))

    def _is_python(self) -> bool:
        return language_of(self.key[0]) == "python"

    def _is_imported_from_gone_file(self, resolved: Resolved) -> bool:
        """A deleted module of ours may also have made way for a dependency of the same name."""
        return self.removal.file.is_gone and (
            resolved.now.role == "import" and not self._worlds.change.alters_dependencies
        )

    @functools.cached_property
    def _still_defined(self) -> str:
        """Say why the file may define the name in a way that its parser does not see."""
        file, word = self.removal.file, re.escape(self.removal.word.encode())
        if file.new.facts.problem and (
            not file.new.facts.symbols or re.search(rb"\b%s\b" % word, file.new.content)
        ):
            return f"{file.path} could not be parsed in full"
        hooks = (f"{self._owner}.{each}".lstrip(".") for each in _CATCH_ALLS)
        for hook in (each for each in hooks if each in file.new.symbols):
            # One that is as it was may forward a removed member, but hardly a renamed one.
            if not self._is_retired or hook in file.edit.names:
                return f"{hook} may still provide it"
        if file.new.facts.language in DECLARES_EVERYTHING:
            return ""
        # As a string, a symbol, a key, or the argument of a macro.
        written = re.compile(
            rb"""["':]%s\b(?![ (]\w)|\b%s\s*+[:=](?![:=])|(?:!|define )[ ({]*+%s\b"""
            % (word, word, word)
        )
        if any(written.search(line) for line in file.added if not is_comment(line)):
            return f"{file.path} may now define it in another way"
        return ""

    @functools.cached_property
    def _is_written_anew(self) -> bool:
        """Whether the change adds code with the name, which then has another meaning too."""
        word = self.removal.word.encode()
        pattern, files = re.compile(rb"\b%s\b" % re.escape(word)), self._worlds.change.files
        return any(
            word in line and pattern.search(line) and not is_comment(line)
            for file in files.values()
            if word in file.new.content and word not in file.old.content
            for line in file.added
        )

    def _moved_down(self) -> str:
        below = self._worlds.relatives(self.key[0], self._owner, above=False) if self._owner else []
        defined = {
            (path, owner_of(name)) for path, name in self._worlds.defining(self.removal.word)
        }
        if (
            language_of(self.key[0]) in DYNAMIC
            and not self.removal.is_renamed
            and defined & set(below)
        ):
            return "a subclass defines it"
        return ""

    def _inherited(self) -> str:
        """Say why a type may still have a member that it no longer defines itself."""
        old = self.removal.file.old
        overloads = old.symbols.get(self.key[1], ())
        is_own = overloads and all(is_inherent(old, each) for each in overloads)
        if not self._owner or (is_own and is_distinctive(self.removal.word)):
            return ""
        above = self._worlds.relatives(self.key[0], self._owner, above=True)
        if outside := [name for path, name in above if not path]:
            return f"{outside[0]} may provide it"
        if any(is_marked_override(old, each) for each in overloads):
            return "it may be inherited"
        was, has = (each.facts.names.get(self._owner) for each in (old, self.removal.file.new))
        lost_a_trait = was and was.bases != (has.bases if has else ())
        return "it may now be derived" if lost_a_trait and old.facts.language == "rust" else ""
