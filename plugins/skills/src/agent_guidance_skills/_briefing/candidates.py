"""The skills that might serve a task, each with the signs that it does."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterator, Sequence

import attrs
from agent_guidance_search import Task, terms
from agent_guidance_stack import Stack, mentioned

from .._library.service import Library, Match, Matches, is_foreign
from .._reading.entry import Entry
from .vocabulary import Vocabulary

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
SEARCHED, _KEPT = 40, 6
_LONG_TITLE = 20  # Words.
_USUAL_RARITY = 5  # Of a word that one skill in a few hundred holds.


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


def candidates(
    library: Library, stack: Stack, vocabulary: Vocabulary, task: Task
) -> tuple[list[Candidate], str]:
    """Give the likeliest skills, best first, and the search's note.

    The project's own skills are compared only with each other, so that none is crowded out.
    """
    known = _frameworks_named(task.title, stack) | _frameworks_named(task.prose, stack)

    def search(*, own: bool) -> Matches:
        ranked = library.rank(query_for(task), SEARCHED, kind="skill", own=own)
        usable = [
            match
            for match in ranked.found
            if not match.entry.manual and not is_foreign(match.entry, stack.names, known)
        ]
        return attrs.evolve(ranked, found=usable)

    own, others = search(own=True), search(own=False)
    found = [
        # The project's words speak against other skills, not against its own.
        *measure(own, stack, Vocabulary(), task, beside=others.found),
        *measure(others, stack, vocabulary, task),
    ]
    return found, own.note or others.note


def measure(
    ranked: Matches, stack: Stack, vocabulary: Vocabulary, task: Task, beside: Sequence[Match] = ()
) -> Iterator[Candidate]:
    """Measure the best of a search's matches, and those on a framework that the title names.

    The matches `beside` them are no rivals. They help to show what a usual match is like.
    """
    if not ranked.found:
        return
    title = subject(task.title)
    named = _frameworks_named(task.title, stack)
    # Naming the project's own framework does not say which of its skills is meant.
    common = _stems(f"{_EVERYWHERE} {' '.join(sorted(stack.names))}")
    in_title, opening = _stems(title), terms(task.title)[:3]
    telling = [word for word in _words(title) if not _stems(word) <= common]
    hits = [match.hit for match in (*ranked.found, *beside)]
    held = {word for hit in hits for word in hit.matched}
    cosines = [hit.cosine for hit in hits if hit.cosine is not None]
    of_task = {
        "constant": 1.0,
        "length": math.log1p(len(set(terms(query_for(task))) - common)),
        "title_length": math.log1p(min(len(task.title.split()), _LONG_TITLE)),
        "unknown_words": _share(in_title, in_title.difference(*map(_stems, held))),
        "has_code": float(bool(task.code or task.frames)),
    }
    for place, match in enumerate(ranked.found):
        entry = match.entry
        its_names = sorted(named.intersection(entry.frameworks))
        if place >= _KEPT and not its_names:
            continue
        about, name = _stems(_about(entry)), _stems(entry.id) - common
        signs = [word for word in telling if _stems(word) <= about]
        spelled = set(_WORD.findall(_about(entry).lower())).intersection(map(str.lower, signs))
        same_verb = bool(opening) and opening[0] in about
        features = of_task | _standing(match, ranked, cosines)
        features |= {
            "title_words": math.log1p(len(signs)),
            # Stems mislead: "embedded" is not "embedding".
            "same_spelling": math.log1p(len(spelled)),
            "same_verb": float(same_verb),
            "name_in_title": _share(name, in_title),
            "whole_name": float(_stems(subject(entry.id)) <= in_title),
            "framework_named": float(bool(its_names)),
            "framework_used": float(not stack.names.isdisjoint(entry.frameworks)),
            # The words that the skill shares, and those that it lacks, may be the project's own.
            "shared_in_project": _share(in_title & about, vocabulary.stems),
            "rest_in_project": _share(in_title, (in_title - about) & vocabulary.stems),
            "name_in_project": _share(name, vocabulary.stems),
        }
        opens = same_verb and not about.isdisjoint(opening[1:])
        yield Candidate(match, signs, opens, its_names, features)


def _standing(match: Match, ranked: Matches, cosines: Sequence[float]) -> dict[str, float]:
    """Measure how well the search found a match, by itself and beside the others."""
    rival = max((other.score for other in ranked.found if other is not match), default=0)
    lead = match.score / rival - 1 if rival else 0.0
    closer = 0.0
    if match.hit.cosine is not None and len(cosines) > 1:
        mean = sum(cosines) / len(cosines)
        spread = math.dist(cosines, [mean] * len(cosines)) / math.sqrt(len(cosines))
        closer = (match.hit.cosine - mean) / (spread or 1)
    return {
        "relevance": _log_odds(match.relevance),
        # BM25 grows with the logarithm of the number of documents.
        "keywords": math.log1p(
            _USUAL_RARITY * match.hit.keywords / math.log1p(ranked.searched or 1)
        ),
        "closer_in_meaning": closer,
        "behind_best": min(lead, 0),
        # To lead the few skills of a project says nothing.
        "ahead_of_next": 0.0 if match.entry.origin == "project" else min(max(lead, 0), 0.5),
    }


def _share(stems: frozenset[str], among: frozenset[str]) -> float:
    return len(stems & among) / (len(stems) or 1)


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
    text = _FOLDERS.sub("", text)
    words = [word if word != word.lower() else "-" for word in text.split()]
    # A capital says nothing in "React to a signal".
    if not terms(" ".join(text.split()[1:2])):
        words = words[1:]
    return (mentioned(text) & stack.names) | mentioned(" ".join(words))


def _words(text: str) -> list[str]:
    """Give one word for each stem. Of numbers, only status codes say anything."""
    words = {_stems(word): word for word in _WORD.findall(text)}
    return [w for stems, w in words.items() if stems and not (w.isdigit() and len(w) != 3)]


def _about(entry: Entry) -> str:
    return " ".join([entry.id, entry.description, *entry.triggers])


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 0.005), 0.995)
    return math.log(chance / (1 - chance))


@functools.lru_cache(4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(terms(text))
