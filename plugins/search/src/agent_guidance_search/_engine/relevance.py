"""How likely a hit is to be about the query: a logistic model, with weights in `relevance.toml`."""

from __future__ import annotations

import functools
import math
import tomllib
from collections.abc import Mapping
from importlib import resources

import attrs

FITS = 0.3
_FEW, _MANY = 30, 10_000  # Documents. Between these, the size of a store counts.


@attrs.frozen
class Overlap:
    """What a query and a document have in common.

    Attributes:
        held: The summed rarity of the query's terms that the document holds.
        whole: The summed rarity of all the query's terms.
        documents: How many documents were searched. The more, the likelier a match by chance.
        closeness: By the model: about 0 for unrelated text and 1 for a good answer.
    """

    held: float
    whole: float
    documents: int
    closeness: float | None

    def features(self) -> dict[str, float]:
        """Give what the weights are multiplied by."""
        features = {
            "constant": 1.0,
            "coverage": self.held / self.whole,
            "held": math.log1p(self.held),
            "size": math.log(min(max(self.documents, _FEW), _MANY) / _FEW),
        }
        return features if self.closeness is None else features | {"closeness": self.closeness}


@functools.cache
def _weights() -> dict[str, dict[str, float]]:
    return tomllib.loads(resources.files(__package__).joinpath("relevance.toml").read_text("utf-8"))


def relevance(overlap: Overlap, weights: Mapping[str, float] | None = None) -> float:
    """Give a value from 0 to 1, by the fitted weights or by others."""
    weights = weights or _weights()["keywords" if overlap.closeness is None else "hybrid"]
    odds = sum(weights[name] * value for name, value in overlap.features().items())
    # A document that holds the whole query fits, even where the model read another part of it.
    return max(1 / (1 + math.exp(-max(odds, -30))), 0.6 * (overlap.held / overlap.whole) ** 4)
