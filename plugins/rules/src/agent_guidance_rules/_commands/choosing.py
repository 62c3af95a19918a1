"""Picks the checks that a change calls for: CI's first, and others only where CI has none."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PurePosixPath

import attrs

from .._reading import Files, matches
from .._values import EVERYDAY, Check, in_turn
from .ci import ci_checks
from .conventions import usual_checks
from .recognising import Recogniser, ToolUse, known, purposes_named
from .selecting import can_select, selecting
from .shell import holds

_MOST_PACKAGES = 4


class Commands:
    """The checks of one project, read as they are first needed. Not thread-safe.

    Args:
        documented: The `path:line`, folder and text of each piece of code in its rule files.
        packages: The folders that hold a manifest.
    """

    def __init__(
        self, files: Files, documented: Iterable[tuple[str, str, str]], packages: Iterable[str]
    ) -> None:
        self._files = files
        self._recogniser = recogniser = Recogniser(files)
        self._packages = list(dict.fromkeys([".", *packages]))
        self._in_ci = ci_checks(files, recogniser)
        self._in_docs = [
            check
            for source, folder, code in documented
            for check in recogniser.checks(code, folder, source)
            if self._names_real_files(check)
        ]
        self._of_package = functools.cache(self._read_package)

    def for_change(self, paths: Collection[str], purposes: Collection[str]) -> list[Check]:
        """Give the checks for changes to some files; with no files, for the whole project."""
        chosen: list[Check] = []
        for check in self._in_ci:
            if _is_called_for(check, paths, purposes) and not _repeats(check, chosen):
                chosen.append(check)
        packages = [self._of_package(folder) for folder in self._folders(paths)]
        # A repository with CI has said which tools it uses, so only its tests may be guessed.
        guessable = {*purposes} - ({*EVERYDAY} - {"test"} if self._in_ci else set())
        tiers = [(self._in_docs, {*purposes})]
        for named, usual in packages:
            tiers += [(named, {*purposes}), (usual, guessable)]
        for tier, wanted in tiers:
            earlier = [*self._in_ci, *chosen]
            for check in tier:
                left = check.purposes & wanted - _served(check, earlier)
                left -= _served(check, chosen, same_tool=True)
                if "test" in check.purposes - left:  # It would run the tests again.
                    continue
                if _is_called_for(attrs.evolve(check, purposes=left), paths, wanted) and not any(
                    _varies(check, other) for other in chosen
                ):
                    chosen.append(check)
        order = [*EVERYDAY, *purposes]
        chosen.sort(key=lambda c: max(order.index(p) for p in c.purposes if p in order))
        # Jobs that build in several ways would each overwrite the other's build.
        builds = next((check.needs for check in chosen if check.needs), ())
        first = next((place for place, check in enumerate(chosen) if check.needs), 0)
        return [*chosen[:first], *builds, *chosen[first:]]

    def for_tests(self, tests: Sequence[str]) -> str | None:
        """Give one line that runs these test files, or else the one that runs all tests."""
        checks = self.for_change(tests, ["test"])
        in_use = {tool for check in checks for tool in check.tools}
        groups: dict[ToolUse, list[str]] = {}
        for test in tests:
            if runners := [use for use in self._recogniser.test_runners if can_select(use, test)]:
                # With `uv run` and its like, a runner starts in the project's environment.
                runner = max(
                    runners,
                    key=lambda use: (use.name in in_use, len(use.folder), "run" in use.start),
                )
                groups.setdefault(runner, []).append(test)
        whole = self.for_change(tests[:1], ["test"])
        builds = [check for check in whole if "test" not in check.purposes]
        if not groups:
            return in_turn([*builds, *[c for c in whole if c not in builds][:1]]) or None
        language = next(iter(groups)).suffixes
        own = (selecting(use, group) for use, group in groups.items() if use.suffixes == language)
        return in_turn([*builds, *own])

    def _folders(self, paths: Collection[str]) -> list[str]:
        """Give the packages that hold the paths and then the root, or else the topmost ones."""
        nearest = {
            next((str(f) for f in (path, *path.parents) if str(f) in self._packages), ".")
            for path in map(PurePosixPath, paths)
        }
        touched = [folder for folder in self._packages if folder in nearest - {"."}]
        if touched:
            return [*touched[:_MOST_PACKAGES], "."]
        return self._packages[: 1 + _MOST_PACKAGES]

    def _read_package(self, folder: str) -> tuple[list[Check], list[Check]]:
        """Give the checks among a package's tasks, and those that are usual for its tools."""
        tasks = sorted(
            self._recogniser.tasks(folder),
            key=lambda task: (not purposes_named(task.name), len(task.name)),
        )
        named = [
            check
            for task in tasks
            # Beside CI's checks, only a task that is named as a check is offered as one.
            if task.name != "default" and (purposes_named(task.name) or not self._in_ci)
            for check in self._recogniser.checks(task.command, folder, task.source)
            if not (self._in_ci and check.purposes == {"generated"})
        ]
        return named, list(usual_checks(self._files, self._recogniser, folder))

    def _names_real_files(self, check: Check) -> bool:
        """Docs also show examples, such as `pytest tests/test_something.py`."""
        words = check.command.split()[1:]
        return not any(
            "::" in word or PurePosixPath(word).suffix in check.suffixes for word in words
        )


