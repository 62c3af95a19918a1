"""Fits linear models by Newton's method, with a penalty that keeps the weights small."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_MOST_STEPS, _SETTLED = 40, 2e-3
# A measure that is nearly always 0 would otherwise be scaled up, and escape the penalty.
_LEAST_SPREAD = 0.12
# One right item on top is what counts. This share of the pull goes to all of them alike.
_EVENLY = 0.2


class Choice(NamedTuple):
    """Items to choose among: their measures, a 1 for each right one, and the example's worth."""

    measures: Mapping[str, Floats]
    right: Floats
    worth: float


def fit_choices(
    choices: Sequence[Choice], names: Sequence[str], penalty: float
) -> dict[str, float]:
    """Give the weights whose softmax over each choice's items favours a right one."""
    values = np.column_stack([np.concatenate([c.measures[n] for c in choices]) for n in names])
    spread = np.maximum(values.std(axis=0), _LEAST_SPREAD)
    values = ((values - values.mean(axis=0)) / spread).astype(np.float32)
    right = np.concatenate([each.right for each in choices])
    sizes = np.array([len(each.right) for each in choices])
    starts = np.cumsum(sizes) - sizes
    worths = np.array([each.worth for each in choices]) / sum(each.worth for each in choices)
    row_worths = np.repeat(worths, sizes)

    def shares(amounts: Floats) -> Floats:
        parts: Floats = amounts / np.repeat(np.add.reduceat(amounts, starts), sizes)
        return parts

    weights = np.zeros(len(names))
    for _ in range(_MOST_STEPS):
        scores = values @ weights.astype(np.float32)
        raised = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes)) + 1e-12
        chances = shares(raised)
        wanted = (1 - _EVENLY) * shares(raised * right) + _EVENLY * shares(right)
        slope = (row_worths * (chances - wanted)).astype(np.float32) @ values + penalty * weights
        weighted = values * chances[:, None].astype(np.float32)
        means = np.add.reduceat(weighted, starts)
        curve = (weighted * row_worths[:, None].astype(np.float32)).T @ values
        curve = curve - (means.T * worths) @ means + penalty * np.eye(len(names))
        step = np.linalg.solve(curve, slope)
        # Far from the best weights, a whole step overshoots.
        weights -= step / max(1, float(slope @ step) ** 0.5 * 2)
        if np.abs(step).max() < _SETTLED:
            break
    return _named(names, weights / spread)


def fit_yes_or_no(
    rows: Sequence[Mapping[str, float]], answers: NDArray[np.bool_], worths: Floats, penalty: float
) -> dict[str, float]:
    """Give the weights of a logistic regression. One measure should always be 1."""
    names = list(rows[0])
    values = np.array([[row[name] for name in names] for row in rows])
    weights = np.zeros(len(names))
    for _ in range(_MOST_STEPS):
        chances = 1 / (1 + np.exp(-values @ weights))
        slope = (worths * (chances - answers)) @ values + penalty * weights
        curve = (values.T * (worths * chances * (1 - chances))) @ values
        weights -= np.linalg.solve(curve + penalty * np.eye(len(names)), slope)
    return _named(names, weights)


def _named(names: Sequence[str], weights: Floats) -> dict[str, float]:
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}
