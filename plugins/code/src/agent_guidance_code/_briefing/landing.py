"""Ranks the files, and the definitions in them, that a task will probably change."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from agent_guidance import Services
from agent_guidance_search import Task, read_task

from .._index.files import Files, is_code
from .._index.history import open_history
from .._index.index import open_index, search_indexes
from .._settings import Settings
from .definitions import span_at
from .evidence import Evidence, Sources, gather_evidence
from .mentions import Spot
from .model import WEIGHTS, Model, Weighed, load_model
from .values import Landing, LikelyDefinition, LikelyFile

SURE = 0.7
"""The chance of the first file from which the ranking calls itself sure."""

_MOST_FILES, _MOST_DEFINITIONS = 8, 5
# A page of prose shares words with any task, and is seldom what must change.
_LEAST_CHANCE, _LEAST_PAGE_CHANCE = 0.001, 0.05
# Beside the very line or manifest that a short task is about, anything else is mostly noise.
_LEAST_RIVAL_CHANCE = 0.15
_HISTORY_SECONDS = 0.3
_SHORT_HISTORY = 200  # Commits.
# In a task with less prose than this, what it points at comes first whatever the model says.
_FEW_WORDS = 25
_MOST_PINNED = 3
_SAME_LINES = 0.8
_LANGUAGE_TAG = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?")


def find_landing(services: Services, text: str, seconds: float) -> Landing:
    """Rank the caller's project for a task, waiting so long for its index."""
    if not (text.strip() and services.project and services.project.readable):
        return Landing()
    index, history = open_index(services), open_history(services)
    if not (mark := index.catch_up(seconds, links=False, impatient=True)):
        return Landing(ready=False)
    if not services.project.listing().files:
        return Landing()
    history.wait(min(seconds / 3, _HISTORY_SECONDS))
    chosen = services.get(Settings).briefing_weights
    model = load_model(Path(chosen).expanduser() if chosen else WEIGHTS)
    indexes = search_indexes(services, meaning=len(history.recent.commits) < _SHORT_HISTORY)
    sources = Sources(index.graph, *indexes, history.index, history.recent)
    landing = rank(read_task(text), sources, model, Files(index.project.root))
    index.confirm(mark)
    return landing


def rank(task: Task, sources: Sources, model: Model, reader: Files) -> Landing:
    """Give the likeliest files and definitions; none if the task is not about this project."""
    with gather_evidence(task, sources) as evidence:
        if not evidence:
            return Landing()
        is_short = len(task.prose.split()) < _FEW_WORDS
        pinned = _pinned(evidence) if is_short else []
        if not (evidence.topic["pointed_at"] == 1 or model.is_on_topic(evidence.topic)):
            return Landing()
        weighed = Weighed(evidence.files, model.file_weights(len(sources.recent.commits)))
        first = [evidence.paths.index(each.path) for each in pinned]
        if is_short:
            first += [n for n in weighed.order() if evidence.files["manifest"][n] == 1][:1]
        order = weighed.order(first)
        least = np.where(evidence.files["is_prose"], _LEAST_PAGE_CHANCE, _LEAST_CHANCE)
        if first and not evidence.mentions.frames:
            least[:] = _LEAST_RIVAL_CHANCE
        ranked = (
            LikelyFile(evidence.paths[n], weighed.chance(n), weighed.reasons(n))
            for n in order
            if n in (order[0], *first) or weighed.chance(n) >= least[n]
        )
        files = _without_copies(ranked, reader)
        definitions = _definitions(files, pinned, evidence, sources, model)
    similar = evidence.precedents.alike
    if similar and files[0].path not in similar.paths:
        similar = None
    is_told = any(each in evidence.mentions.paths for each in pinned)
    # The chances were fitted mostly on changes to code, and overrate a page that has no rival.
    sure = is_told or (files[0].chance >= SURE and is_code(files[0].path))
    return Landing(files, definitions, sure, similar=similar)


def _pinned(evidence: Evidence) -> list[Spot]:
    """Give the lines that a task names, and the innermost frames of its traceback."""
    lines = [each for each in evidence.mentions.paths if each.line and each.weight == 1]
    spots = [each for each in (*lines, *evidence.mentions.frames) if each.path in evidence.paths]
    return spots[:_MOST_PINNED]


def _without_copies(ranked: Iterable[LikelyFile], reader: Files) -> list[LikelyFile]:
    """Keep the best files. Of near copies, the first stands for all and has all their chances."""
    kept: list[LikelyFile] = []
    for file in ranked:
        for place, other in enumerate(kept):
            if _is_copy(file.path, other.path, reader):
                copies = *other.copies, file.path
                kept[place] = other._replace(copies=copies, chance=other.chance + file.chance)
                break
        else:
            if len(kept) == _MOST_FILES:
                break
            kept.append(file)
    return kept


def _is_copy(path: str, other: str, reader: Files) -> bool:
    """Whether two files of one name are translations of a page, or have nearly the same lines."""
    parts, other_parts = path.split("/"), other.split("/")
    if parts[-1] != other_parts[-1]:
        return False
    differing = set(parts) ^ set(other_parts)
    if not is_code(path) and all(map(_LANGUAGE_TAG.fullmatch, differing)):
        return True
    lines, other_lines = (set((reader.read(each) or b"").splitlines()) for each in (path, other))
    return len(lines & other_lines) > _SAME_LINES * len(lines | other_lines)


def _definitions(
    files: Sequence[LikelyFile],
    pinned: Sequence[Spot],
    evidence: Evidence,
    sources: Sources,
    model: Model,
) -> list[LikelyDefinition]:
    """Give the best few of each file: first those pinned, then by chance.

    Of a file with pinned definitions, only those and the other frames are given.
    """
    found = []
    for file in files:
        spans, measures = evidence.definitions.within(file.path)
        if not spans:
            continue
        weighed = Weighed(measures, model.definitions)
        pins: dict[int, int] = {}
        for turn, spot in enumerate(pinned):
            if spot.path == file.path and (place := span_at(spans, spot)) is not None:
                pins.setdefault(place, turn)
        for place in weighed.order(list(pins))[:_MOST_DEFINITIONS]:
            if pins and place not in pins and not measures["any_frame"][place]:
                continue
            span, chance = spans[place], file.chance * weighed.chance(place)
            if place in pins:
                chance = max(chance, file.chance / len(pins))
            indexed = sources.graph.within(file.path, span.line, span.line)
            signature = next((each.signature for each in indexed if each.name == span.name), "")
            why = weighed.reasons(place)
            each = LikelyDefinition(file.path, *span, signature, chance, why, place in pins)
            found.append((pins.get(place, len(pinned)), -chance, each))
    return [each for *_, each in sorted(found)]
