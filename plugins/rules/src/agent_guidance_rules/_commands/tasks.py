"""Reads the named tasks of task runners: just, make, package scripts, tox, nox and others."""

from __future__ import annotations

import ast
import configparser
import itertools
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

import attrs

from .._reading import Files, items, mapping, strings
from .shell import join

_RECIPE = re.compile(r"(?m)^@?(?P<name>\w[\w./-]*+)(?P<parameters>[^:\n]*+):(?![:=])(?P<needs>.*+)")
_MAKE_VARIABLE = re.compile(r"(?m)^(\w++) ?[:?]?= ?(.*+)")
_MAKEFILES = "GNUmakefile", "makefile", "Makefile"
_OPEN_MAKEFILE = re.compile(r"(?m)^(?:-?include |\.DEFAULT ?:|% ?:)")
_NODE_RUNNERS = "npm", "pnpm", "yarn", "bun"
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PACKAGE_OPTIONS = "--filter", "-F", "--workspace"
_SCRIPT_FOLDERS = "script", "scripts", "bin"


@attrs.frozen
class Task:
    """A named task, such as a Makefile's target.

    Attributes:
        runner: The program that runs it; `npm` stands for pnpm, yarn and bun too.
        command: What a person types to run it; empty if it needs arguments or runs by itself.
        body: The shell script that it runs, as far as that can be told.
        source: Its `path:line`.
    """

    runner: str
    name: str
    command: str
    body: str
    source: str


def tasks_in(files: Files, folder: str) -> list[Task]:
    """Give the tasks that a folder's files define."""
    return [task for read in _READERS for task in read(files, folder)]


def called_tasks(words: Sequence[str]) -> tuple[str, list[str]]:
    """Give the runner that a command starts, and the names of the tasks that it may ask for."""
    program, *arguments = words
    valued = _PACKAGE_OPTIONS if program in (*_NODE_RUNNERS, "turbo") else ()
    names = [
        word
        for before, word in itertools.pairwise(["", *arguments])
        if not word.startswith("-") and "=" not in word and before not in valued
    ]
    if program in (*_NODE_RUNNERS, "turbo", "composer"):
        names = [name for name in names if name not in ("run", "run-script")][:1]
        return "composer" if program == "composer" else "npm", names
    if program in ("run-s", "run-p", "npm-run-all"):
        return "npm", names
    if {"-l", "--list"}.intersection(arguments):
        return "", []
    if program == "tox":
        if names[:1] in (["exec"], ["e"], ["list"], ["config"], ["devenv"]):
            return "", []
        names = [name for name in names if name not in ("run", "r", "run-parallel", "p")]
        return program, [each for name in names for each in name.split(",")] or ["py"]
    if program in ("just", "make", "nox", "task", "rake", "poe"):
        return program, names or ["default"]
    return "", []


def _recipes(files: Files, path: str, runner: str) -> Iterator[Task]:
    """Read a justfile or Makefile. What a recipe depends on counts as run by it."""
    text = files.text(path)
    variables = dict(_MAKE_VARIABLE.findall(text), MAKE="make")
    lines = text.splitlines()
    for number, line in enumerate(lines):
        if not (found := _RECIPE.match(line)):
            continue
        end = number + 1
        while end < len(lines) and not lines[end][:1].strip():
            end += 1
        needs = [f"{runner} {name}" for name in found["needs"].partition("#")[0].split()]
        body = "\n".join([*needs, *lines[number + 1 : end]])
        body = re.sub(r"\$[({](\w++)[)}]", lambda used: variables.get(used[1], used[0]), body)
        needs_arguments = runner == "just" and any(
            not word.startswith("*") and "=" not in word for word in found["parameters"].split()
        )
        command = "" if needs_arguments else f"{runner} {found['name']}"
        yield Task(runner, found["name"], command, body, f"{path}:{number + 1}")


def _just(files: Files, folder: str) -> Iterator[Task]:
    for name in ("justfile", "Justfile", ".justfile"):
        yield from _recipes(files, join(folder, name), "just")


def _make(files: Files, folder: str) -> Iterator[Task]:
    for name in _MAKEFILES:
        yield from _recipes(files, join(folder, name), "make")


def _package_scripts(files: Files, folder: str) -> Iterator[Task]:
    locks = (
        program
        for holder in (folder, ".")
        for lock, program in _LOCK_FILES.items()
        if join(holder, lock) in files.paths
    )
    for manifest, runner, program in [
        ("package.json", "npm", next(locks, "npm")),
        ("composer.json", "composer", "composer"),
    ]:
        path = join(folder, manifest)
        scripts = mapping(files.json(path).get("scripts"))
        for name, script in scripts.items():
            body = "\n".join(strings(script))
            if runner == "composer":  # There, `@name` runs another script.
                body = re.sub(r"(?m)^@(?!php |composer |putenv )", "composer ", body)
            # npm runs `pretest` and `posttest` itself, around `test`.
            is_hook = name.startswith(("pre", "post")) and re.sub("^pre|^post", "", name) in scripts
            if "no test specified" not in body:  # What `npm init` writes.
                source = files.line_of(path, f'"{name}":')
                yield Task(runner, name, "" if is_hook else f"{program} run {name}", body, source)


