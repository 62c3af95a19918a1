"""Tells what a command checks, by following tasks and scripts down to known tools."""

from __future__ import annotations

import functools
import posixpath
import re
from collections.abc import Iterator, Sequence

import attrs

from .._reading import Files, items, mapping, table
from .._values import Check
from .shell import HOUSEKEEPING, ScriptCommand, join, split
from .tasks import Task, called_tasks, computes_tasks, tasks_in

_DEEPEST_CALL = 4
_ALIASES = {"mvnw": "mvn", "gradlew": "gradle", "cross": "cargo"}
_LANGUAGES = {"npm": "js", "composer": "php", "rake": "ruby", "tox": "python", "nox": "python"}
_NO_CHECK = {"--version", "--help", "--no-run", "--watch", "--watchAll", "--init", "--notest"}
_NO_CHECK |= {"-DskipTests", "-DskipTests=true", "-Dmaven.test.skip", "-Dmaven.test.skip=true"}
_INSTALLS = {"install", "--install", "ci", "publish"}
# What these start is the project's own code, or a package that it depends on.
_PROJECT_WRAPPERS = {"python", "python3", "npx", "bundle", "php"}
_PYTHON = re.compile(r"py(?:py)?(?:\d|$|-)|3\.\d")
# With these, `go test` fuzzes or benchmarks.
_MEASURES = re.compile(r"-(?:fuzz|bench)(?:=|$)")
_FOLDER_OPTIONS = "-C", "--prefix", "--dir", "--cwd"


@attrs.frozen
class ToolUse:
    """A known tool that a command ends up running.

    Attributes:
        start: The words that start it, without its options: `uv run pytest`.
        arguments: The words after its program.
        variables: What is set for it, such as `TZ=UTC`.
    """

    name: str
    purpose: str
    suffixes: frozenset[str] = frozenset()
    start: tuple[str, ...] = ()
    folder: str = "."
    arguments: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()


def known(key: str) -> dict[str, str]:
    """Give a table of `tools.toml` that maps names to strings."""
    found: dict[str, str] = table("_commands/tools.toml")[key]
    return found


@functools.cache
def _tools() -> dict[str, list[ToolUse]]:
    """Give the known tools by program, those of more words first."""
    by_program: dict[str, list[ToolUse]] = {}
    for key, names in table("_commands/tools.toml")["tools"].items():
        purpose, kind = key.split()
        suffixes = frozenset(known("files").get(kind, "").split())
        for name in names:
            by_program.setdefault(name.split()[0], []).append(ToolUse(name, purpose, suffixes))
    for tools in by_program.values():
        tools.sort(key=lambda tool: -tool.name.count(" "))
    return by_program


def _unwrapped(words: Sequence[str]) -> Sequence[str]:
    """Drop what only starts another program, as in `uv run --frozen python -m pytest`."""
    wrappers = table("_commands/tools.toml")["wrappers"]
    while True:
        taken = next((n for n in (3, 2, 1) if " ".join(words[:n]) in wrappers["names"]), 0)
        if not taken:
            return words
        words = words[taken:]
        while words and (words[0].startswith("-") or "=" in words[0]):
            words = words[2 if words[0] in wrappers["valued"] else 1 :]


def purposes_named(name: str) -> list[str]:
    """Give the purposes that the words of a task's name suggest."""
    words = set(re.split(r"[^a-z]+", name.lower().replace("test", " test")))
    return [purpose for purpose, cues in known("names").items() if words & set(cues.split())]


