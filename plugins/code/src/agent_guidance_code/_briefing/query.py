"""Turns a task into search terms, weighted in several ways."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np
from agent_guidance_search import Task, terms

from .model import Floats

_MOST_TERMS, _MOST_PAIRS = 100, 30
_OPENING_CHARACTERS = 400
_WORD_OR_MARK = re.compile(r"[A-Za-z]+|[^\w\s-]")


@attrs.frozen
class Query:
    """A task's most telling terms. Each array has a weight for each term.

    Attributes:
        everything: The whole task, with the title counting most.
        opening: The title and the first sentences.
        names: The identifiers that it holds.
        pairs: Two words of the opening joined, as `bulk update` stands for `bulk_update`.
    """

    terms: Sequence[str]
    everything: Floats
    title: Floats
    opening: Floats
    code: Floats
    messages: Floats
    names: Floats
    pairs: Floats


def make_query(task: Task) -> Query:
    """Weigh a task's terms."""
    title, prose, code = (Counter(terms(text)) for text in (task.title, task.prose, task.code))
    names, code_names = _whole_terms(task.names), _whole_terms(task.code_names)
    opening = task.gist[:_OPENING_CHARACTERS]
    joined = (terms(f"{a}_{b}") for a, b in itertools.pairwise(_WORD_OR_MARK.findall(opening)))
    pairs = list(dict.fromkeys(each[-1] for each in joined if len(each) == 3))[:_MOST_PAIRS]
    own = [term for term in title + prose + code if len(term) > (2 if term.isdigit() else 1)]
    every = list(dict.fromkeys([*own, *pairs]))

    def among(chosen: Iterable[str]) -> Floats:
        return np.fromiter(map(set(chosen).__contains__, every), np.float64)

    def counted(counts: Mapping[str, int]) -> Floats:
        return np.array([counts.get(term, 0) for term in every], np.float64)

    everything = 2 * among(title) + np.log1p(counted(prose) + counted(code) / 2)
    named = among(names) + 0.4 * among(code_names)
    best = np.argsort(-everything - named, kind="stable")[:_MOST_TERMS]
    kept = np.union1d(best, np.flatnonzero(among(pairs)))
    return Query(
        [every[place] for place in kept],
        everything=everything[kept],
        title=among(title)[kept],
        opening=among(terms(opening))[kept],
        code=np.log1p(counted(code))[kept],
        messages=among(terms(" ".join(task.messages)))[kept],
        names=named[kept],
        pairs=among(pairs)[kept],
    )


def _whole_terms(names: Iterable[str]) -> set[str]:
    """The terms of an identifier end with the one that stands for the whole of it."""
    return {term for name in names for part in name.split(".") for term in terms(part)[-1:]}