@functools.cache
def _code_suffixes() -> frozenset[str]:
    kinds = known("files").keys() - {"web", "css", "yaml", "prose"}
    return frozenset(suffix for kind in kinds for suffix in known("files")[kind].split())


def _is_called_for(check: Check, paths: Collection[str], purposes: Collection[str]) -> bool:
    if check.purposes.isdisjoint(purposes):
        return False
    return not paths or any(_looks_at(check, path) for path in paths)


def _looks_at(check: Check, path: str) -> bool:
    if not holds(check.folder, path) or (check.filters and not matches(path, check.filters)):
        return False
    suffix = PurePosixPath(path).suffix.lower()
    is_prose = suffix in known("files")["prose"].split()
    # Templates and fixtures can break tests in any language, and a package's settings any check.
    is_at_top = str(PurePosixPath(path).parent) == check.folder
    if not is_prose and suffix not in _code_suffixes() and ("test" in check.purposes or is_at_top):
        return True
    if check.suffixes:
        return suffix in check.suffixes or not suffix
    return not is_prose or check.purposes != {"test"}


def _programs(check: Check) -> set[str]:
    return {tool.partition(" ")[0] for tool in check.tools}


def _arguments(check: Check) -> set[str]:
    return {word for word in check.command.split() if not word.startswith("-")}


def _repeats(check: Check, chosen: Iterable[Check]) -> bool:
    """Whether CI's command only varies one that is chosen, as each job of a matrix does."""
    here = [other for other in chosen if other.folder == check.folder]
    if "test" in check.purposes:
        return any(
            "test" in other.purposes and _programs(check) <= _programs(other) for other in here
        )
    return any({*check.tools} <= {*o.tools} and _arguments(o) <= _arguments(check) for o in here)


def _varies(check: Check, other: Check) -> bool:
    """Whether a task is a part or variant of another, as `test:db:mysql` is of `test`."""
    is_longer = check.command.startswith(tuple(other.command + mark for mark in ":-_"))
    return is_longer and check.folder == other.folder and check.purposes <= other.purposes


def _served(check: Check, chosen: Sequence[Check], *, same_tool: bool = False) -> set[str]:
    """Give the purposes that the chosen checks already serve, for a check's kind of file."""

    def alike() -> Iterator[Check]:
        for other in chosen:
            near = holds(other.folder, check.folder) or holds(check.folder, other.folder)
            same_files = not (other.suffixes and check.suffixes) or other.suffixes & check.suffixes
            if near and same_files and not (same_tool and set(other.tools).isdisjoint(check.tools)):
                yield other

    return {purpose for other in alike() for purpose in other.purposes}
