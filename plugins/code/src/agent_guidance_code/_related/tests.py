"""Ranks the test files that reach a change."""

from __future__ import annotations

import heapq
import itertools
import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from agent_guidance_search import Index, terms

from .._facts import last_part
from .._index.files import Files
from .._index.history import Recent
from .._index.index import CodeIndex
from .._languages import family_of, is_file_private
from .suite import has_tests, holds_tests, is_named_as_test, path_terms, subject, suite_of
from .values import Edit, RelatedTest
from .weights import fitted, weigh

_MOST_EDITS, _MOST_NAMES, _MOST_CALLERS, _MOST_COMMITS = 12, 8, 6, 200
_MOST_TERMS, _MOST_CHARACTERS = 80, 4_000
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
    "best passage": "has words of the change",
    "same folder": "beside {}",
}
# A test with no better evidence is left out if its chance is under this share of the best one's.
_CIRCUMSTANTIAL = {"changed together", "path words", "best passage", "same folder"}
_LEAST_SHARE = 0.02


def rank_tests(
    edits: Sequence[Edit], index: CodeIndex, chunks: Index, recent: Recent, most: int
) -> list[RelatedTest]:
    """Give up to `most` tests that reach some edits, best first, leaving out edited tests."""
    evidence, weights = Evidence(edits, index, chunks, recent), fitted("tests")
    scores = {test: weigh(each, weights) for test, each in evidence.measures.items()}
    top = max(scores.values(), default=0)
    total = sum(math.exp(score - top) for score in scores.values())
    reader, ranked = Files(index.project.root), sorted(scores, key=lambda t: (-scores[t], t))
    best = list(itertools.islice((test for test in ranked if has_tests(test, reader)), most))
    return [
        RelatedTest(test, math.exp(scores[test] - top) / total, evidence.reason(test))
        for test in best
        if evidence.is_direct(test) or math.exp(scores[test] - scores[best[0]]) >= _LEAST_SHARE
    ]


