"""Finds what stays the same when an error happens again, in another place and run."""

from __future__ import annotations

import itertools
import re

_LINE_CHARACTERS = 500
_MESSAGES = 50
_OUTPUT_END = 50_000
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# A line that reports a failure holds one of these, in some letter case.
_ALARMS = (
    *("error", "exception", "fatal", "panic", "err!", "failed", "denied", "not found", "fault"),
    *("cannot", "could not", "unable to", "no such", "fail "),
)
# The label that compilers, runtimes and tools put before a message.
_LABEL = re.compile(
    r"""(?x) \b (?: [A-Z]\w*(?:Error|Exception) | (?i:error|exception|fatal|panic) )
        (?: \ ?\[\w+\] | \ [A-Z]*\d+(?:\ \(\w+\))? )? :\s+\S
      | \bnpm\ (?:ERR!|error)\ """
)
_FAILURE = re.compile(
    r"\b(?:ERROR|FATAL|FAIL|FAILED|panicked at"
    r"|command not found|Permission denied|Segmentation fault)\b"
)
# What a tool says around an error: that a step failed, a count, a banner, its usage.
_CONSEQUENCE = re.compile(
    r"""(?x) ld\ returned\ \d | link(?:er\ command|ing\ with\ \S{1,99})\ failed | \]\ Error\ \d
      | [Cc]ompilation\ (?:aborted|terminated|failed) | could\ not\ compile | aborting\ due\ to
      | \b\d{1,9}\ (?:errors?|failed|failures?)\b | ^[=_!-]{3} | \b[Uu]sage:
      | ld:\ (?:final\ link\ )?failed | ^CMake\ Error\ at\ \S{1,300}\ \(\w{1,99}\):$
      | Configuring\ incomplete | ^npm\ (?:ERR!|error)\ (?:code|errno|syscall|path|A\ complete)"""
)
_COMPLAINT = re.compile(
    r"""(?ix) undefined\ reference | can't | can\ ?not | could\ not | unable\ to | not\ found
      | denied | no\ such | no\ rule | missing | required | \bmust\b | refused | not\ set
      | mismatch"""
)
_TRACEBACK = "Traceback (most recent call last)"
_RAISED = re.compile(r"(?:\w++\.)*+[A-Z]\w++: ")
_FRAME = re.compile(r'\s*+(?:at\s|File "|Traceback \(|raise\s|throw\s|except\s|\d*\s*+\|)')
_PIECE = re.compile(r"""[^\s'"`‘’“”()\[\]{}<>,;=]+""")
_PATH = re.compile(
    r"""(?x) (?: [.~]{0,2}[/\\] | [A-Za-z]:[/\\] | \w+:// ) .*
      | [^/\\]*+ [/\\] .*\.\w++ (?: :.* )?
      | .*\.[A-Za-z]\w* : (?: \d | : ) .*
      | .*\. (?: pyi? | [cm]?[jt]sx? | go | rs | java | kt | rb | php | cs | cc | cpp | [ch] | vue
               | ya?ml | toml | txt | csv | log | tmp ) [:.]?"""
)
_UUID_OR_SHELL = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|^(?:ba|z|da)?sh:")
_QUOTED = re.compile(r"""(?<!\w)['"`‘“]([^\s'"`‘’“”]+)['"`’”]""")
_WORD = re.compile(r"\w+")
# Among words with digits, these name something: TS2345, E0308, sha256, psycopg2, x86_64, i18n.
_NAME = re.compile(
    r"[A-Z]{1,6}\d{3,5}|(?![0-9a-f]{6})(?:_*+[A-Za-z]++\d{0,3}){1,2}(?:_[A-Za-z]++)*"
)
_BEFORE_CODE = frozenset({"http", "status", "code", "errno", "error", "sqlstate", "ora", "signal"})
_GENERIC = frozenset(
    _WORD.findall(
        """a an and assert assertionerror at build code col column command err error errors
        exception exit exited expected fail failed failure false fatal file for got in is
        line make non none not npm occurred of on process returned run status suite test tests
        the to true unknown was with zero"""
    )
)
_CUTS = bytes(b if b > 127 or chr(b).isalnum() or b == 95 else 32 for b in range(256))


def stable_words(line: str) -> list[str]:
    """Give a line's words in lower case, without paths, ids and numbers other than codes."""
    pieces = _PIECE.findall(_UUID_OR_SHELL.sub(" ", line[:_LINE_CHARACTERS]))
    kept, before = [], ""
    for word in _WORD.findall(" ".join(each for each in pieces if not _PATH.fullmatch(each))):
        if word.isdigit():
            stable = before in _BEFORE_CODE or (len(word) == 3 and before.endswith("error"))
        else:
            stable = not any(map(str.isdigit, word)) or bool(_NAME.fullmatch(word))
        before = word.lower()
        if stable and before not in ("line", "col", "column"):
            kept.append(before)
    return kept


def ends(output: str) -> str:
    """Give the start and the end of a long output, where its errors are."""
    if len(output) <= 2 * _OUTPUT_END:
        return output
    # Whole lines only, since half of a secret is no longer recognised.
    start, end = output[:_OUTPUT_END].rpartition("\n")[0], output[-_OUTPUT_END:].partition("\n")[2]
    return f"{start}\n{end}"


