"""Reads and applies the fitted weights."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping
from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights.json")


@functools.cache
def fitted(topic: str) -> Mapping[str, float]:
    """Give the weight of each measure of `tests` or `companions`."""
    weights: dict[str, float] = json.loads(WEIGHTS.read_text("utf-8"))[topic]
    return weights


def weigh(measures: Mapping[str, float], weights: Mapping[str, float]) -> float:
    """Give the weighted sum. A measure that is absent is 0."""
    return sum(weights.get(name, 0) * value for name, value in measures.items())
