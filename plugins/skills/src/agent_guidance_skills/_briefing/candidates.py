"""The skills that might serve a task, each with the signs that it does."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Sequence

import attrs
from agent_guidance_search import Task, terms
from agent_guidance_stack import Stack, mentioned

from .._library.service import Library, Match, is_foreign
from .._reading.entry import Entry

_WORD = re.compile(r"[\w+#]++")
# Where a file lies says little of what is to be done with it.
_FOLDERS = re.compile(r"(?<![\w./-])(?:[\w.-]*+/)++(?=[\w-]++\.[a-z])")
# These say that work is wanted, not what it is about.
_REQUESTS = """add fix make create implement write update change remove use let need want get set
    help new support keep take give show see try work continue"""
# These occur in tasks on any subject.
_EVERYWHERE = """app application user customer project code file function method class module page
    list error bug issue problem crash wrong up out not no none all one two name type value run"""
_QUERY_CHARACTERS = 3000
_SEARCHED, _KEPT = 40, 6


@attrs.frozen
class Candidate:
    """A skill that the search found for a task.

    Attributes:
        words: The words of the task's title that its id, description or triggers hold.
        opens: They also hold the title's first word and one of the next, as in "write … tests".
        named: Those of its frameworks that the title names.
        features: What the fitted weights are multiplied by.
    """

    match: Match
    words: Sequence[str]
    opens: bool
    named: Sequence[str]
    features: dict[str, float]


def candidates(library: Library, stack: Stack, task: Task) -> tuple[list[Candidate], str]:
    """Give the likeliest skills, best first, and the search's note.

    The project's own skills are compared only with each other, so that none is crowded out.
    """
    title, whole = subject(task.title), query_for(task)
    named = _frameworks_named(task.title, stack)
    known = named | _frameworks_named(task.prose, stack)
    # Naming the project's own framework does not say which of its skills is meant.
    common = _stems(f"{_EVERYWHERE} {' '.join(sorted(stack.names))}")
    words, asked = _words(title), frozenset(terms(whole)) - common
    telling = [word for word in words if not _stems(word) <= common]
    opening = terms(task.title)[:3]
    found, note = [], ""
    for own in (True, False):
        ranked = library.rank(whole, _SEARCHED, kind="skill", own=own)
        note = note or ranked.note
        group = [
            match
            for match in ranked.found
            if not match.entry.manual and not is_foreign(match.entry, stack.names, known)
        ]
        for place, match in enumerate(group):
            entry, about = match.entry, _about(match.entry)
            its_names = sorted(named.intersection(entry.frameworks))
            if place >= _KEPT and not its_names:
                continue
            rival = max((other.score for other in group if other is not match), default=0)
            lead = match.score / rival - 1 if rival else 0.0
            signs = [word for word in telling if _stems(word) <= about]
            name = _stems(entry.id) - common
            features = {
                "constant": 1.0,
                "relevance": _log_odds(match.relevance),
                "title_words": math.log1p(len(signs)),
                "task_words": math.log1p(len(asked & about)),
                "name_in_title": len(name & _stems(title)) / (len(name) or 1),
                "behind_best": min(lead, 0),
                # To lead the few skills of a project says nothing.
                "ahead_of_next": 0.0 if own else min(max(lead, 0), 0.5),
                "framework_named": float(bool(its_names)),
                "identifiers": math.log1p(len(task.names)),
                "has_code": float(bool(task.code or task.frames)),
                "length": math.log(len(asked) + 1),
            }
            opens = bool(opening) and opening[0] in about and not about.isdisjoint(opening[1:])
            found.append(Candidate(match, signs, opens, its_names, features))
    return found, note


def query_for(task: Task) -> str:
    """Give the text to search by. Skills and their sections share it, so it is embedded once."""
    return subject(task.gist[:_QUERY_CHARACTERS])


def subject(text: str) -> str:
    """Give a text without its folders and the words that only ask for work."""
    requests = _stems(_REQUESTS)

    def kept(word: re.Match[str]) -> str:
        return "" if (stems := _stems(word[0])) and stems <= requests else word[0]

    return _WORD.sub(kept, _FOLDERS.sub("", text))


def _frameworks_named(text: str, stack: Stack) -> frozenset[str]:
    """A name such as `express` is a plain word too, unless it is capitalised or in the stack."""
    words = [word if word != word.lower() else "-" for word in text.split()]
    # A capital says nothing in "React to a signal".
    if not terms(" ".join(text.split()[1:2])):
        words = words[1:]
    return (mentioned(text) & stack.names) | mentioned(" ".join(words))


def _words(text: str) -> list[str]:
    """Give one word for each stem. Of numbers, only status codes say anything."""
    words = {_stems(word): word for word in _WORD.findall(text)}
    return [w for stems, w in words.items() if stems and not (w.isdigit() and len(w) != 3)]


def _about(entry: Entry) -> frozenset[str]:
    return _stems(" ".join([entry.id, entry.description, *entry.triggers]))


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 0.005), 0.995)
    return math.log(chance / (1 - chance))


@functools.lru_cache(4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(terms(text))