def messages(text: str) -> list[str]:
    """Give the labelled error messages of an output, each once, the likeliest cause first."""
    found: dict[str, None] = {}
    for line in _alarming_lines(text):
        if (label := _LABEL.search(line)) and not _FRAME.match(line):
            found[line[label.start() :].strip()] = None
    ordered = reversed(found) if _TRACEBACK in text else found
    return list(ordered)[:_MESSAGES]


def headline(error: str) -> str:
    """Give the one line that says best what went wrong."""
    lines = [line.strip() for line in _plain(error).splitlines() if not _FRAME.match(line)]
    choices = [*messages(error), *_alarming_lines("\n".join(lines)), *filter(None, lines)]
    telling = (line for line in choices if is_telling(stable_words(line)))
    return next(telling, choices[0] if choices else error.strip())[:_LINE_CHARACTERS]


def cause(output: str) -> str:
    """Give the line of a whole output by which its error can be known again; "" if there is none.

    Unlike `headline`, it passes over what only follows from the cause, and makes no guess.
    """
    lines = [line[: 2 * _LINE_CHARACTERS] for line in _plain(output).splitlines() if line.strip()]
    lines = [line for line in lines if not _CONSEQUENCE.search(line)]
    text = "\n".join(lines)
    said = [line.strip() for line in lines if not _FRAME.match(line)]
    # A Python exception need not have "Error" in its name.
    by_pytest = [line[1:].strip() for line in said if line.startswith("E  ")]
    raised = filter(_RAISED.match, reversed(said if _TRACEBACK in text else by_pytest))
    choices = [*messages(text), *raised, *filter(_COMPLAINT.search, said)]
    choices += _alarming_lines("\n".join(said))
    if len(lines) == 1:
        choices += said
    telling = (line for line in choices if is_telling(stable_words(line[:_LINE_CHARACTERS])))
    return next(telling, "")[:_LINE_CHARACTERS]


def gist(text: str) -> str:
    """Give an error's messages without stack frames, paths and ids, to index or to search."""
    lines = messages(text)[:5] or [
        line for line in _plain(text).splitlines() if not _FRAME.match(line)
    ]
    return "\n".join(" ".join(stable_words(line)) for line in lines[:_MESSAGES]).strip() or text


def is_telling(words: list[str]) -> bool:
    """Whether a message says more than that something failed."""
    return len({word for word in words if word not in _GENERIC and not word.isdigit()}) >= 2


def shows_error(output: str) -> bool:
    """Whether an output reports a failure."""
    return any(
        (_LABEL.search(line) or _FAILURE.search(line)) and not _FRAME.match(line)
        for line in _alarming_lines(output)
    )


class Output:
    """A text in which to look for known messages."""

    def __init__(self, text: str) -> None:
        self._lines = _plain(text).splitlines()
        self._folded = [line.lower() for line in self._lines]
        cut = "\n".join(self._folded).encode(errors="replace").translate(_CUTS).decode()
        self.words = set((cut if cut.isascii() else " ".join(_WORD.findall(cut))).split())

    def holds(self, message: str, *, files: bool = False) -> bool:
        """Whether a line has the message's stable words in a row, and quotes the same names.

        With `files`, it must also name the same files, though they may be in other folders.
        """
        named = _file_names(message) if files else set()
        words = stable_words(message)
        longest, phrase = max(words, key=len), f" {' '.join(words)} "
        near = (
            line[max(0, folded.find(longest) - _LINE_CHARACTERS // 2) :][:_LINE_CHARACTERS]
            for line, folded in zip(self._lines, self._folded, strict=True)
            if longest in folded and all(word in folded for word in words)
            if not _FRAME.match(line)
        )
        return any(
            phrase in f" {' '.join(stable_words(line))} " and _names(message) <= _names(line)
            for line in itertools.islice(near, _MESSAGES)
            if named <= _file_names(line)
        )


def _names(line: str) -> set[str]:
    """Tell the module 'react' from 'react-dom', whose words it shares."""
    return {" ".join(stable_words(name)) for name in _QUOTED.findall(line)} - {""}


def _file_names(line: str) -> set[str]:
    """Give the last part of each path, but for those with a line number, which say only where."""
    paths = [each.rstrip(":.") for each in _PIECE.findall(line) if _PATH.fullmatch(each)]
    names = (path.replace("\\", "/").rstrip("/").rpartition("/")[2] for path in paths)
    return {name for name in names if ":" not in name and stable_words(name.partition(".")[0])}


def _plain(text: str) -> str:
    return _COLOUR.sub("", text)


def _alarming_lines(text: str) -> list[str]:
    """Skip most lines of a long output with tests that are cheaper than a regular expression."""
    text = _plain(text)
    folded = text.lower()
    alarms = [alarm for alarm in _ALARMS if alarm in folded]
    pairs = list(zip(text.splitlines(), folded.splitlines(), strict=True)) if alarms else []
    numbers = {n for alarm in alarms for n, (_, line) in enumerate(pairs) if alarm in line}
    return [pairs[n][0][: 2 * _LINE_CHARACTERS] for n in sorted(numbers)]
