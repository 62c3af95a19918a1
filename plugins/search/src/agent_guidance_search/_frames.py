"""Finds the frames of tracebacks from Python, Node, Java, Go, Rust, Ruby, PHP and .NET."""

from __future__ import annotations

import re
from collections.abc import Sequence

import attrs

_LONGEST_LINE = 400
_LINE = r"(?P<line>\d{1,7})"
# Python prints the innermost frame last; all the others print it first.
_PYTHON = [
    re.compile(rf'^File "(?P<path>[^"]++)", line {_LINE}(?:, in (?P<function>\S++))?'),
    re.compile(rf"^(?:File )?(?P<path>[^\s:]++)(?<=\.py):{_LINE}[,:] in (?P<function>[\w.<>]++)"),
    re.compile(r"^(?P<path>\S++)(?<=\.py) in (?P<function>[\w.<>]++)"),
]
_JAVA = re.compile(rf"^at (?:[\w.@-]*+/)*+(?P<function>[\w$.<>]++)\((?P<path>\w++\.\w++):{_LINE}\)")
_FILE = r"(?P<path>(?:[a-zA-Z]++:)?[^:()]++)"
_GO = re.compile(rf"^{_FILE}(?<=\.go):{_LINE}(?: \+0x|$)")
_RUST = re.compile(rf"^at {_FILE}(?<=\.rs):{_LINE}")
_OTHERS = [
    _JAVA,
    _GO,
    _RUST,
    re.compile(rf"^at (?:async |new )?(?P<function>[^\s(]++)[^(]*+\({_FILE}:{_LINE}:\d"),  # Node
    re.compile(rf"^at (?:async )?{_FILE}:{_LINE}:\d"),
    re.compile(rf"^(?:from )?{_FILE}:{_LINE}:in [`'](?:[\w() ]{{1,30}} in )?(?P<function>[^']++)'"),
    re.compile(rf"^\d++ {_FILE}\({_LINE}\): "),  # PHP names the function that was called.
    re.compile(rf"^at (?P<function>[^\s(]++)\([^)]*+\) in {_FILE}:line {_LINE}"),  # .NET
]
# These lines also hold the error's message.
_THROWN = re.compile(
    rf"(?:panicked at|', | in) ?(?P<path>[^\s:]++)(?<=\.rs|php)(?::| on line ){_LINE}"
)
_CALLED = re.compile(r"(?:\d++: +)?((?:[\w./:<>*-]|\(\*)++(?:\)[\w.]++)?)")
_ARROW = re.compile(r"-++> (\d{1,7}) ")


@attrs.frozen
class Frame:
    """One call in a traceback.

    Attributes:
        path: As it was on the reporter's machine, with forward slashes.
        line: 0 if not given.
        function: Its bare name; empty if not given.
    """

    path: str
    line: int
    function: str = ""


def read_frames(lines: Sequence[str]) -> tuple[tuple[Frame, ...], set[int]]:
    """Give the frames, innermost first, and the numbers of the lines that hold nothing else."""
    python: list[Frame] = []
    others: list[Frame] = []
    used, before = set(), ""
    for number, whole in enumerate(lines):
        line = whole.lstrip(" \t|>#")[:_LONGEST_LINE].rstrip()
        if match := _first_match(_PYTHON, line):
            python.append(_frame(match, before))
            used.add(number)
        elif match := _first_match(_OTHERS, line):
            others.append(_frame(match, before))
            used.add(number)
        elif match := _THROWN.search(line):
            others.append(_frame(match, before))
        elif python and not python[-1].line and (arrow := _ARROW.match(line)):
            python[-1] = attrs.evolve(python[-1], line=int(arrow[1]))
        elif line == "Traceback (most recent call last):":
            used.add(number)
        before = line
    return tuple(dict.fromkeys([*reversed(python), *others])), used


def _first_match(patterns: Sequence[re.Pattern[str]], line: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.match(line) for pattern in patterns)), None)


def _frame(match: re.Match[str], before: str) -> Frame:
    parts = match.groupdict()
    path, function = parts["path"].replace("\\", "/"), parts.get("function") or ""
    if match.re is _JAVA:
        path = "/".join([*function.split(".")[:-2], path])
    elif match.re in (_GO, _RUST) and (called := _CALLED.match(before)):
        function = called[1]
    name = re.split(r"[.:#]", function)[-1]
    return Frame(path, int(parts.get("line") or 0), "" if name.startswith("<") else name)
