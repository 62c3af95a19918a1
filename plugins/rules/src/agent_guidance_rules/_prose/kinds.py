"""The kinds of rule file: where each lies, and which clients load it by themselves."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import attrs


@attrs.frozen
class Kind:
    """A kind of rule file.

    Attributes:
        pattern: Matches its lower-case path, from the folder to which its rules apply.
        clients: Those that load it at a session's start, if it lies at the root and always applies.
        always: Whether it applies to every file when its front matter says nothing.
        is_history: It records past decisions, so it may well name things that are gone.
    """

    name: str
    pattern: str
    clients: tuple[str, ...] = ()
    always: bool = True
    is_history: bool = False


_READ_AGENTS = "codex", "opencode", "cursor", "vscode", "windsurf", "cline", "roo", "antigravity"
KINDS = [
    Kind("agents", r"agents(?:\.override)?\.md", _READ_AGENTS),
    Kind("claude", r"(?:\.claude/)?claude\.md|\.claude/rules/.+\.md", ("claude-code",)),
    Kind("gemini", r"gemini\.md", ("gemini",)),
    Kind("cursor", r"\.cursor/rules/.+\.mdc?", ("cursor",), always=False),
    Kind("cursorrules", r"\.cursorrules", ("cursor", "cline")),
    Kind("copilot", r"\.github/copilot-instructions\.md", ("vscode",)),
    Kind("instructions", r"\.github/instructions/.+\.instructions\.md", ("vscode",), always=False),
    Kind("windsurf", r"\.windsurfrules|\.(?:windsurf|devin)/rules/.+\.md", ("windsurf",)),
    Kind("cline", r"\.clinerules(?:/(?!workflows/).+\.(?:md|txt))?", ("cline",)),
    Kind("kiro", r"\.kiro/steering/.+\.md", ("kiro",)),
    Kind("contributing", r"(?:(?:\.github|docs?)/)?contributing(?:\.(?:md|rst|txt))?"),
    Kind(
        "decision",
        r"(?:docs?/)?(?:architecture/)?(?:adrs?|decisions|decision-records)/[^/]+\.(?:md|rst)",
        always=False,
        is_history=True,
    ),
]
_PATTERNS = [(kind, re.compile(kind.pattern)) for kind in KINDS]
# A quick test that nearly all other paths fail.
_CUE = re.compile(r"agents\.|claude|gemini\.|rules|instructions|steering|contributing|adr|decision")
_NOT_ITS_OWN = {"fixtures", "testdata", "templates", "vendor", "third_party"}


def rule_files(paths: Iterable[str]) -> Iterator[tuple[str, Kind, str]]:
    """Give each rule file's path, its kind, and the folder to which it applies ("" for all)."""
    for path in paths:
        if not _CUE.search(lowered := path.lower()):
            continue
        parts = lowered.split("/")
        for depth, part in enumerate(parts):
            rest = "/".join(parts[depth:])
            if kind := next((kind for kind, each in _PATTERNS if each.fullmatch(rest)), None):
                yield path, kind, "/".join(path.split("/")[:depth])
                break
            if part in _NOT_ITS_OWN:
                break