class Evidence:
    """How each test relates to some edits.

    Attributes:
        measures: For each test that has any evidence, the highest of each measure over the edits.
    """

    def __init__(
        self, edits: Sequence[Edit], index: CodeIndex, chunks: Index, recent: Recent
    ) -> None:
        self._suite, self._files = suite_of(index), index.listing().files
        self._graph, self._chunks, self._recent = index.graph, chunks, recent
        self._found: dict[str, dict[str, tuple[float, str]]] = defaultdict(dict)
        sources = [each for each in edits if not holds_tests(each.path)]
        sources.sort(key=lambda each: (not each.names, -len(each.text), each.path))
        sources = sources[:_MOST_EDITS]
        for edit in sources:
            self._by_history(edit)
            if family_of(edit.path):
                self._by_uses(edit)
                self._by_names(edit)
        self._by_text([each for each in sources if family_of(each.path)])
        tests = {test for measure in _REASONS for test in _best(self._found[measure])}
        # Words alone do not lead from one language to another.
        families = {family_of(each.path) for each in sources}
        tests = {
            t for t in tests if family_of(t) in families or t in self._found["changed together"]
        }
        tests -= {each.path for each in edits}
        self.measures = {test: self._measure(test, sources) for test in sorted(tests)}

    def reason(self, test: str) -> str:
        """Word the most direct evidence for a test."""
        name = next(name for name in _REASONS if test in self._found[name])
        return _REASONS[name].format(self._found[name][test][1])

    def is_direct(self, test: str) -> bool:
        """Whether a test uses or imports the changed code, or is named after it."""
        return any(test in self._found[name] for name in _REASONS.keys() - _CIRCUMSTANTIAL)

    def _note(self, measure: str, values: Iterable[tuple[str, float]], about: str) -> None:
        found = self._found[measure]
        for test, value in values:
            if test not in found or found[test][0] < value:
                found[test] = value, about

    def _share(self, measure: str, paths: Iterable[str], about: str) -> None:
        """Note evidence that is worth less the more tests have it."""
        tests = self._suite.paths.intersection(paths)
        self._note(measure, ((test, len(tests) ** -0.5) for test in tests), about)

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
            known = graph.at((path, name))
            is_private = known and is_file_private(path, known.kind, known.signature)
            if not word.startswith("__") and not is_private:
                self._share("names", graph.using("", word), word)
            others = sorted(set(users) - self._suite.paths, key=lambda e: (e != path, e))
            for other in others[:_MOST_CALLERS]:
                callers |= {(other, each): None for each in graph.callers(other, path, name)}
        for other, caller in list(callers)[: 2 * _MOST_CALLERS]:
            self._share("uses caller", graph.using(other, caller), caller)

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
            ("text words", terms(edit.text[:_MOST_CHARACTERS])),
        ):
            sums = self._rarities(suite.by_term.get(word, ()) for word in set(words))
            self._note(measure, ((t, math.log1p(n)) for t, n in sums.items()), path)
        folder = posixpath.dirname(path)
        name = next(iter(path_terms(posixpath.basename(folder))), "")
        beside = suite.by_term.get(name, ()) if name else suite.paths
        self._share("same folder", (t for t in beside if posixpath.dirname(t) == folder), path)

    def _by_text(self, edits: Sequence[Edit]) -> None:
        """Tests of a change have its rarer identifiers and words in their text and their names."""
        names = Counter(terms(" ".join(n for each in edits for n in each.names[:_MOST_NAMES])))
        written = Counter(terms(" ".join(each.text[:_MOST_CHARACTERS] for each in edits)))
        every = heapq.nlargest(_MOST_TERMS, names + written, key=lambda t: (t in names, len(t), t))
        own, text = (np.log1p([counts[t] for t in every]) for counts in (names, written))
        with self._chunks.table() as table:
            tests = sorted(self._suite.paths & table.numbers.keys())
            if not (every and tests):
                return
            rows = np.array([table.numbers[test] for test in tests])
            passages, wholes = table.scores(every, "text")
            _, titles = table.scores(every, "names")
            starts = table.starts
        # What counts is how rare a term is among the tests, not among all files.
        holders = np.bincount(wholes.term, np.isin(wholes.row, rows), len(every))
        rarity = np.log((len(tests) + 1) / (holders + 0.5)) ** 2
        for measure, scores in {
            "text of the change": wholes.total(text * rarity / wholes.rarity),
            "text of the names": wholes.total(own * rarity / wholes.rarity),
            "best passage": np.maximum.reduceat(
                passages.total((own + text) * rarity / passages.rarity), starts
            ),
            "test names of the change": titles.total(text * rarity / titles.rarity),
            "test names of the names": titles.total(own * rarity / titles.rarity),
        }.items():
            shares = scores[rows] / max(scores[rows].max(), 1e-9)
            best = np.argsort(-shares, kind="stable")[: 4 * _BEST_BY_MEASURE]
            self._note(measure, ((tests[n], float(shares[n])) for n in best if shares[n]), "")

    def _rarities(self, groups: Iterable[Collection[str]]) -> dict[str, float]:
        """Add up, for each test, how rare the groups are that it is in."""
        count, sums = len(self._suite.paths), defaultdict[str, float](float)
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
            if tests := [path for path in commit.paths if path in self._suite.paths]:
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
        return measures | {
            "size": math.log1p(self._files.get(test, (0,))[0] / 1_000),
            "commits": math.log1p(len(places)),
            "changed lately": 1 / math.log2(places[0] + 2) if places else 0,
            "named as a test": float(is_named_as_test(test)),
            "shared folders": max(
                len(folders.intersection(each.path.split("/"))) / (each.path.count("/") + 1)
                for each in sources
            ),
        }


def _best(found: dict[str, tuple[float, str]]) -> list[str]:
    return heapq.nlargest(_BEST_BY_MEASURE, found, key=lambda test: (found[test][0], test))
