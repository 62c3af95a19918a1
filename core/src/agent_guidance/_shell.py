"""Splits a POSIX shell script into its simple commands. Nothing is expanded, and nothing is run."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

import attrs

_TOKEN = re.compile(
    r"""(?xs) [^\S\n]++ | \# [^\n]*+
      | (?P<redirection> (?: \d | & )?+ (?: >>?+ [&|]?+ | <{1,3}+ [&-]?+ ) )
      | (?P<operator> && | \|[|&]?+ | [;&\n()] )
      | (?P<word> (?: "(?:[^"\\]|\\.)*+"?+ | '[^']*+'?+ | \$\([^()]*+\) | \\.?+
                    | [^\s"'\\;|&()<>] )++ )"""
)
_CONTINUATION = re.compile(r"(?<=[ \t])\\\r?\n[ \t]*+|\\\r?\n")
_HEREDOC = re.compile(r"""(?<!<)<<-?+\s?+["']?+(\w++)""")
_INTO_A_FILE = re.compile(r"(?:\d|&)?+>>?+\|?+")


@attrs.frozen
class ShellCommand:
    """One simple command of a script.

    Attributes:
        text: As it was written, without a comment.
        words: Its words without their quotes, and without redirections. Leading variables and
            keywords such as `then` are among them.
        writes: The files that it redirects output to.
        joint: What joins it to the command before: `&&`, `||`, `|`, `&` or `;`, for which a line
            break also stands. The first has none.
        subshell: The number of the outermost parentheses around it, from 1; 0 if there are none.
    """

    text: str
    words: tuple[str, ...]
    writes: tuple[str, ...] = ()
    joint: str = ""
    subshell: int = 0


def split_shell(script: str, *, by_line: bool = False) -> Iterator[ShellCommand]:
    """Give the simple commands of a script, without comments and the text of here-documents.

    Args:
        script: One line or many. A quote that is never closed runs to its end.
        by_line: Leave out a command whose quote is still open at the end of its line. Use it where
            prose or output may stand among the commands, as in a document's code blocks.
    """
    lines = _logical_lines(script)
    pending: list[re.Match[str]] = []
    joint, depth, subshells, first = "", 0, 0, True
    for part in lines if by_line else ["\n".join(lines)]:
        for token in (*_TOKEN.finditer(part), None):
            if token and not token["operator"]:
                if token.lastgroup:
                    pending.append(token)
                continue
            if pending and not (by_line and _unquoted(pending[-1][0]) is None):
                yield _command(pending, "" if first else joint or ";", subshells if depth else 0)
                joint, first = "", False
            pending = []
            operator = token[0] if token else "\n"
            if operator == "(":
                subshells += depth == 0
                depth += 1
            elif operator == ")":
                depth = max(depth - 1, 0)
            elif operator != "\n":
                joint = "|" if operator == "|&" else operator


def _logical_lines(script: str) -> Iterator[str]:
    """Join the lines that end in a backslash, and drop the text of here-documents."""
    awaited = None
    for line in _CONTINUATION.sub("", script).splitlines():
        if awaited:
            awaited = None if line.strip() == awaited else awaited
        elif not line.lstrip().startswith("#"):
            awaited = opened[1] if (opened := _HEREDOC.search(line)) else None
            yield line


def _command(tokens: list[re.Match[str]], joint: str, subshell: int) -> ShellCommand:
    words, writes, redirection = [], [], ""
    for token in tokens:
        if token["word"]:
            word = token[0] if (plain := _unquoted(token[0])) is None else plain
            if not redirection:
                words.append(word)
            elif _INTO_A_FILE.fullmatch(redirection) and word != "/dev/null":
                writes.append(word)
        redirection = token["redirection"]
    text = tokens[0].string[tokens[0].start() : tokens[-1].end()]
    return ShellCommand(text, tuple(words), tuple(writes), joint, subshell)


def _unquoted(word: str) -> str | None:
    """Take a word's quotes and escapes out; None if a quote is not closed."""
    if set(word).isdisjoint("\"'\\"):
        return word
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return None