class Recogniser:
    """Recognises the commands of one project.

    Attributes:
        test_runners: Every use of a test runner that was met, in order.
    """

    def __init__(self, files: Files) -> None:
        self.test_runners: list[ToolUse] = []
        self.tasks = functools.cache(functools.partial(tasks_in, files))
        self._files = files
        self._followed: dict[tuple[str, str], list[ToolUse]] = {}

    def check(self, command: ScriptCommand, source: str) -> Check | None:
        """Give the command as a check, if it is one."""
        uses = list(self._uses(command, 0))
        if not uses or not command.is_whole:
            return None
        limited = all(use.suffixes for use in uses)
        return Check(
            command=command.text,
            folder=command.folder,
            purposes=frozenset(use.purpose for use in uses),
            source=source,
            tools=tuple(dict.fromkeys(use.name for use in uses)),
            suffixes=frozenset().union(*(use.suffixes for use in uses if limited)),
        )

    def checks(self, script: str, folder: str, source: str) -> list[Check]:
        """Give the checks among a script's commands."""
        return [check for each in split(script, folder) if (check := self.check(each, source))]

    def is_build(self, command: ScriptCommand) -> bool:
        """Whether a command builds what later checks load: CMake's, or a package's `build`."""
        program = posixpath.basename(command.words[0])
        if program in known("programs")["build"].split():
            return _NO_CHECK.isdisjoint(command.words) and not _INSTALLS.intersection(command.words)
        return called_tasks([program, *command.words[1:]]) == ("npm", ["build"])

    def may_generate(self, command: ScriptCommand) -> bool:
        """Whether a command runs a task or script of the project, or a known generator."""
        words = _unwrapped(command.words)
        if not words or _INSTALLS.intersection(words):
            return False
        program = posixpath.basename(words[0])
        return (
            bool(called_tasks([program, *words[1:]])[0])
            or join(command.folder, words[0]) in self._files.paths
            or _ALIASES.get(program, program) in known("programs")["generate"].split()
            or program in _tools()
            or command.words[0] in _PROJECT_WRAPPERS
        )

    def _uses(self, command: ScriptCommand, depth: int) -> Iterator[ToolUse]:
        words, folder = list(_unwrapped(command.words)), command.folder
        if not words or _NO_CHECK.intersection(words) or any(map(_MEASURES.match, words)):
            return
        wrapper = command.words[: len(command.words) - len(words)]
        for option in _FOLDER_OPTIONS:
            if option in words[:-1]:
                place = words.index(option)
                folder = join(folder, words[place + 1])
                del words[place : place + 2]
        if not words:
            return
        if tools := self._tools(words, wrapper, folder, command.variables):
            yield from tools
            if tools[0].name in ("pre-commit run", "prek run"):
                yield from self._hooks(tools[0])
        elif depth < _DEEPEST_CALL:
            yield from self._called(words, wrapper, folder, depth)

    def _tools(
        self,
        words: Sequence[str],
        wrapper: Sequence[str],
        folder: str,
        variables: tuple[str, ...] = (),
    ) -> list[ToolUse]:
        """Give the known tool that some words start, once for each of its purposes."""
        program = posixpath.basename(words[0]).partition("@")[0].removesuffix(".phar")
        if words[:2] == ["bun", "run"]:  # `bun run test` is a script, and `bun test` a tool.
            return []
        tools = _tools().get(_ALIASES.get(program, program), ())
        fitting = [tool for tool in tools if set(tool.name.split()[1:]) <= set(words[1:])]
        if program == "cargo":  # `cargo fuzz check` is another program than `cargo check`.
            first = next((word for word in words[1:] if word[:1] not in "-+"), "")
            fitting = [tool for tool in fitting if tool.name.split()[1] == first]
        uses = [
            attrs.evolve(
                tool,
                start=(*wrapper, words[0], *tool.name.split()[1:]),
                folder=folder,
                arguments=tuple(words[1:]),
                variables=variables,
            )
            for tool in fitting
            if tool.name == fitting[0].name
        ]
        self.test_runners += [use for use in uses if use.purpose == "test"]
        return uses

    def _hooks(self, runner: ToolUse) -> Iterator[ToolUse]:
        """Give the known tools among pre-commit's hooks, whose ids are like `ruff-format`."""
        for repository in items(self._files.yaml(".pre-commit-config.yaml").get("repos")):
            for hook in items(mapping(repository).get("hooks")):
                name = str(mapping(hook).get("id", ""))
                for words in ([name], name.split("-")):
                    if tools := self._tools(words, (), runner.folder):
                        yield from tools
                        break

    def _called(
        self, words: Sequence[str], wrapper: Sequence[str], folder: str, depth: int
    ) -> Iterator[ToolUse]:
        """Follow a command into the tasks or the script that it runs."""
        runner, names = called_tasks([posixpath.basename(words[0]), *words[1:]])
        for name in names:
            task = next(
                (t for t in self.tasks(folder) if (t.runner, t.name) == (runner, name)), None
            )
            if task:
                yield from self._follow(task, folder, depth)
            elif runner == "npm" and name in words:  # `yarn eslint .` runs a package's program.
                at = words.index(name)
                yield from self._tools(words[at:], [*wrapper, *words[:at]], folder)
            elif computes_tasks(self._files, runner, folder):
                is_default = (runner != "make" and name in ("default", "spec")) or (
                    runner == "tox" and _PYTHON.match(name)
                )
                yield from self._follow(
                    Task(runner, "test" if is_default else name, "", "", ""), folder, depth
                )
        if not runner and (path := join(folder, words[0])) in self._files.paths:
            if "--check" in words:
                yield ToolUse(path, "generated")
                return
            is_shell = posixpath.splitext(path)[1] in ("", ".sh", ".bash")
            body = self._files.text(path) if is_shell else ""
            yield from self._follow(
                Task("", posixpath.basename(path), "", body, path), folder, depth
            )

    def _follow(self, task: Task, folder: str, depth: int) -> list[ToolUse]:
        key = task.source, task.name
        if key not in self._followed:
            self._followed[key] = []  # A task that calls itself adds nothing.
            named = purposes_named(task.name)
            if "not_checks" not in named:
                uses = [
                    use for each in split(task.body, folder) for use in self._uses(each, depth + 1)
                ]
                if "git diff --exit-code" in task.body or "git diff --quiet" in task.body:
                    uses.append(ToolUse(task.name, "generated"))
                suffixes = frozenset(
                    known("files").get(_LANGUAGES.get(task.runner, ""), "").split()
                )
                programs = {each.words[0] for each in split(task.body)}
                is_idle = bool(programs) and programs <= HOUSEKEEPING
                is_helper = depth > 0 and not task.runner
                by_name = [
                    ToolUse(task.name, purpose, suffixes)
                    for purpose in named[:1]
                    if not is_idle and not is_helper
                ]
                self._followed[key] = list(dict.fromkeys(uses)) or by_name
        return self._followed[key]
