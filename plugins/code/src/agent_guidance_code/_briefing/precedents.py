"""What past commits say of where a task will land: like work touches like files."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from agent_guidance_search import Index

from .._index.commits import Commit
from .._index.files import role
from .._index.history import Recent
from .model import Measures, relative
from .query import Query

_SIMILAR = 30
_BODY = 0.3
_LATELY = 100  # Commits.
_MUCH_ALIKE = 0.7
_COMMITS_OF_A_TEST = 150
# Added to a test's commits, so that one or two of them do not speak for it alone.
_UNSEEN_COMMITS = 2


class Precedents:
    """A task compared with the messages of recent commits.

    Attributes:
        votes: For each file that the most similar commits changed, how much they speak for it.
        alike: The most similar commit, if its subject holds most of the task's title.
    """

    def __init__(self, query: Query, index: Index, recent: Recent) -> None:
        self._query, self._recent = query, recent
        with index.table() as table:
            subjects, bodies = (table.scores(query.terms, f)[1] for f in ("subject", "body"))
            # A commit that the index has just lost gets the spare last row, which stays empty.
            self._rows = np.array([table.numbers.get(c.id, -1) for c in recent.commits], np.int64)
        self._rarity = subjects.rarity
        self._holds = np.zeros((subjects.size + 1, len(query.terms)), np.float32)
        self._holds[bodies.row, bodies.term] = _BODY
        self._holds[subjects.row, subjects.term] = 1
        scores = subjects.total(query.everything) + _BODY * bodies.total(query.everything)
        likeness = relative(np.append(scores, 0)[self._rows])
        self._likeness = likeness
        best = [n for n in np.argsort(-likeness, kind="stable")[:_SIMILAR] if likeness[n]]
        self.votes: Counter[str] = Counter()
        for place in best:
            paths = recent.commits[place].paths
            self.votes.update(dict.fromkeys(paths, likeness[place] ** 3 / len(paths) ** 0.5))
        self.alike: Commit | None = None
        if best and np.count_nonzero(query.title) > 1:
            in_subject = self._holds[self._rows[best[0]]] == 1
            if query.title[in_subject].sum() > _MUCH_ALIKE * query.title.sum():
                self.alike = recent.commits[best[0]]

    def through_tests(self, tests: Mapping[str, float]) -> dict[str, dict[str, float]]:
        """Measure source files by how often they changed with the tests that match the task.

        A test is written in the words of the public interface, as a task is, and its commits lead
        to the code behind that. The second measure favours commits with a similar message.

        Args:
            tests: Each test's share of the match.
        """
        commits, touching = self._recent.commits, self._recent.touching
        plain, similar = defaultdict[str, float](float), defaultdict[str, float](float)
        for test, share in tests.items():
            places = list(touching.get(test, ())[:_COMMITS_OF_A_TEST])
            worths = 10 * (self._likeness[places] + 0.05) ** 2
            worths *= share / (worths.sum() + _UNSEEN_COMMITS)
            even = share / (len(places) + _UNSEEN_COMMITS)
            for place, worth in zip(places, worths.tolist(), strict=True):
                sources = [path for path in commits[place].paths if role(path) == "source"]
                for path in sources:
                    plain[path] += even / len(sources)
                    similar[path] += worth / len(sources)
        # A busy file changes with every test.
        own = {path: votes / math.log(len(touching[path]) + 3) for path, votes in plain.items()}
        return {"history_tests": own, "history_tests_similar": similar}

    def measure(self, paths: Sequence[str]) -> Measures:
        """Score the messages of each file's commits as one text, and say how busy the file is."""
        query, commits = self._query, self._recent.commits
        counts = np.zeros((len(paths), len(query.terms)))
        lengths, lately = np.zeros(len(paths)), np.zeros(len(paths))
        for number, path in enumerate(paths):
            if places := self._recent.touching.get(path):
                shares = np.array([len(commits[place].paths) for place in places]) ** -0.5
                counts[number] = shares @ self._holds[self._rows[list(places)]]
                lengths[number] = shares.sum()
                lately[number] = np.exp(-np.array(places) / _LATELY).sum()
        damping = 0.6 + 0.6 * lengths / (lengths.mean() + 1e-9)
        scores = counts / (counts + damping[:, None]) * self._rarity
        return {
            "history_messages": relative(scores @ query.everything),
            "history_messages_title": relative(scores @ query.title),
            "history_changes": np.log1p(lengths) / 3,
            "history_lately": np.log1p(lately),
        }
