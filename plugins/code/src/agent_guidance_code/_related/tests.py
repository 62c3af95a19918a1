"""Ranks the test files that reach a change."""

from __future__ import annotations

import heapq
import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from agent_guidance_search import terms

from .._facts import last_part
from .._index.graph import Graph
from .._index.history import Recent
from .._index.words import words_of
from .._languages import family_of
from .suite import Suite, holds_tests, is_named_as_test, path_terms, subject
from .values import Edit, RelatedTest
from .weights import fitted, weigh

_MOST_EDITS, _MOST_NAMES, _MOST_CALLERS, _MOST_WORDS, _MOST_COMMITS = 12, 8, 6, 40, 200
# Of the tests with any evidence, only so many of the best by each measure are weighed.
_BEST_BY_MEASURE = 25
# A commit counts half after so many later ones changed the same file.
_HALF_LIFE = 25
# The measures that show a test to reach the change. The others only order such tests.
_REASONS = {
    "uses": "uses {}",
    "names": "names {}",
    "uses caller": "reaches it through {}",
    "namesake": "named after {}",
    "named after symbol": "named after {}",
    "changed together": "often changed with {}",
    "uses owner": "uses {}",
    "imports": "imports {}",
    "path words": "its path is like {}",
    "shared words": "has words of the change to {}",
    "same folder": "beside {}",
}


def rank_tests(
    edits: Sequence[Edit], suite: Suite, graph: Graph, recent: Recent
) -> list[RelatedTest]:
    """Give the tests that reach some edits, best first. Edited tests are not among them."""
    evidence, weights = Evidence(edits, suite, graph, recent), fitted("tests")
    scores = {test: weigh(each, weights) for test, each in evidence.measures.items()}
    top = max(scores.values(), default=0)
    total = sum(math.exp(score - top) for score in scores.values())
    return [
        RelatedTest(test, math.exp(scores[test] - top) / total, evidence.reason(test))
        for test in sorted(scores, key=lambda test: (-scores[test], test))
    ]


