"""The keyword ranker, BM25: its two formulas, and their use on a list that needs no index."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from ._words import terms

MAX_TERMS = 256
_K1, _B = 1.2, 0.75


@attrs.frozen
class Ranked:
    """A text that holds a word of the query.

    Attributes:
        place: Its position in the list that was ranked.
        score: Its BM25 score, which means nothing beyond this ranking.
        coverage: The share of the query's terms that it holds, rare terms counting more.
        matched: Those terms.
    """

    place: int
    score: float
    coverage: float
    matched: frozenset[str]


def rarity(holders: int, count: int) -> float:
    """Give the inverse document frequency of a term that `holders` of `count` documents hold."""
    return math.log1p((count - holders + 0.5) / (holders + 0.5))


def saturated(repeats: Any, length: Any) -> Any:
    """Give the term frequency, for numbers or arrays. `length` is a share of the mean length."""
    return (_K1 + 1) * repeats / (repeats + _K1 * (1 - _B) + _K1 * _B * length)


def rank(
    query: str | Sequence[str],
    texts: Sequence[str | Mapping[str, float]],
    lengths: Sequence[float] | None = None,
) -> list[Ranked]:
    """Rank texts in memory, best first, leaving out those that share no word with the query.

    Args:
        query: Plain text, or terms as `terms` gives them.
        texts: Plain texts, or how often each term occurs in them. Keep `Counter(terms(text))` for
            a text that is ranked again, and count a title's terms several times to weigh it more.
        lengths: The texts' lengths in any unit, if the counts cover only the query's terms.
    """
    wanted = set(list(dict.fromkeys(terms(query) if isinstance(query, str) else query))[:MAX_TERMS])
    counts = [Counter(terms(text)) if isinstance(text, str) else text for text in texts]
    held = {
        place: shared
        for place, count in enumerate(counts)
        if (shared := [term for term in count.keys() & wanted if count[term]])
    }
    if not held:
        return []
    lengths = lengths or [sum(count.values()) for count in counts]
    usual = sum(lengths) / len(lengths) or 1
    holders = Counter(term for shared in held.values() for term in shared)
    weights = {term: rarity(holders[term], len(counts)) for term in wanted}
    whole = math.fsum(weights.values())
    ranked = []
    for place, shared in held.items():
        length = lengths[place] / usual
        score = math.fsum(weights[t] * saturated(counts[place][t], length) for t in shared)
        coverage = math.fsum(weights[term] for term in shared) / whole
        ranked.append(Ranked(place, score, coverage, frozenset(shared)))
    return sorted(ranked, key=lambda each: -each.score)


def closest(query: str, texts: Sequence[str]) -> int:
    """Give the position of the text that best fits a query, such as a snippet's; 0 if none does."""
    return next((each.place for each in rank(query, texts)), 0)
