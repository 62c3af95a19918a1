"""Finds the files that history says are changed together with some others."""

from __future__ import annotations

import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterator

from .._index.files import role
from .._index.history import Recent
from .suite import subject
from .values import Companion
from .weights import fitted, weigh

LEAST_CHANCE = 0.5
"""A file is named from this chance on. `nox -s fit -- related` prints what other values give."""
_MOST_COMMITS, _LEAST_TOGETHER, _MOST_FILES, _BEST_OF_A_FILE = 200, 2, 40, 10
# A commit counts half after so many later ones changed the same file.
_HALF_LIFE, _SHORT_HALF_LIFE = 40, 6


def find_companions(
    paths: Collection[str], recent: Recent, files: Container[str]
) -> list[Companion]:
    """Give those of `files` that usually change with these paths, likeliest first."""
    weights = fitted("companions")
    weighed = (
        each._replace(chance=1 / (1 + math.exp(-weigh(measures, weights))))
        for each, measures in measure_companions(paths, recent, files)
    )
    likely = (each for each in weighed if each.chance >= LEAST_CHANCE)
    return sorted(likely, key=lambda each: (-each.chance, each.path))


def measure_companions(
    paths: Collection[str], recent: Recent, files: Container[str]
) -> Iterator[tuple[Companion, dict[str, float]]]:
    """Give each file that was changed with one of the paths, and the measures of how closely."""
    changed = set(paths)
    known = sorted(changed & recent.touching.keys())[:_MOST_FILES]
    pairs = defaultdict(list)
    for path in known:
        for share, latest, each in _pairs(path, recent, changed, files):
            pairs[each.path].append((share, latest, each))
    alike = _alike_commits(known, changed, recent)
    roles = {role(path) for path in changed}
    top = max((share for found in pairs.values() for share, _, _ in found), default=0)
    for path, found in pairs.items():
        share, _, best = max(found)
        places, kind = recent.touching[path], role(path)
        yield (
            best,
            {
                "always": 1.0,
                "share": math.log(share),
                "share of the latest": max(latest for _, latest, _ in found),
                "share of the best": share / top,
                "mean share": sum(share for share, _, _ in found) / len(changed),
                "share of alike commits": math.sqrt(alike.get(path, 0)),
                "share of its own": best.together / len(places),
                "together": math.log(best.together),
                "last changed": math.log1p(places[0]),
                "changed files": math.log(len(changed)),
                "namesake": float(subject(path) == subject(best.other)),
                "same folder": float(posixpath.dirname(path) == posixpath.dirname(best.other)),
                f"is {kind}": 1.0,
                f"is {kind}, and none is changed": float(kind not in roles),
            },
        )


def _pairs(
    path: str, recent: Recent, changed: Container[str], files: Container[str]
) -> Iterator[tuple[float, float, Companion]]:
    """Give a file's closest companions, each after its share of all commits and of the latest."""
    places = recent.touching[path][:_MOST_COMMITS]
    counts = Counter[str]()
    long, short = defaultdict[str, float](float), defaultdict[str, float](float)
    for age, place in enumerate(places):
        others = recent.commits[place].paths
        counts.update(others)
        worth, short_worth = 0.5 ** (age / _HALF_LIFE), 0.5 ** (age / _SHORT_HALF_LIFE)
        for other in others:
            long[other] += worth
            short[other] += short_worth
    often = [p for p, n in counts.items() if n >= _LEAST_TOGETHER and p in files]
    often = sorted((p for p in often if p not in changed), key=lambda p: (-long[p], p))
    for other in often[:_BEST_OF_A_FILE]:
        # One imagined commit without the companion keeps a short history from looking certain.
        shares = long[other] / (long[path] + 1), short[other] / (short[path] + 1)
        yield *shares, Companion(other, 0, path, counts[other], len(places))


def _alike_commits(known: list[str], changed: set[str], recent: Recent) -> dict[str, float]:
    """Give each file's share of the commits, where those most like this change count most."""
    places = sorted({n for path in known for n in recent.touching[path][:_MOST_COMMITS]})
    sums, total = defaultdict[str, float](float), 0.1
    for age, place in enumerate(places[: 2 * _MOST_COMMITS]):
        paths = recent.commits[place].paths
        shared = len(changed.intersection(paths))
        if extra := len(paths) - shared:
            likeness = shared / (len(changed) + extra - 1)
            worth = likeness**2 * 0.5 ** (age / _HALF_LIFE)
            for path in paths:
                sums[path] += worth
        else:
            worth = (shared / len(changed)) ** 2 * 0.5 ** (age / _HALF_LIFE)
        total += worth
    return {path: each / total for path, each in sums.items()}
