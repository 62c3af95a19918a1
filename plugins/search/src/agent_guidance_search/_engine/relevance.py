"""How likely a hit is to be about the query."""

from __future__ import annotations

import math

FITS = 0.3


def relevance(evidence: float, whole: float, closeness: float | None) -> float:
    """Give a value from 0 to 1.

    Args:
        evidence: The summed rarity of the query's words that the document holds.
        whole: The summed rarity of all the query's words.
        closeness: By the model: about 0 for unrelated text and 1 for a good answer.
    """
    coverage, weight = evidence / whole, math.log1p(evidence)
    # Logistic fits of true answers against the top hits for off-topic queries, over skills, notes
    # and code, made a little less sure of themselves. See docs/search.md.
    if closeness is None:
        odds = 5.4 * coverage + 3.9 * weight - 4.8
    else:
        odds = 4.0 * coverage + 4.1 * weight + 3.4 * closeness - 8.1
    # A document that holds the whole query fits, even where the model read another part of it.
    return max(1 / (1 + math.exp(-max(odds, -30))), 0.6 * coverage**4)