def _taskfile(files: Files, folder: str) -> Iterator[Task]:
    for path in (join(folder, "Taskfile.yml"), join(folder, "Taskfile.yaml")):
        for name, task in mapping(files.yaml(path).get("tasks")).items():
            body = "\n".join(strings(mapping(task).get("cmds", task)))
            yield Task("task", name, f"task {name}", body, files.line_of(path, f" {name}:"))


def _tox(files: Files, folder: str) -> Iterator[Task]:
    path = join(folder, "tox.ini")
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(files.text(path))
    except configparser.Error as error:
        files.problems[path] = " ".join(str(error).split())[:160]
    for section in parser.sections():
        kind, _, name = section.partition(":")
        if kind == "testenv" and "{" not in name:
            start = parser.get(section, "changedir", fallback=".").replace("{toxinidir}", ".")
            body = f"cd {start}\n{parser.get(section, 'commands', fallback='')}"
            body = re.sub(r"\{[^{}\n]*+\}", "", re.sub(r"\{env_?python\}", "python", body))
            source = files.line_of(path, f"[{section}]")
            yield Task("tox", name or "py", f"tox -e {name or 'py'}", body, source)
    path, start = join(folder, "tox.toml"), "[env"
    if not (tox := files.toml(path)):
        path, start = join(folder, "pyproject.toml"), "[tool.tox"
        tox = mapping(mapping(files.toml(path).get("tool")).get("tox"))
    for name, env in {"py": tox.get("env_run_base"), **mapping(tox.get("env"))}.items():
        if isinstance(commands := mapping(env).get("commands"), list):
            body = "\n".join(" ".join(strings(command)) for command in commands)
            yield Task("tox", name, f"tox -e {name}", body, files.line_of(path, start))


def _nox(files: Files, folder: str) -> Iterator[Task]:
    path = join(folder, "noxfile.py")
    try:
        module = ast.parse(files.text(path))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        files.problems[path] = str(error)
        return
    for function in module.body:
        if isinstance(function, ast.FunctionDef) and any(
            "session" in ast.unparse(decorator) for decorator in function.decorator_list
        ):
            runs = [
                " ".join(str(word.value) for word in call.args if isinstance(word, ast.Constant))
                for call in ast.walk(function)
                if isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "run"
            ]
            name, source = function.name, f"{path}:{function.lineno}"
            yield Task("nox", name, f"nox -s {name}", "\n".join(runs), source)


def _poe(files: Files, folder: str) -> Iterator[Task]:
    path = join(folder, "pyproject.toml")
    tasks = mapping(mapping(mapping(files.toml(path).get("tool")).get("poe")).get("tasks"))

    def script(task: object) -> str:
        table = mapping(task)
        if steps := task if isinstance(task, list) else items(table.get("sequence")):
            return "\n".join(
                f"poe {step}" if isinstance(step, str) and step in tasks else script(step)
                for step in steps
            )
        return "\n".join(strings(table.get("cmd") or table.get("shell") or task))

    program = "uv run poe" if join(folder, "uv.lock") in files.paths else "poe"
    for name, task in tasks.items():
        source = files.line_of(path, "[tool.poe")
        yield Task("poe", name, f"{program} {name}", script(task), source)


def computes_tasks(files: Files, runner: str, folder: str) -> bool:
    """Whether a runner may have tasks that its file does not spell out."""
    if runner == "make":
        return any(_OPEN_MAKEFILE.search(files.text(join(folder, name))) for name in _MAKEFILES)
    return runner in ("rake", "poe", "tox", "nox")


def _scripts(files: Files, folder: str) -> Iterator[Task]:
    """Offer scripts with the usual names, such as `scripts/test`; others are read when called."""
    for holder in _SCRIPT_FOLDERS:
        for stem in ("test", "tests", "lint", "check", "format", "typecheck"):
            for name in (f"{holder}/{stem}", f"{holder}/{stem}.sh"):
                if (path := join(folder, name)) in files.paths:
                    yield Task("", posixpath.basename(name), name, files.text(path), f"{path}:1")


_READERS: list[Callable[[Files, str], Iterator[Task]]] = [
    _just,
    _scripts,
    _make,
    _taskfile,
    _package_scripts,
    _tox,
    _nox,
    _poe,
]
