"""Picks the few passages that bear on a task and on the files where it will land."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence

import attrs
from agent_guidance_search import Document, Index, Search, read_task

from .._values import Passage
from .documents import RuleFile

FIELDS = {"heading": 1.5, "description": 1.0, "text": 1.0}
_PER_FILE = 2
_CANDIDATES = 40
_LEAST_COVERAGE = 1 / 3
_PATH = re.compile(r"[\w./@-]++")


def fill(index: Index, rule_files: Sequence[RuleFile]) -> None:
    """Make the index hold the passages of these files and no others."""
    mark = hashlib.sha256(repr(rule_files).encode()).hexdigest()
    if index.mark != mark:
        documents = [
            Document(
                f"{file.path}:{passage.line}",
                {"heading": passage.heading, "description": file.description, "text": passage.text},
                source=file.path,
                tags=[file.path],
            )
            for file in rule_files
            for passage in file.passages
        ]
        index.update(documents, remove=index.versions(), mark=mark)


def already_loaded(rule_files: Sequence[RuleFile], client: str) -> list[RuleFile]:
    """Give the files that a client puts into its agent's context at a session's start."""
    at_start = [file for file in rule_files if file.always and not file.is_scoped]
    loaded = [file for file in at_start if client in file.kind.clients]
    if not loaded and client in ("claude-code", "opencode"):  # Each falls back on the other's file.
        loaded = [file for file in at_start if file.kind.name in ("agents", "claude")]
    if client in ("claude-code", "gemini"):
        imported = {path.removeprefix("./") for file in loaded for path in file.imports}
        loaded += [file for file in rule_files if file.path in imported]
    return loaded


def choose(
    index: Index, rule_files: Sequence[RuleFile], task: str, paths: Sequence[str], client: str
) -> Iterator[Passage]:
    """Give passages best first: of rules for these files, that name them, or that fit the task."""
    seen = {
        passage.text for file in already_loaded(rule_files, client) for passage in file.passages
    }
    for passage in _candidates(index, rule_files, task, paths):
        if passage.text not in seen:
            seen.add(passage.text)
            yield passage


def _candidates(
    index: Index, rule_files: Sequence[RuleFile], task: str, paths: Sequence[str]
) -> Iterator[Passage]:
    covered = {file.path: next(filter(file.covers, paths), "") for file in rule_files}
    # A rule for other files is no help, however well its words fit.
    open_files = [file for file in rule_files if covered[file.path] or not paths]
    passages = {f"{each.path}:{each.line}": each for file in open_files for each in file.passages}
    if not passages:
        return
    reading = read_task(task)
    where = [[file.path for file in open_files]]
    hits = index.search(reading.gist or " ".join(paths), _CANDIDATES, where=where).hits
    rank = {passages[hit.id]: number for number, hit in enumerate(hits)}

    def best_first(among: Sequence[Passage]) -> list[Passage]:
        return sorted(among, key=lambda passage: rank.get(passage, len(rank)))

    scoped = [file for file in open_files if file.is_scoped and file.always and paths]
    for file in sorted(scoped, key=lambda file: (not file.globs, -len(file.folder))):
        for passage in best_first(file.passages)[:_PER_FILE]:
            yield attrs.evolve(passage, why=f"its file applies to {covered[file.path]}")
    for path in paths:
        naming = [each for each in passages.values() if _names(each.text, path)]
        for passage in best_first(naming)[:1]:
            yield attrs.evolve(passage, why=f"it names {path}")
    if task:
        # A whole issue shares some words with anything, so the title decides what fits.
        for hit in index.search(reading.title, _CANDIDATES, where=where).hits:
            if hit.relevance >= Search.FITS and hit.coverage >= _LEAST_COVERAGE:
                yield attrs.evolve(passages[hit.id], why=f"it matches {', '.join(hit.matched[:4])}")


def _names(text: str, path: str) -> bool:
    """Whether a text names a file, by its path or by an end of it."""
    name = path.rpartition("/")[2]
    words = (word.rstrip(".").removeprefix("./") for word in _PATH.findall(text))
    return name in text and any(f"/{path}".endswith(f"/{word}") for word in words)
