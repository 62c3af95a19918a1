"""Picks the files where a task will probably land."""

from __future__ import annotations

import collections
import posixpath
import re
from collections.abc import Sequence

from agent_guidance_search import Hit, terms

from .._index.documents import ROLE_WEIGHTS
from .._index.files import is_code, role
from .._index.graph import Graph
from .._index.ranking import Found

MOST_FILES = 6
# The share of the best file's score that each of the next needs.
_SHARES = (0.35, 0.35, 0.35, 0.35, 0.5)
_FOLDER_NAMED = 1.7
# What the file most touched by similar commits gains, as a share of the best score.
_PRECEDENT = 0.6
_SURE, _SURE_IF_NAMED = 0.9, 0.4
# What a task's wording says of the change, and not of the code: "fix(api)!:", "Fixed #12 --".
_CHORE = re.compile(
    r"(?i)^\W*(?:(?:fix(?:e[ds])?|feat|refs?|chore|perf|refactor(?:ed)?|add(?:e?[ds])?|updated?"
    r"|implement(?:ed)?|improved?|please|bug|ma[dk]e|removed?|allow(?:ed)?|support)\b\W*|#?\d+\W+)+|\(?#\d+\)?"
)


def subject_of(task: str) -> str:
    """Give the words of a task that are about the code."""
    return _CHORE.sub(" ", task).strip() or task


def landing(task: str, found: Sequence[Found], commits: Sequence[Hit], graph: Graph) -> list[Found]:
    """Give the files worth listing, best first; none if the task is not about this project.

    Left out are those far behind the best, and those that only pass names on.
    """
    found = _by_folder(found, subject_of(task))
    if not found or not _fits(task, found):
        return []
    best, *rest = _by_precedent(found, commits, graph)
    others = [e for e in rest[: 2 * MOST_FILES] if graph.defines(e.path) or not is_code(e.path)]
    ranked = zip(others, _SHARES, strict=False)
    return [best, *(each for each, share in ranked if each.score >= share * best.score)]


def _by_folder(found: Sequence[Found], query: str) -> list[Found]:
    """Lift the files of a folder that the task names, as in "fix(client): …"."""
    words = set(re.findall(r"[\w-]+", query.lower()))
    for each in found:
        if posixpath.basename(posixpath.dirname(each.path)).lower() in words:
            each.score *= _FOLDER_NAMED
    return sorted(found, key=lambda each: -each.score)


def _by_precedent(found: Sequence[Found], commits: Sequence[Hit], graph: Graph) -> list[Found]:
    """Lift the files that similar commits touched, or add them."""
    votes: dict[str, float] = collections.defaultdict(float)
    for commit in commits:
        for path in (paths := commit.data[1]):
            votes[path] += commit.score**2 / len(paths) ** 0.5 * ROLE_WEIGHTS[role(path)]
    votes = {path: votes[path] for path, (lines, _) in graph.sizes(votes).items() if lines}
    unit = _PRECEDENT * found[0].score / max(votes.values(), default=1)
    by_path = {each.path: each for each in found}
    for path, vote in votes.items():
        by_path.setdefault(path, Found(path)).score += unit * vote
    return sorted(by_path.values(), key=lambda each: (-each.score, each.path))


def _fits(task: str, found: Sequence[Found]) -> bool:
    """Tell a task in this project from a request that shares a word with it by chance."""
    best, query = found[:MOST_FILES], subject_of(task)
    for each in best:
        named = each.named or each.definition or any(hit.coverage > 0.99 for hit in each.chunks)
        if each.relevance >= (_SURE_IF_NAMED if named else _SURE):
            return True
    asked = set(terms(query))
    matched = {word for each in found for hit in each.chunks for word in hit.matched}
    known = len(asked.intersection(terms(" ".join(matched)))) / (len(asked) or 1)
    together = max((len(hit.matched) + e.about for e in best for hit in e.chunks), default=0)
    relevance = max(each.relevance for each in best)
    is_change = bool(_CHORE.match(task))
    # A logistic fit of real commits' subjects against off-topic requests, in 15 repositories.
    return 3.6 * relevance + 4.5 * known + 1.8 * min(together, 4) + 3 * is_change > 9.6