class Evidence:
    """How each test relates to some edits.

    Attributes:
        measures: For each test that has any evidence, the highest of each measure over the edits.
    """

    def __init__(self, edits: Sequence[Edit], suite: Suite, graph: Graph, recent: Recent) -> None:
        self._suite, self._graph, self._recent = suite, graph, recent
        self._found: dict[str, dict[str, tuple[float, str]]] = defaultdict(dict)
        sources = [each for each in edits if not holds_tests(each.path)]
        sources.sort(key=lambda each: (not each.names, -len(each.text), each.path))
        sources = sources[:_MOST_EDITS]
        for edit in sources:
            self._by_history(edit)
            if family_of(edit.path):
                self._by_uses(edit)
                self._by_names(edit)
                self._by_words(edit)
        tests = {test for measure in _REASONS for test in _best(self._found[measure])}
        tests -= {each.path for each in edits}
        self.measures = {test: self._measure(test, sources) for test in sorted(tests)}

    def reason(self, test: str) -> str:
        """Word the most direct evidence for a test."""
        name = next(name for name in _REASONS if test in self._found[name])
        return _REASONS[name].format(self._found[name][test][1])

    def _note(self, measure: str, values: Iterable[tuple[str, float]], about: str) -> None:
        found = self._found[measure]
        for test, value in values:
            if test not in found or found[test][0] < value:
                found[test] = value, about

    def _share(self, measure: str, paths: Iterable[str], about: str) -> None:
        """Note evidence that is worth less the more tests have it."""
        tests = self._suite.sizes.keys() & paths
        self._note(measure, ((test, len(tests) ** -0.5) for test in tests), about)

    def _holding(self, word: str) -> list[str]:
        return self._suite.filters.holding([word.encode(errors="replace")])

    def _by_uses(self, edit: Edit) -> None:
        graph, path = self._graph, edit.path
        self._share("imports", graph.importers(path), path)
        names = edit.names[:_MOST_NAMES]
        for owner in {name.rpartition(".")[0] for name in names} - {""}:
            self._share("uses owner", graph.using(path, owner), owner)
        callers: dict[tuple[str, str], None] = {}
        for name in names:
            users, word = graph.using(path, name), last_part(name)
            self._share("uses", users, name)
            if not word.startswith("__"):
                self._share("names", graph.using("", word), word)
            others = sorted(set(users) - self._suite.sizes.keys(), key=lambda e: (e != path, e))
            for other in others[:_MOST_CALLERS]:
                callers |= {(other, each): None for each in graph.callers(other, path, name)}
        for other, caller in list(callers)[: 2 * _MOST_CALLERS]:
            self._share("uses caller", graph.using(other, caller), caller)
            self._share("namesake of caller", self._suite.by_subject.get(subject(other), ()), other)

    def _by_names(self, edit: Edit) -> None:
        suite, path = self._suite, edit.path
        self._share("namesake", suite.by_subject.get(subject(path), ()), path)
        parts = {part for name in edit.names[:_MOST_NAMES] for part in name.split(".")}
        for part in sorted(parts):
            named = suite.by_subject.get(part.lower().replace("_", ""), ())
            self._share("named after symbol", named, part)
        for measure, words in (
            ("path words", path_terms(path)),
            ("symbol words", terms(" ".join(parts))),
            ("text words", terms(edit.text[:4_000])),
        ):
            sums = self._rarities(suite.by_term.get(word, ()) for word in set(words))
            self._note(measure, ((t, math.log1p(n)) for t, n in sums.items()), path)
        folder = posixpath.dirname(path)
        name = next(iter(path_terms(posixpath.basename(folder))), "")
        beside = suite.by_term.get(name, ()) if name else suite.sizes
        self._share("same folder", (t for t in beside if posixpath.dirname(t) == folder), path)

    def _by_words(self, edit: Edit) -> None:
        """Tests of a change have its rarer identifiers and strings in their text."""
        own = {part for name in edit.names[:_MOST_NAMES] for part in name.split(".")}
        written = {word.decode() for word in words_of(edit.text[:20_000].encode(errors="replace"))}
        words = heapq.nlargest(_MOST_WORDS, own | written, key=lambda word: (len(word), word))
        holders = {word: self._holding(word) for word in words if len(word) > 2}
        sums = self._rarities(holders.values())
        top = max(sums.values(), default=1)
        self._note("shared words", ((t, (n / top) ** 2) for t, n in sums.items()), edit.path)
        for word in sorted(holders.keys() & own):
            self._share("has the name", holders[word], word)

    def _rarities(self, groups: Iterable[Collection[str]]) -> dict[str, float]:
        """Add up, for each test, how rare the groups are that it is in."""
        count, sums = len(self._suite.sizes), defaultdict[str, float](float)
        for group in groups:
            if 0 < len(group) <= min(max(count // 2, 1), 150):
                rarity = math.log((count + 1) / len(group)) / math.log(count + 1)
                for test in group:
                    sums[test] += rarity**2
        return sums

    def _by_history(self, edit: Edit) -> None:
        recent, shares, total = self._recent, defaultdict[str, float](float), 1.0
        alike, counts = defaultdict[str, float](float), Counter[str]()
        wanted = set(terms(" ".join(map(last_part, edit.names[:_MOST_NAMES]))))
        for age, place in enumerate(recent.touching.get(edit.path, ())[:_MOST_COMMITS]):
            commit = recent.commits[place]
            if tests := [path for path in commit.paths if path in self._suite.sizes]:
                worth = 0.5 ** (age / _HALF_LIFE) / math.sqrt(len(commit.paths) - 1)
                total += worth
                title = commit.subject.lower()
                shared = sum(word in title for word in wanted if len(word) > 2)
                counts.update(tests)
                for test in tests:
                    shares[test] += worth
                    alike[test] += shared / len(tests)
        self._note(
            "changed together", ((t, (n / total) ** 0.5) for t, n in shares.items()), edit.path
        )
        own = ((t, n / len(recent.touching[t])) for t, n in counts.items())
        self._note("changed mostly with it", own, edit.path)
        self._note("alike commits", ((t, math.log1p(n)) for t, n in alike.items() if n), edit.path)

    def _measure(self, test: str, sources: Sequence[Edit]) -> dict[str, float]:
        measures = {name: found[test][0] for name, found in self._found.items() if test in found}
        places, folders = self._recent.touching.get(test, ()), set(test.split("/")[:-1])
        families = {family_of(each.path) for each in sources}
        return measures | {
            "size": math.log1p(self._suite.sizes[test] / 1_000),
            "commits": math.log1p(len(places)),
            "changed lately": 1 / math.log2(places[0] + 2) if places else 0,
            "named as a test": float(is_named_as_test(test)),
            "same language": float(family_of(test) in families),
            "shared folders": max(
                len(folders.intersection(each.path.split("/"))) / (each.path.count("/") + 1)
                for each in sources
            ),
        }


def _best(found: dict[str, tuple[float, str]]) -> list[str]:
    return heapq.nlargest(_BEST_BY_MEASURE, found, key=lambda test: (found[test][0], test))
