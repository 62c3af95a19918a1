"""Writes where a task will land: the briefing's Code section, and the short form for a prompt."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence

from agent_guidance import Project, Reply, SectionRequest, Services, redact
from agent_guidance_search import Task, closest, read_task

from .._facts import CALLABLES
from .._index.files import Files
from .._index.graph import Definition, Graph
from .._index.index import open_index
from .._index.text import decode, split_lines
from .._operations.search import scanned
from .related import RelatedLines
from .values import Landing, LikelyDefinition, LikelyFile, Locator

_FILES_WHEN_SURE, _FILES_WHEN_UNSURE = 5, 8
_DEFINITIONS = 5
# Less likely than this, a second definition in a file is not worth a line.
_DEFINITION_CHANCE = 0.01
_SOURCE_CHANCE = 0.3
_SOURCE_LINES, _SOURCE_BYTES = 60, 1_800
# Ranking tests is slow, so after the first definition it is done only for likely ones.
_TESTED, _TESTED_CHANCE = 3, 0.1
_IN_PROMPT, _PROMPT_CHANCE = 3, 0.1
_LINE_CHARACTERS = 110
_LINES_TRIED = 40
_DOCSTRING = re.compile(r'''\s*+[rRuU]?("""|'{3})''')
_SCAN_SECONDS, _MOST_SECONDS, _PROMPT_SECONDS = 0.35, 20, 0.08


def briefing(request: SectionRequest, services: Services, locate: Locator) -> Reply | str | None:
    """List the likeliest files and definitions. When sure, quote the best one too."""
    text = str(request.options.get("code_query") or request.task)
    seconds = min(request.deadline - time.monotonic(), _MOST_SECONDS)
    landing, task = locate(text, seconds - _SCAN_SECONDS), read_task(text)
    most = _FILES_WHEN_SURE if landing.sure else _FILES_WHEN_UNSURE
    most = min(most, int(request.options.get("limit") or most))
    if not landing.ready:
        places, note = scanned(services, task.text, request.deadline - _SCAN_SECONDS / 2)
        return "\n".join([note, *map(str, places[:most])])
    if not landing.files:
        return None
    files = landing.files[:most]
    reader, chosen = Files(services.get(Project).root), _chosen(landing, files)
    graph, explain = open_index(services).graph, request.options.get("explain")
    lines: list[str] = []
    related, seen = RelatedLines(services, task, (each.path for each in files)), set[str]()
    for number, (file, definition) in enumerate(chosen):
        lines.append(
            _line(definition) if definition else _text_line(file.path, task, graph, reader)
        )
        if explain:
            lines.append(f"  why: {_why(file, definition, is_first=file.path not in seen)}")
        if file.copies and file.path not in seen:
            more = f" and {len(file.copies) - 1} more" if len(file.copies) > 1 else ""
            lines.append(f"  near copies: {file.copies[0]}{more}")
        seen.add(file.path)
        if definition and _is_worth_tests(definition, number):
            lines += related.tests(definition)
        if not number:
            lines += related.companion(file.path)
    if commit := landing.similar:
        lines.append(f"A similar commit: {commit.id[:10]} {_shortened(commit.subject)}")
    lines += _verdict(landing, chosen[0][1], task, reader)
    data = {
        "sure": landing.sure,
        "files": [each._asdict() for each in files],
        "definitions": [each._asdict() for _, each in chosen if each],
    }
    return Reply("\n".join(lines), data)


def prompt(request: SectionRequest, _services: Services, locate: Locator) -> str | None:
    """State the best few places as facts, with no text of the project but names and signatures."""
    landing = locate(request.task, min(request.deadline - time.monotonic(), _PROMPT_SECONDS))
    if not landing.sure:
        return None
    path = landing.files[0].path
    own = [each for each in landing.definitions if each.path == path][:_IN_PROMPT]
    likely = [*own[:1], *(each for each in own[1:] if each.chance >= _PROMPT_CHANCE)]
    lines = [*map(_line, likely)] or [f"- {path}"]
    return "\n".join(["The code that best matches this request:", *lines])


def _chosen(
    landing: Landing, files: Sequence[LikelyFile]
) -> list[tuple[LikelyFile, LikelyDefinition | None]]:
    """Give the list: first the files with the best definitions, then the others, a line each."""
    paths = {each.path for each in files}
    every = [each for each in landing.definitions if each.path in paths]
    best = [each for each in every[:_DEFINITIONS] if _is_worth_a_line(each)]
    ahead: list[tuple[LikelyFile, LikelyDefinition | None]] = []
    behind: list[tuple[LikelyFile, LikelyDefinition | None]] = []
    for file in files:
        if own := [each for each in best if each.path == file.path]:
            ahead += [(file, each) for each in own]
        else:
            line = file, next((each for each in every if each.path == file.path), None)
            (behind if ahead else ahead).append(line)
    return ahead + behind


