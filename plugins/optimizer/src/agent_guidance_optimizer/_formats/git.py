"""Shortens `git log` and `git diff`. Hunks stay exact."""

from __future__ import annotations

import re

_COMMIT = re.compile(r"commit ([0-9a-f]{12})[0-9a-f]{28,52}( .*)?$")
_FIELD = re.compile(r"(Author|Date|Merge): ++(.*)")
_STAT = re.compile(r" (\S.{0,300}?) ++\| ++(\d+) ?(\+*)(-*)$")
_STAT_TOTAL = re.compile(r" \d+ files? changed")
_GENERATED = re.compile(r"(?:[.-]lock(?:\.json|\.yaml)?|/go\.sum|\.min\.(?:js|css))$")


def commits(lines: list[str]) -> list[str]:
    """Give each commit one line, with its message's body and its files below."""
    starts = [n for n, line in enumerate(lines) if _COMMIT.match(line)]
    if not starts:
        return lines
    authors = {line for line in lines if line.startswith("Author: ")}
    shared = len(authors) == 1 and len(starts) > 1
    short = lines[: starts[0]] + ([f"{authors.pop()} (all commits)"] if shared else [])
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        short += _commit(lines[start:end], author=not shared)
    return short


def _commit(lines: list[str], *, author: bool) -> list[str]:
    head = _COMMIT.sub(r"\1\2", lines[0])
    patch = next((n for n, line in enumerate(lines) if line.startswith("diff --")), len(lines))
    subject, body, files, total = "", [], [], []
    for line in filter(str.strip, lines[1:patch]):
        if not subject and (field := _FIELD.match(line)):
            if field[1] == "Merge":
                head += f" (merges {field[2]})"
            elif field[1] == "Date" or author:
                head += " " + re.sub(r"^[A-Z][a-z]{2} (?=\w{3} \d+ \d\d:)| \+0000$", "", field[2])
        elif line.startswith("    "):
            if subject:
                body.append(line[2:])
            subject = subject or line[4:]
        elif stat := _STAT.match(line):
            sign = "±" if stat[3] and stat[4] else (stat[3] + stat[4])[:1]
            files.append(f"{stat[1]} {sign}{stat[2]}")
        elif not _STAT_TOTAL.match(line):
            body.append(line)
        elif not 0 < len(files) < 4 or "±" in "".join(files):
            total.append(line)
    listed = [f"  {', '.join(files[n : n + 10])}" for n in range(0, len(files), 10)]
    return [f"{head}: {subject}", *body, *listed, *total, *diff(lines[patch:])]


def diff(lines: list[str]) -> list[str]:
    """Drop the headers that repeat a file's name, and count the changes of generated files."""
    starts = [n for n, line in enumerate(lines) if line.startswith("diff --git ")]
    short = lines[: starts[0]] if starts else lines
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        hunks = next((n for n in range(start, end) if lines[n].startswith("@@")), end)
        short += [x for x in lines[start:hunks] if not x.startswith(("index ", "--- ", "+++ "))]
        body = lines[hunks:end]
        # A diff of that one file was asked for on purpose.
        if len(starts) > 1 and len(body) > 40 and _GENERATED.search(lines[start]):
            signs = [line[:1] for line in body]
            stray = [line for line in body if line[:1] not in " +-@\\"]
            counts = f"+{signs.count('+'):,} -{signs.count('-'):,}"
            body = [f"… {len(body) - len(stray):,} lines of a generated file, {counts}", *stray]
        short += body
    return short
