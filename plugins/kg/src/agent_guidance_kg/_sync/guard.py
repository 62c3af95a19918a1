"""The deletion guard: which of a run's removals look like an accident."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from .._connectors.reader import under

PEAK_SECONDS = 24 * 3600


class Guard:
    """Decides which of one run's removals wait for a person to accept them.

    Args:
        limits: The source's `deletion`.
        before: The live ids before the run.
        after: The live ids with the run's items, before any removal.
        peaks: The most live items that each scope has had in the last 24 hours.
    """

    def __init__(
        self,
        limits: Mapping[str, Any],
        before: Collection[str],
        after: Collection[str],
        peaks: Mapping[str, int],
    ) -> None:
        given = {key: value for key, value in limits.items() if value is not None}
        self._ratio: float = given.get("max_removal_ratio", 0.3)
        self._least: int = given.get("min_scope", 10)
        self._before, self._after, self._peaks = sorted(before), sorted(after), peaks

    def held(self, removals: Collection[str], scopes: Mapping[str, int | None]) -> set[str]:
        """Give the removals to hold, from each scope and the count of its listing, if any."""
        going = sorted(removals)
        held = set[str]()
        for scope, listed in scopes.items():
            gone = under(going, scope)
            if gone and (listed == 0 or self._too_many(scope, len(gone))):
                held.update(gone)
        return held

    def _too_many(self, scope: str, gone: int) -> bool:
        live = len(under(self._before, scope))
        peak = max(live, self._peaks.get(scope, 0))
        left = len(under(self._after, scope)) - gone
        return (live >= self._least and gone / live > self._ratio) or (
            peak >= self._least and (peak - left) / peak > self._ratio
        )
