"""Splits a rule file into passages, and reads from its front matter where it applies."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import attrs
import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from .._reading import load_yaml, mapping, matches, strings
from .._values import Passage
from .kinds import Kind

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*+\n((?:.*+\n)*?)---[ \t]*+$", re.MULTILINE)
# Cursor writes `globs: *.py` with no quotes, which YAML would take for an alias.
_BARE_VALUE = re.compile(r"""(?m)^(\w++:[ ]++|[ ]*+-[ ]++)([^\s"'\[|>].*+)$""")
_GLOB_KEYS = "globs", "applyTo", "paths", "fileMatchPattern"
_GLOB = re.compile(r"(?:[^,{]|\{[^{}]*+\})++")
_LONGEST_LINE = 600
_OUR_HEADING = "agent-guidance"  # `setup` writes this part, and the agent has it already.
_SHELLS = {"", "sh", "bash", "shell", "console", "zsh", "shell-session"}


@attrs.frozen
class RuleFile:
    """A file of rules.

    Attributes:
        folder: It applies only under this folder; empty for the whole project.
        globs: It applies only to files that match these, from that folder.
        always: It applies to any work in its scope, and not only to a task that it is about.
        code: The line and text of each inline code span and shell block.
        imports: The files that it pulls in with `@path`.
    """

    path: str
    kind: Kind
    folder: str
    globs: tuple[str, ...]
    always: bool
    description: str
    passages: tuple[Passage, ...]
    code: tuple[tuple[int, str], ...]
    imports: tuple[str, ...]

    @property
    def is_scoped(self) -> bool:
        """Whether it is about some files only."""
        return bool(self.folder or self.globs)

    def covers(self, path: str) -> bool:
        """Whether a file of the project is in its scope."""
        prefix = f"{self.folder}/" if self.folder else ""
        if not path.startswith(prefix):
            return False
        return (
            not self.globs or matches(path[len(prefix) :], self.globs) or matches(path, self.globs)
        )


def read_rule_file(path: str, kind: Kind, folder: str, text: str) -> RuleFile:
    """Parse a rule file. Raise `ValueError` if its front matter cannot be read."""
    settings: dict[str, Any] = {}
    if found := _FRONT_MATTER.match(text):
        settings = _front_matter(found[1])
        text = "\n" * found[0].count("\n") + text[found.end() :]
    globs = [
        each if "/" in each else f"**/{each}"
        for key in _GLOB_KEYS
        for value in strings(settings.get(key))
        for part in _GLOB.findall(value)
        if (each := part.strip(" \"'").removeprefix("./").lstrip("/"))
    ]
    mode = str(settings.get("trigger") or settings.get("inclusion") or "").lower()
    everywhere = str(settings.get("alwaysApply")).lower() == "true" or mode.startswith("always")
    everywhere = everywhere or bool({"**/**", "**/*"} & {*globs})
    description = next(strings(settings.get("description")), "")
    tree = SyntaxTreeNode(_MARKDOWN.parse(text))
    return RuleFile(
        path,
        kind,
        folder,
        globs=() if everywhere else tuple(globs),
        always=everywhere or bool(globs) or (kind.always and not mode),
        description=description,
        passages=tuple(_passages(path, tree, text.split("\n"), description)),
        code=tuple(_code(tree)),
        imports=tuple(re.findall(r"(?<!\S)@([\w./-]*\w)", text)),
    )


def _front_matter(text: str) -> dict[str, Any]:
    quoted = _BARE_VALUE.sub(
        lambda bare: f"{bare[1]}'{bare[2].strip().replace(chr(39), chr(39) * 2)}'", text
    )
    for attempt in (text, quoted):
        try:
            return mapping(load_yaml(attempt))
        except (yaml.YAMLError, RecursionError) as error:
            cause = " ".join(str(error).split())[:160]
    raise ValueError(f"its front matter is not valid: {cause}")


def _passages(path: str, tree: SyntaxTreeNode, lines: list[str], heading: str) -> Iterator[Passage]:
    spans: list[tuple[int, int, str]] = []
    for block in tree.children:
        if block.type == "heading":
            heading = block.children[0].content
            continue
        if block.type in ("hr", "html_block") or heading == _OUR_HEADING or not block.map:
            continue
        start, end = block.map
        # "Run this:" and the code or list that follows it make sense only together.
        is_introduced = spans and spans[-1][2] == heading and _ends_in_colon(lines, *spans[-1][:2])
        is_code = block.type in ("fence", "code_block")
        is_one_whole = is_introduced or block.type == "ordered_list"
        if is_introduced or (is_code and spans and spans[-1][2] == heading):
            start = spans.pop()[0]
        if block.type.endswith("_list") and not (is_one_whole and end - start <= 8):
            spans += [(*item.map, heading) for item in block.children if item.map]
        else:
            spans.append((start, end, heading))
    for start, end, title in spans:
        shown = (
            line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"
            for line in lines[start:end]
        )
        if len((text := "\n".join(shown).rstrip()).split()) > 2:
            yield Passage(path, start + 1, title[:80], text)


def _ends_in_colon(lines: list[str], start: int, end: int) -> bool:
    return "".join(lines[max(start, end - 2) : end]).rstrip("* ").endswith(":")


def _code(tree: SyntaxTreeNode) -> Iterator[tuple[int, str]]:
    for node in tree.walk(include_self=False):
        if node.type in ("fence", "code_block") and node.info.strip() in _SHELLS and node.map:
            yield node.map[0] + 1, node.content
        elif node.type == "inline" and node.map:
            line = node.map[0] + 1
            for part in node.walk():
                line += part.type in ("softbreak", "hardbreak")
                if part.type == "code_inline":
                    yield line, part.content
