"""The eight stages. Each takes lines and gives fewer or shorter ones.

Output that fits the room loses only what a rule knows to be routine. Every step that drops
anything else first asks `_fits`.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections import Counter
from collections.abc import Callable

from agent_guidance import Reply, Services

from .._formats import diagnostics, git, logs, paths, progress, pytest_report, records
from .._limits import RULE_CHARACTERS, SHORT_BYTES
from .._lines import (
    ERROR_STEMS,
    ESCAPE,
    TALLY,
    clip,
    gap,
    is_error,
    is_warning,
    lines_with,
    weight,
    without_count,
)
from .._rules import any_of, names, programs
from .._settings import Settings
from .current import CurrentOutput
from .output import Output
from .selection import select

_COLOUR = re.compile(r"\x1b\[[\d;]{0,64}m")
_PADDING = re.compile(r"(?<=\S) {3,}+")
_STAND_IN = "0" * 12
# Bytes saved at which a rewrite pays for the tokens of its handle.
_WORTHWHILE = 40
_FEWEST_TO_FOLD = 40
_PASSING = "lines of passing tests"


def apply_stage(name: str, reply: Reply, services: Services) -> str:
    """Run one stage. Its result is used only if it is no longer than its input."""
    if reply.kind == "text":
        return reply.text if services.get(Settings).level == "none" else _COLOUR.sub("", reply.text)
    output = _output_of(reply, services, first=name == "ansi")
    if output is None or output.off:
        return reply.text
    if output.changed and reply.text != output.latest:
        output.fallback = None  # Another plugin's work lies between, and must not be undone.
    try:
        if name == "empty_guard":
            return _close(reply.text, output)
        counts = output.left_out.copy()
        if reply.text is not output.latest:
            output.lines = reply.text.removesuffix("\n").split("\n")
        lines = _STAGES[name](output.lines, output)
    except Exception:
        output.broken = True
        raise
    text = reply.text if lines == output.lines else "\n".join(lines) + "\n"
    if text == reply.text or len(text.encode()) > len(reply.text.encode()):
        output.latest, output.left_out = reply.text, counts
        return reply.text
    if not output.changed:
        output.changed, output.fallback = True, reply.text
    output.latest, output.lines = text, text[:-1].split("\n")
    return text


def _output_of(reply: Reply, services: Services, *, first: bool) -> Output | None:
    """Give the output that `shrink` made, or else one for another tool's reply of this kind."""
    current = services.get(CurrentOutput)
    if first and not current.given:
        original = reply.text.encode()
        command, status = reply.facts.get("command", ""), reply.facts.get("exit_code")
        long = len(original) > SHORT_BYTES
        current.output = Output(original, reply.text, command, status, services) if long else None
    return current.output


def _ansi(lines: list[str], output: Output) -> list[str]:
    if output.layout == "source" or not any("\x1b" in line for line in lines):
        return lines
    # Going to the first column is how many progress bars return the carriage.
    text = re.sub(r"\x1b\[[01]?G", "\r", "\n".join(lines))
    return ESCAPE.sub("", text).split("\n")


def _noise(lines: list[str], output: Output) -> list[str]:
    if output.exact:
        return lines
    lines, output.left_out["progress updates"] = progress.settle(lines)
    for each in (each for rule in output.rules for each in rule.replace):
        replace = functools.partial(re.compile(each.pattern).sub, each.by)
        lines = [replace(line) if len(line) <= RULE_CHARACTERS else line for line in lines]
    return lines


def _short_circuit(lines: list[str], output: Output) -> list[str]:
    found = programs(output.command)
    if output.exit_code != 0 or output.failed or len(found) != 1:
        return lines
    rules = [rule for rule in output.rules if names(rule, found[0])]
    success = any_of(pattern for rule in rules for pattern in rule.success)
    if not any(success.match(line[:RULE_CHARACTERS]) for line in lines):
        return lines
    if any(is_error(line) or is_warning(line) for line in lines):
        return lines
    keep = _keep(output)
    summary = [x for x in lines if any(p.match(x[:RULE_CHARACTERS]) for p in (success, keep))]
    output.left_out["routine lines"] += sum(map(weight, lines)) - sum(map(weight, summary))
    return summary


def _line_filter(lines: list[str], output: Output) -> list[str]:
    passed = any_of(pattern for rule in output.rules for pattern in rule.passed)
    noise = any_of(pattern for rule in output.rules for pattern in rule.noise)
    if output.exact or not any(rule.passed or rule.noise for rule in output.rules):
        return lines
    keep, kept, dropped = _keep(output), [""], Counter[str]()
    went = False
    for line, following in itertools.zip_longest(lines, lines[1:], fillvalue=""):
        if went and line.startswith(TALLY):
            continue  # It goes with the line above it.
        count = len(kept)
        if len(line) > RULE_CHARACTERS or keep.match(line):
            kept.append(line)
        elif passed.match(bare := without_count(line)):
            dropped[_PASSING] += weight(line)
        elif noise.match(bare) and not _needed(line, following):
            dropped["routine lines"] += weight(line)
        elif line.strip() or kept[-1].strip():
            kept.append(line)
        went = len(kept) == count
    if not any(kept) and _fits(lines, output) and _asked_for(dropped, output):
        return lines
    output.left_out.update(dropped)
    return kept[1:]


def _asked_for(dropped: Counter[str], output: Output) -> bool:
    """Whether output that is all routine was the point, as after `| grep` or from a script."""
    found = programs(output.command)
    named = any(names(rule, program) for rule in output.rules for program in found)
    return any(" | " in program for program in found) or not (named or dropped[_PASSING])


