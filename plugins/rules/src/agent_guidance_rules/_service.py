"""The service that other plugins use. The parsers load when it is first asked something."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from agent_guidance import Project, Services, counted
from agent_guidance_search import Search
from agent_guidance_stack import Stack

from ._values import EVERYDAY, Check, Passage

if TYPE_CHECKING:
    from ._survey import Survey

_IDLE_SECONDS = 1800
_FILES_HEEDED = 3


class Rules:
    """The rules and checks of the caller's project. With no readable project, there are none."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._has_project = services.project is not None and services.project.readable
        self._surveyed: Survey | None = None  # One call sees one state of the project.

    def passages(
        self, task: str, paths: Sequence[str] | None = None, limit: int = 4
    ) -> list[Passage]:
        """Give the passages that bear on a task and on some files, best first.

        What the caller's client has loaded by itself is left out.

        Args:
            task: May be empty, to go by the files alone.
            paths: The files that will change. By default, those where the task will likely land.
            limit: The most passages to give.
        """
        if not self._has_project:
            return []
        from ._prose.choosing import FIELDS, choose, fill

        with self._survey() as survey:
            rule_files = survey.rule_files
        if not rule_files:
            return []
        if paths is None:
            paths = self._landing(task, {file.path for file in rule_files})
        project = self._services.get(Project)
        index = self._services.get(Search).index(
            "rules", FIELDS, partition=project.key + project.view
        )
        with self._survey() as survey:
            fill(index, survey.rule_files)
            chosen = choose(index, survey.rule_files, task, paths, self._services.caller.client)
            return list(itertools.islice(chosen, limit))

    def unread_files(self) -> list[str]:
        """List the rule files that apply to all work here, and that the client has not loaded."""
        if not self._has_project:
            return []
        from ._prose.choosing import already_loaded

        with self._survey() as survey:
            rule_files = survey.rule_files
        loaded = already_loaded(rule_files, self._services.caller.client)
        known = {passage.text for file in loaded for passage in file.passages}
        unread = []
        for file in rule_files:
            texts = {passage.text for passage in file.passages}
            if file.always and not file.is_scoped and not texts <= known:
                unread.append(file.path)
                known |= texts
        return unread

    def checks(
        self, paths: Collection[str] = (), purposes: Collection[str] = EVERYDAY
    ) -> list[Check]:
        """Give the commands that check a change to some files, or else the whole project.

        CI's commands come first. The repository's docs and task runners, and last the usual
        commands of its tools, fill in only what CI leaves open. A build stands before the
        checks that need it.
        """
        if not self._has_project:
            return []
        stack = self._services.get(Stack)
        with self._survey() as survey:
            return survey.commands(stack).for_change(paths, purposes)

    def test_command(self, tests: Sequence[str]) -> str | None:
        """Give one command that runs these test files: those in the first one's language.

        Where the runner cannot be given files, it is the command that runs all the tests.
        """
        if not self._has_project or not tests:
            return None
        stack = self._services.get(Stack)
        with self._survey() as survey:
            return survey.commands(stack).for_tests(tests)

    def note(self) -> str:
        """Give a line on the files that could not be read so far; nothing if all could."""
        if not self._has_project:
            return ""
        with self._survey() as survey:
            problems = list(survey.files.problems.items())
        if not problems:
            return ""
        others = f"; and {counted(len(problems) - 2, 'more file')}" if len(problems) > 2 else ""
        return f"Not read: {'; '.join(f'{path} ({why})' for path, why in problems[:2])}{others}."

    def outdated(self) -> list[str]:
        """Name the rules that speak of files or symbols that the project no longer has."""
        if not self._has_project:
            return []
        from ._prose.outdated import outdated

        with self._survey() as survey:
            rule_files, paths = survey.rule_files, survey.files.paths
        return outdated(self._services.get(Project), rule_files, paths)

    @contextlib.contextmanager
    def _survey(self) -> Iterator[Survey]:
        from ._survey import Surveyor

        project = self._services.get(Project)
        surveyor = self._services.keep(
            (Surveyor, project.root, project.view), Surveyor, idle=_IDLE_SECONDS
        )
        with surveyor.lock:
            self._surveyed = self._surveyed or surveyor.current(project)
            yield self._surveyed

    def _landing(self, task: str, passed_over: Collection[str]) -> list[str]:
        """Give the files where a task will likely land, if the `code` plugin can tell."""
        if not task or not self._services.app.registry.is_enabled("code"):
            return []
        from agent_guidance_code import Code

        landing = self._services.get(Code).landing(task)
        files = [file for file in landing.files if file.path not in passed_over][:_FILES_HEEDED]
        return [file.path for file in files if file.chance >= files[0].chance / 3]