def _is_worth_a_line(definition: LikelyDefinition) -> bool:
    return definition.pointed_at or definition.chance >= _DEFINITION_CHANCE


def _is_worth_tests(definition: LikelyDefinition, place: int) -> bool:
    is_likely = definition.pointed_at or definition.chance >= _TESTED_CHANCE
    return place == 0 or (place < _TESTED and is_likely)


def _line(definition: LikelyDefinition | Definition) -> str:
    owner, signature = definition.name.rpartition(".")[0], definition.signature
    # Go's signatures name their receiver.
    prefix = f"{owner}: " if owner and f"{owner})" not in signature else ""
    return f"- {definition.path}:{definition.line} {prefix}{_shortened(signature)}"


def _text_line(path: str, task: Task, graph: Graph, reader: Files) -> str:
    """Give the line that fits best of a test, or of a file with no definitions."""
    lines = _read(path, reader) or [""]
    told = [line for each, line in task.paths if path.endswith(each) and 0 < line <= len(lines)]
    number = told[0] if told else _closest_line(task, lines) + 1
    around = [each for each in graph.within(path, number, number) if each.kind in CALLABLES]
    if around:
        return _line(around[0])
    return f"- {path}:{number} {_shortened(lines[number - 1].strip())}".rstrip()


def _closest_line(task: Task, lines: Sequence[str]) -> int:
    """Give the place of the line that best fits the title, trying those with most of its words."""
    starts = {word[:4] for word in task.title.lower().split() if len(word) > 2}
    held = [sum(map(line.lower().__contains__, starts)) for line in lines]
    places = sorted(range(len(lines)), key=lambda place: -held[place])[:_LINES_TRIED]
    return places[closest(task.title, [lines[n][:300] for n in places])]


def _why(file: LikelyFile, definition: LikelyDefinition | None, *, is_first: bool) -> str:
    def part(what: str, chance: float, reasons: Sequence[str]) -> str:
        return f"{what} {chance:.0%}" + (f" ({'; '.join(reasons)})" if reasons else "")

    parts = [part("file", file.chance, file.reasons)] if is_first else []
    if definition:
        parts.append(part("definition", definition.chance, definition.reasons))
    return ", ".join(parts)


def _verdict(
    landing: Landing, best: LikelyDefinition | None, task: Task, reader: Files
) -> Iterator[str]:
    """Say how sure the ranking is, and quote the best definition if that is worth the room."""
    if not landing.sure:
        yield "Unsure: these are candidates, and the change may belong elsewhere."
        return
    yield f"Fairly sure of the file: {landing.files[0].path}."
    if not (best and (best.pointed_at or best.chance >= _SOURCE_CHANCE)):
        return
    # The file may have changed since it was indexed.
    if not (lines := _read(best.path, reader)[best.line - 1 : best.end_line]):
        return
    told = _told_place(best, task)
    # A docstring has most of a task's words, and could fill the quotation.
    top = _after_docstring(lines) if told is None else 0
    focus = top + _closest_line(task, lines[top:]) if told is None else told
    first, count = 0, len(lines)
    while count > _SOURCE_LINES or len("".join(lines[first : first + count])) > _SOURCE_BYTES:
        count = min(count * 3 // 4, _SOURCE_LINES)
        first = min(max(focus - count // 2, top), len(lines) - count)
    if count:
        whole = f"{best.line}-{best.end_line}"
        part = f"{best.line + first}-{best.line + first + count - 1}"
        rest = "" if part == whole else f" of {whole} (project_context read gives the rest)"
        yield f"{best.name}, lines {part}{rest}:"
        yield from (f"{best.line + n}\t{lines[n]}" for n in range(first, first + count))


def _told_place(best: LikelyDefinition, task: Task) -> int | None:
    """Give the place in a definition of a line that the task points at."""
    name = best.path.rpartition("/")[2]
    spots = [*task.paths, *((each.path, each.line) for each in task.frames)]
    told = [n for path, n in spots if path.endswith(name) and best.line <= n <= best.end_line]
    return told[0] - best.line if told else None


def _after_docstring(lines: Sequence[str]) -> int:
    """Give the place of the first line after a definition's docstring; 0 if there is none."""
    start = next((n + 1 for n, line in enumerate(lines[:-1]) if line.rstrip().endswith(":")), 0)
    if not (opening := _DOCSTRING.match(lines[start])):
        return 0
    rest = [lines[start][opening.end() :], *lines[start + 1 : -1]]
    end = next((start + n + 1 for n, line in enumerate(rest) if opening[1] in line), 0)
    return end if end < len(lines) else 0


def _read(path: str, reader: Files) -> list[str]:
    """Give a file's lines. Secrets are told by their context, so the whole text is redacted."""
    return split_lines(redact(decode(reader.read(path) or b"")))


def _shortened(text: str) -> str:
    return text if len(text) <= _LINE_CHARACTERS else f"{text[:_LINE_CHARACTERS]}…"
