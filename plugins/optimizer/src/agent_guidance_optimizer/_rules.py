"""Finds the rules that apply to a command and its output."""

from __future__ import annotations

import functools
import re
import tomllib
from collections.abc import Iterable, Sequence
from importlib import resources

from agent_guidance import split_shell

from ._limits import RULE_CHARACTERS
from ._lines import ESCAPE
from ._settings import Replacement, Rule

_SAMPLE_LINES = 300
_COMMAND_CHARACTERS = 10_000
_FEWEST_KNOWN_LINES = 3
_WRAPPER = re.compile(
    r"(?:\w+=\S*|sudo|env|time|nice|exec|timeout(?: -\S+)* \d\S*|(?:\S*/)?py(?:thon)?[\d.]* -m"
    r"|(?:uv|poetry|pdm|hatch|pipenv) run(?: --\S+)*|(?:npx|uvx|bunx)(?: -\S+)*"
    r"|(?:npm|pnpm|yarn|bundle) exec(?: --)?|cmd /[cC]) "
)
_WINDOWS_ENDING = re.compile(r"""(?i)\.(?:exe|cmd|bat)(?=["']?(?: |$))""")
_SETUP = re.compile(r"(?:cd|pushd|popd|export|source|\.|set|echo|true|mkdir|rm|sleep)(?: |$)")


@functools.cache
def _built_in() -> tuple[Rule, ...]:
    tables = tomllib.loads(resources.files(__package__).joinpath("rules.toml").read_text("utf-8"))
    rules = []
    for name, table in tables.items():
        table["replace"] = [Replacement(**each) for each in table.get("replace", ())]
        table.update({key: tuple(value) for key, value in table.items() if isinstance(value, list)})
        rules.append(Rule(name, **table))
    return tuple(rules)


def any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """Join patterns into one, which matches nothing if there are none."""
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns) or "(?!)")


def programs(command: str) -> list[str]:
    """Give the first command of each pipeline, without folders, wrappers and steps like `cd`."""
    command = _WINDOWS_ENDING.sub("", re.sub(r"\\(?=[\w.])", "/", command[:_COMMAND_CHARACTERS]))
    pipelines: list[list[str]] = []
    for each in split_shell(command):
        words = [*each.words, *(f">{file}" for file in each.writes)]
        if each.joint == "|":
            pipelines[-1] += ["|", *words]
        else:
            pipelines.append(words)
    found = []
    for words in filter(None, pipelines):
        if len(words) > 2 and re.fullmatch(r"(?:\S*/)?(?:ba|z|da)?sh -l?c", " ".join(words[:2])):
            found += programs(words[2])
            continue
        line = " ".join([words[0].replace(" ", "_"), *words[1:]])[:RULE_CHARACTERS]
        while wrapper := _WRAPPER.match(line):
            line = line[wrapper.end() :]
        if not _SETUP.match(line := re.sub(r"^\S*/", "", line)):
            found.append(line)
    return found


def names(rule: Rule, program: str) -> bool:
    """Whether the rule is for this command."""
    return bool(rule.command and re.match(rf"(?:{rule.command})(?![\w-])", program))


def is_ours(command: str) -> bool:
    """Whether a command line already sends its output through `run` or `compress`."""
    pattern = r"agent[-_]guidance\b.{0,200}? (?:run|compress)\b"
    return bool(re.search(pattern, command[:_COMMAND_CHARACTERS]))


def is_build(command: str, text: str, own: Sequence[Rule]) -> bool:
    """Whether all that a command line did was to build, test or install.

    A program that no rule names, such as `just` or a script, is judged by its output.
    """
    found = programs(command)
    rules = _candidates(found, own)
    builds = [rule for rule in rules if rule.build]
    others = [each for each in found if not any(names(rule, each) for rule in builds)]
    if not others:
        return bool(found)
    if any(names(rule, each) for rule in rules for each in others):
        return False
    sample = _sample(text)
    for rule in _shaped(builds, sample):
        known = any_of([rule.shape, *rule.passed, *rule.noise])
        if sum(map(bool, map(known.match, sample))) >= _FEWEST_KNOWN_LINES:
            return True
    return False


def recognise(command: str, text: str, own: Sequence[Rule]) -> list[Rule]:
    """Give the rules for an output, those named by the command first.

    A layout is taken from the command only if it fits every part of the command line.
    """
    found = programs(command)
    rules = _candidates(found, own)
    named = [
        rule
        for rule in rules
        if found and (all if rule.layout else any)(names(rule, each) for each in found)
    ]
    if any(rule.layout for rule in named):
        return named
    sample = _sample(text)
    shaped = _shaped(rules, sample)
    # A failing test may well print a diff, which does not make the whole output one.
    tools = [rule for rule in shaped if not rule.layout and rule not in named]
    layouts = [rule for rule in shaped if rule.layout and re.match(rule.shape, sample[0])]
    return layouts if layouts and not any(rule.build for rule in named) else named + tools


def _candidates(found: list[str], own: Sequence[Rule]) -> list[Rule]:
    """Give the user's rules and ours, but for those that the command's options turn off."""
    return [
        rule
        for rule in (*own, *_built_in())
        if not (rule.unless and any(re.search(rule.unless, each) for each in found))
    ]


def _sample(text: str) -> list[str]:
    """Give different lines from the start, the end and all along an output, the first first."""
    lines = text.split("\n")
    step = len(lines) // _SAMPLE_LINES + 1
    chosen = dict.fromkeys([*lines[:_SAMPLE_LINES], *lines[::step], *lines[-_SAMPLE_LINES:]])
    return [ESCAPE.sub("", line[:RULE_CHARACTERS]).rstrip("\r") for line in chosen]


def _shaped(rules: Iterable[Rule], sample: list[str]) -> list[Rule]:
    return [rule for rule in rules if rule.shape and any(map(re.compile(rule.shape).match, sample))]
