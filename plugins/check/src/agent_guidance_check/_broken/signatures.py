"""Finds the calls that fitted a function's old parameters, and do not fit the new ones."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

from agent_guidance_code import (
    Arguments,
    Parameter,
    Symbol,
    Use,
    language_of,
    misfit,
    resolves_calls,
)

from .._change import ChangedFile
from .languages import CONSTRUCTORS, SCRIPTS, TAKES_EXTRA_ARGUMENTS, is_marked_override, same_family
from .removals import Removal, is_distinctive, last_part, owner_of
from .values import Finding, judged
from .worlds import Resolved, Worlds


def find_misfits(removals: Sequence[Removal], worlds: Worlds) -> Iterator[Finding]:
    """Check the calls of each function whose parameters changed, wherever it now is."""
    for file in worlds.change.files.values():
        for name in sorted(file.old.symbols.keys() & file.new.symbols.keys()):
            yield from _Signature(file, name, file, name, worlds).findings()
    for each in removals:
        if each.successor:
            new_file, new_name = each.successor.file, each.successor.symbol.name
            for name in each.file.old.symbols:
                moved = new_name + name.removeprefix(each.name)
                if f"{name}.".startswith(f"{each.name}.") and moved in new_file.new.symbols:
                    yield from _Signature(each.file, name, new_file, moved, worlds).findings()


class _Signature:
    """The overloads of a function before and after the change."""

    def __init__(
        self, old_file: ChangedFile, old_name: str, file: ChangedFile, name: str, worlds: Worlds
    ) -> None:
        self._old_file, self._file, self._name, self._worlds = old_file, file, name, worlds
        self._old, self._new = map(
            _functions, (old_file.old.symbols[old_name], file.new.symbols[name])
        )
        self._key, self._word, self._owner = (file.path, name), last_part(name), owner_of(name)
        self._where = f"{name} ({file.path}:{self._new[0].line})"

    def findings(self) -> Iterator[Finding]:
        """Give the calls and overrides that are left behind."""
        if not resolves_calls(self._file.new.facts.language):
            yield from self._calls_by_name()
        elif not all(any(_covers(new, old) for new in self._new) for old in self._old):
            if self._owner and not self._is_constructor() and not self._is_unique:
                self._worlds.share_name(self._file.path, self._word, self._old)
            targets = self._targets()
            words = {last_part(name) for _, name in targets}
            for path in sorted(self._callers(targets)):
                for resolved in self._worlds.resolve(path, words | {"default"}):
                    if resolved.now.role == "call":
                        yield from self._judge(resolved, targets)
            yield from self._overrides()

    def _is_constructor(self) -> bool:
        return bool(self._owner) and self._word in (*CONSTRUCTORS, last_part(self._owner))

    def _targets(self) -> set[tuple[str, str]]:
        """Give what a call of it resolves to: for a constructor, also each class that it makes."""
        if not self._is_constructor():
            return {self._key}
        built = [(self._file.path, self._owner)]
        for each in built if self._word in CONSTRUCTORS else ():
            for path, name in self._worlds.index.derived(*each):
                facts = self._worlds.facts(path)
                has_own = not facts or any(e.name == f"{name}.{self._word}" for e in facts.symbols)
                is_plain = self._worlds.index.bases(path, name) == [each]
                if is_plain and not has_own and (path, name) not in built:
                    built.append((path, name))
        return {self._key, *built}

    def _callers(self, targets: set[tuple[str, str]]) -> set[str]:
        worlds = self._worlds
        paths = {path for target in targets for path in worlds.users(*target)}
        # Where a language has overloads, a call that fits none of them is left unresolved.
        if self._is_unique or self._file.new.facts.package:
            paths |= worlds.users("", self._word)
        return {path for path in paths if same_family(path, self._file.path)}

    @functools.cached_property
    def _is_unique(self) -> bool:
        """Whether the name is only this function's, and its overrides'."""
        if self._is_constructor():
            return False
        kin = (self._worlds.relatives(*self._key, above=above) for above in (True, False))
        return self._worlds.defining(self._word) <= {self._key}.union(*kin)

    def _judge(self, resolved: Resolved, targets: set[tuple[str, str]]) -> Iterator[Finding]:
        path, now, undone = resolved
        use = now if now.path else undone
        if use[:2] in targets:
            doubt = "" if now.path else self._inherited()
        elif not use.path and use.certainty == "possible" and self._is_unique:
            doubt = "" if is_distinctive(self._word) else "matched by name only"
        else:
            return
        if not use.arguments and language_of(path) == "rust":
            yield from self._uncompared(path, now, "arguments inside a macro are not compared")
        passed = use.arguments and self._counted(use.arguments, path, now.sites[0][1])
        if not passed or all(misfit(each.parameters, passed) for each in self._old):
            return
        reasons = [misfit(each.parameters, passed) for each in self._new]
        for caller, line in now.sites:
            shift = self._shift(passed) if self._is_untouched(path, caller) else ""
            if reason := shift or (all(reasons) and reasons[0]):
                unsure = doubt or self._wrapped() or self._worlds.guard(path, line)
                unsure = unsure or ("" if shift else self._tolerated(path, reason))
                problem = f"calls {self._where} and {reason}"
                yield judged(path, line, problem, self._file.path, unsure)

    def _counted(self, passed: Arguments, path: str, line: int) -> Arguments:
        """Count what a spread passes in Go, where it cannot fill just any parameters."""
        old = self._old[0].parameters or ()
        if not passed.spread or self._file.new.facts.language != "go":
            return passed
        if passed.positional or any(each.kind == "rest" for each in old):
            return passed._replace(spread=not passed.positional)
        # In `f(g())`, `g` gives as many results as `f` took, unless it has changed too.
        text, files = self._worlds.version(path).text(line, line), self._worlds.change.files
        changed = {last_part(name) for file in files.values() for name in file.edit.names}
        if any(f"{word}(".encode() in text for word in changed - {self._word}):
            return passed
        return Arguments(len(_by_position(old)))

    def _is_untouched(self, path: str, caller: str) -> bool:
        file = self._worlds.change.files.get(path)
        return not file or file.old.own_lines.get(caller) == file.new.own_lines.get(caller)

    def _shift(self, passed: Arguments) -> str:
        """Say if an argument that was not moved now reaches another parameter."""
        if len(self._old) > 1 or len(self._new) > 1 or passed.spread:
            return ""
        old, new = (_by_position(each[0].parameters) for each in (self._old, self._new))
        count = passed.positional - (passed.unbound and _has_receiver(self._new[0]))
        for was, now in list(zip(old, new, strict=False))[:count]:
            is_moved = (was in new or now in old) and old.count(was) == new.count(now) == 1
            if was.strip("_") != now.strip("_") and is_moved:
                return f"passes '{was}' where it now takes '{now}'"
        return ""

    def _tolerated(self, path: str, reason: str) -> str:
        languages = {language_of(path), language_of(self._file.path)}
        lenient = TAKES_EXTRA_ARGUMENTS if "at most" in reason else SCRIPTS
        return "the language allows that" if languages & lenient else ""

    def _wrapped(self) -> str:
        if self._file.new.facts.problem and not self._old_file.old.facts.problem:
            return f"{self._file.path} could not be parsed in full"
        if self._file.new.facts.language != "python":
            return ""
        old, new = (
            {line for line in version.lines[e[0].first_line - 1 : e[0].line] if line[:1] == b"@"}
            for version, e in ((self._old_file.old, self._old), (self._file.new, self._new))
        )
        plain = {b"@staticmethod", b"@classmethod"}
        return "a new decorator may adapt the call" if new - old - plain else ""

    def _inherited(self) -> str:
        was_own = not any(is_marked_override(self._old_file.old, each) for each in self._old)
        if was_own and is_distinctive(self._word):
            return ""
        above = self._worlds.relatives(self._file.path, self._owner, above=True)
        outside = [name for path, name in above if not path]
        return f"{outside[0]} may have an overload that fits" if outside else ""

    def _overrides(self) -> Iterator[Finding]:
        """Give the overrides that still have the old parameters."""
        if self._is_constructor() or len(self._old) > 1 or len(self._new) > 1:
            return
        old, new = (_by_position(each[0].parameters) for each in (self._old, self._new))
        for path, name in (
            self._worlds.relatives(*self._key, above=False) if len(old) != len(new) else ()
        ):
            facts = self._worlds.facts(path)
            own = [each for each in (facts.symbols if facts else ()) if each.name == name]
            if len(own) == 1 and len(_by_position(own[0].parameters)) == len(old):
                is_open = any(each.kind == "rest" for each in own[0].parameters or ())
                if not is_open and not _covers(own[0], self._new[0]):
                    # Only a language with packages holds an override to the same parameters.
                    doubt = "" if facts and facts.package else "it may never be given the new ones"
                    problem = f"overrides {self._where} with its old parameters"
                    yield judged(path, own[0].line, problem, self._file.path, doubt)

    def _calls_by_name(self) -> Iterator[Finding]:
        """Where arguments are not counted, point to the calls that the change did not touch."""
        old, new = ([each.signature for each in e] for e in (self._old, self._new))
        if self._new[0].kind not in ("function", "method") or _commas(old) == _commas(new):
            return
        for path in sorted(self._worlds.users(*self._key)):
            for _, now, _ in self._worlds.resolve(path, {self._word}):
                if now[:2] == self._key:
                    doubt = "arguments are not compared in this language"
                    yield from self._uncompared(path, now, doubt)

    def _uncompared(self, path: str, call: Use, doubt: str) -> Iterator[Finding]:
        problem = f"calls {self._where}, whose parameters changed"
        for caller, line in call.sites:
            if self._is_untouched(path, caller):
                yield judged(path, line, problem, self._file.path, doubt)


def _functions(symbols: Sequence[Symbol]) -> Sequence[Symbol]:
    """Leave out a field that has the name of a method."""
    return [each for each in symbols if each.parameters is not None] or symbols


def _commas(signatures: Sequence[str]) -> set[tuple[int, bool]]:
    """Tell signatures apart by how many of their parameters have no default."""
    return {(e.count(",") - e.count("="), "(" in e and "()" not in e) for e in signatures}


def _by_position(parameters: Sequence[Parameter] | None) -> list[str]:
    return [each.name for each in parameters or () if each.kind in ("plain", "position")]


def _has_receiver(symbol: Symbol) -> bool:
    return any(each.kind == "receiver" for each in symbol.parameters or ())


def _covers(new: Symbol, old: Symbol) -> bool:
    """Whether every call that fitted the old parameters plainly fits the new ones."""
    if new.parameters is None or old.parameters is None:
        return True
    count = len(old.parameters)
    kept, added = new.parameters[:count], new.parameters[count:]
    return kept == old.parameters and all(each.optional for each in added)
