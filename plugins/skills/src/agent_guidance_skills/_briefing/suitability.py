"""Whether a skill's text is for the languages and versions that a project uses."""

from __future__ import annotations

import re

from agent_guidance_stack import Stack, canonical, language_named, mentioned

from .._reading.entry import Entry
from .._reading.markdown import code_blocks

# As in `Svelte 5`, `Next.js 15+`, `Tailwind CSS v4`, `Spring Boot 3.2` and `express 4-5`.
_VERSION = re.compile(r"v?(\d{1,3})(?:\.\d{1,3}){0,2}(?:-(\d{1,3})|(\+))?")
_ANY_PROJECT = {"", "shell", "sql"}
_FAMILIES = {"typescript": "javascript"}


def suits(entry: Entry, stack: Stack) -> bool:
    """Whether a skill is for the project's major versions, as far as both are known."""
    return _allows(entry.versions or entry.description, stack)


def passage_suits(text: str, stack: Stack, task: str) -> bool:
    """Whether a passage's code is for the project's versions and its or the task's languages."""
    labels = [label for label, _ in code_blocks(text)]
    languages = {language_named(label) for label in labels} - _ANY_PROJECT
    ours = {*stack.languages, *(each.language for each in stack.frameworks)} - {""}
    if ours:
        known = {_FAMILIES.get(name, name) for name in ours | mentioned(task)}
        if not known.issuperset(_FAMILIES.get(name, name) for name in languages):
            return False
    return not labels or _allows(text, stack)


def _allows(text: str, stack: Stack) -> bool:
    """Whether the project's frameworks have the major versions that a text gives for them."""
    majors = {f.name: int(f.version.partition(".")[0]) for f in stack.frameworks if f.version}
    words = [word.strip("()`*,.;:\"'") for word in text.split()]
    allowed: dict[str, bool] = {}
    for place, word in enumerate(words):
        if place and (version := _VERSION.fullmatch(word)):
            before = words[max(place - 2, 0) : place]
            spellings = (" ".join(before), "".join(before), before[-1])
            for name in majors.keys() & set(map(canonical, spellings)):
                last = majors[name] if version[3] else int(version[2] or version[1])
                allowed[name] = allowed.get(name) or int(version[1]) <= majors[name] <= last
    return all(allowed.values())