def _needed(noise: str, following: str) -> bool:
    # Go prints a test's messages under its RUN line, which alone says whose they are. The line
    # itself is only a name, even if that is `TestParseError`.
    if noise.startswith(("=== RUN", "=== PAUSE")):
        return following.startswith(" ") and "--- " not in following
    return is_error(noise) or is_warning(noise)


def _structure(lines: list[str], output: Output) -> list[str]:
    if not output.sifted:
        lines = _by_layout(lines, output)
    if output.layout in ("source", "diff") or _fits(lines, output):
        return lines
    most = min(RULE_CHARACTERS, output.most_bytes // 8)
    return [clip(line, most) for line in lines]


def _by_layout(lines: list[str], output: Output) -> list[str]:
    layout, room = output.layout, output.most_bytes
    if layout in ("diff", "commits"):
        return git.commits(lines) if lines[0].startswith("commit ") else git.diff(lines)
    if layout == "source" and _fits(lines, output):
        return lines
    if layout in ("", "source") and (table := records.tabulate("\n".join(lines), room)):
        return table
    if layout == "source":
        return lines
    if layout == "paths":
        return paths.paths(lines, listing=True)
    excerpts = output.settings.level != "aggressive"
    if grouped := None if layout else diagnostics.group(lines, excerpts=excerpts):
        lines = grouped
    elif layout == "matches" or paths.are_matches(lines):
        return paths.matches(lines)
    if not _fits(lines, output) and any(rule.name == "pytest" for rule in output.rules):
        shorter = pytest_report.without_passed_source(lines)
        output.left_out["lines of source above failures"] += len(lines) - len(shorter)
        lines = shorter
    padded = (line for line in lines if "   " in line and _PADDING.search(line))
    if not _fits(lines, output) and sum(1 for _ in padded) > 0.8 * len(lines):
        lines = [_PADDING.sub("  ", line) for line in lines]
    if not _fits(lines, output):
        lines = _fold(lines, output, report=bool(grouped))
    return paths.paths(lines, listing=False)


def _fold(lines: list[str], output: Output, *, report: bool) -> list[str]:
    """Fold repeats. In the report of a build, only long stretches between its failures fold."""
    if not report and not any(rule.build for rule in output.rules):
        return logs.fold(lines, output.most_bytes // 2)
    keep, folded = _keep(output), []
    raw = [line.encode() for line in lines]
    failures = {n for n in lines_with(raw, ERROR_STEMS) if is_error(lines[n])}
    failures.update(n for n, line in enumerate(lines) if keep.match(line[:RULE_CHARACTERS]))
    for failing, numbers in itertools.groupby(range(len(lines)), failures.__contains__):
        stretch = [lines[n] for n in numbers]
        folded += stretch if failing or len(stretch) < _FEWEST_TO_FOLD else logs.fold(stretch, 0)
    return folded


def _head_and_tail(lines: list[str], output: Output) -> list[str]:
    if output.layout == "source" or _fits(lines, output):
        return lines
    quoted = bool(output.layout)
    marker = _marker(lines, output)
    return select(lines, output.most_bytes, output.most_lines, _keep(output), marker, quoted=quoted)


def _line_cap(lines: list[str], output: Output) -> list[str]:
    """Keep the first lines of whatever is still too long, such as a source file."""
    slack = 0 if output.layout == "source" else 100
    if _fits(lines, output, slack):
        return lines
    ends = list(itertools.accumulate(len(line.encode()) + 1 for line in lines))
    count = sum(end <= output.most_bytes - 100 for end in ends[: output.most_lines - 1])
    rest = lines[count:]
    left = gap(sum(map(weight, rest)), 0 if output.layout else sum(map(is_error, rest)))
    return [*lines[:count], _marker(lines, output)(left, ends[count - 1] if count else 0, ends[-1])]


def _close(text: str, output: Output) -> str:
    """Say so if nothing is left, and end with the way to the original; or undo a slight gain."""
    if text.strip() and not output.changed:
        return text
    body = text.removesuffix("\n") if output.exact else text.rstrip()
    text = f"{body}\n" if body.strip() else "(nothing to show)\n"
    size = len((text + output.footer(_STAND_IN)).encode())
    if output.fallback is not None and size + _WORTHWHILE > len(output.fallback.encode()):
        output.changed = False
        return output.fallback
    return text + output.footer(output.handle)


def _fits(lines: list[str], output: Output, slack: int = 0) -> bool:
    return (
        len(lines) <= output.most_lines + slack
        and len("\n".join(lines).encode()) < output.most_bytes + slack
    )


def _keep(output: Output) -> re.Pattern[str]:
    return any_of(pattern for rule in output.rules for pattern in rule.keep)


def _marker(lines: list[str], output: Output) -> Callable[[str, int, int], str]:
    """Give the writer of markers whose handles return ranges of these lines."""
    content = "\n".join(lines).encode() + b"\n"
    untouched = isinstance(output.original, bytes) and content[:-1] == output.original.removesuffix(
        b"\n"
    )
    handle = output.handle if untouched else output.pager.hold(content, filtered=True)
    return lambda left, start, end: output.pager.marker(left, output.pager.span(handle, start, end))


_STAGES = {
    "ansi": _ansi,
    "noise": _noise,
    "short_circuit": _short_circuit,
    "line_filter": _line_filter,
    "structure": _structure,
    "head_and_tail": _head_and_tail,
    "line_cap": _line_cap,
}
