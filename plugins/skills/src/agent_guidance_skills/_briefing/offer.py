"""Which skills are worth an agent's tokens when it did not ask."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Collection, Sequence

import attrs
from agent_guidance import Services
from agent_guidance_search import terms
from agent_guidance_stack import Stack

from .._library.feedback import Feedback
from .._library.service import Library, Match, Matches
from .._reading.entry import Entry

_WORD = re.compile(r"[\w+#]+")
# Where a file lies says little of what is to be done with it.
_FOLDERS = re.compile(r"(?<![\w./-])[\w./-]*/(?=[\w-]+\.[a-z])")
_TASK_CHARACTERS = 20_000
# These say that work is wanted, not what it is about.
_REQUESTS = """add fix make create implement write update change remove use let need want get set
    help new support keep take give show see try work continue"""
# These occur in tasks on any subject.
_EVERYWHERE = """app application user customer project code file function method class module page
    list error bug issue problem crash wrong up out not no none all one two name type value run"""
_CHORE = re.compile(
    r"\b(typos?|misspel\w+|spelling|wording|reword|rename|unused|whitespace|copyright)\b"
    r"|\b(text|label|title|message|colou?r)\b.* (from|to) |^(re-?run|run|print|move|delete) ",
    re.IGNORECASE,
)
_CHORE_CHARACTERS = 100
_WORDS_PER_SIGN, _MOST_SIGNS = 25, 4
_LIKELY, _ON_ONE_SIGN, _ON_NO_SIGN = 0.4, 0.75, 0.95
_RUNNER_UP, _AS_GOOD = 0.7, 0.88
_CANDIDATES = 10


def offer(services: Services, task: str, limit: int, focus: str = "general") -> Matches:
    """Give the skills that say they are for this task, best first; often none.

    A word of the task in a skill's name or description is a sign. Words in its body rank it, but
    are seldom a reason to offer it: any long text shares a few with any task.
    """
    text = _FOLDERS.sub("", task[:_TASK_CHARACTERS])
    ranked = services.get(Library).recommend(gist(text), _CANDIDATES, focus=focus)
    # Naming the project's own framework does not say which of its skills is meant.
    stack = " ".join(sorted(services.get(Stack).names))
    subject = _subject(text)
    telling = {word for word in subject if not _among(word, f"{_EVERYWHERE} {stack}")}
    found: list[Match] = []
    covered: set[str] = set()
    for match in ranked.found:
        signs = sorted(_signs(subject, match.entry), key=lambda word: word not in telling)
        share = match.score / (found[0] if found else ranked.found[0]).score
        adds = not covered.issuperset(telling.intersection(signs))
        stands = share >= _AS_GOOD or (share >= _RUNNER_UP and adds)
        if telling.isdisjoint(signs) and (found or any(_among(word, stack) for word in signs)):
            continue
        if stands and match.relevance >= _needed_relevance(text, match.entry, signs, telling):
            words, mark, rest = match.reason.partition(";")
            words = f"matches {', '.join(signs[:3])}" if signs else words
            found.append(attrs.evolve(match, reason=words + mark + rest))
            covered.update(signs)
    Feedback(services).offered(task, (match.entry.id for match in found[:limit]))
    return Matches(found[:limit], ranked.note)


def clear_winner(matches: Sequence[Match]) -> Entry | None:
    """Give the best, unless another is as good: then the agent is the better judge."""
    rivals = [match for match in matches if match.score >= _AS_GOOD * matches[0].score]
    return rivals[0].entry if len(rivals) == 1 else None


def _needed_relevance(task: str, entry: Entry, signs: Sequence[str], telling: set[str]) -> float:
    """The fewer the signs, the surer the search has to be."""
    strong = telling.intersection(signs)
    needed = min(2 + len(task.split()) // _WORDS_PER_SIGN, _MOST_SIGNS)
    if len(task) < _CHORE_CHARACTERS and _CHORE.search(task):
        return _LIKELY if len(strong) >= needed else math.inf
    if strong and (len(signs) >= needed or strong == telling):
        return _LIKELY
    if needed > 2 or not telling:
        return math.inf
    if any(_among(word, entry.id) for word in strong):
        return _LIKELY
    return _ON_ONE_SIGN if strong else _ON_NO_SIGN


def gist(task: str) -> str:
    """Give a text without the words that only ask for work."""
    return _WORD.sub(lambda w: "" if _among(w[0], _REQUESTS) else w[0], task[:_TASK_CHARACTERS])


def _subject(task: str) -> list[str]:
    """Give the gist's words, one for each stem. Of numbers, only status codes say anything."""
    words = {_stems(word): word for word in _WORD.findall(gist(task))}
    return [
        word for stems, word in words.items() if stems and not (word.isdigit() and len(word) != 3)
    ]


def _signs(subject: Collection[str], entry: Entry) -> list[str]:
    about = _stems(" ".join([entry.id, entry.description, *entry.triggers]))
    return [word for word in subject if _stems(word) <= about]


def _among(word: str, words: str) -> bool:
    return bool(stems := _stems(word)) and stems <= _stems(words)


@functools.lru_cache(4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(terms(text))
