"""Orders the index's hits, with the weights that `nox -s fit -- memories` wrote."""

from __future__ import annotations

import functools
import re
import tomllib
from collections.abc import Collection
from importlib import resources

import attrs
from agent_guidance import Project
from agent_guidance_search import Index, Results, terms


@attrs.frozen
class Weights:
    """How memories are ranked.

    Attributes:
        title: The weight of the title's words, where the content's have 1.
        semantic: The model's share of the score.
        centring: How much of what all the notes are about is ignored; see `Index.search`.
        completeness: The bonus of a note that has every word of the query.
    """

    title: float
    semantic: float
    centring: float
    completeness: float

    @property
    def fields(self) -> dict[str, float]:
        """The index's fields."""
        return {"title": self.title, "content": 1.0, "category": 0.5}


@functools.cache
def fitted() -> Weights:
    """Read the weights that ship."""
    text = resources.files(__package__).joinpath("ranking.toml").read_text("utf-8")
    return Weights(**tomllib.loads(text)["ranking"])


def ranked(
    index: Index, query: str, limit: int, where: Collection[str], weights: Weights
) -> Results:
    """Search, best first."""
    results = index.search(query, limit, where=where, centring=weights.centring)
    hits = [
        attrs.evolve(hit, score=hit.score * (1 + weights.completeness * hit.coverage**4))
        for hit in results.hits
    ]
    return attrs.evolve(results, hits=sorted(hits, key=lambda hit: -hit.score))


def without_name(query: str, project: Project | None) -> str:
    """Take the project's name out of a query that says more. Any note here may mention it."""
    if project is None:
        return query
    folders = [project.root, *([project.common_dir.parent] if project.common_dir else [])]
    names = ("[-_. ]?".join(re.findall(r"[^\W_]+", folder.name)) for folder in folders)
    rest = query
    for name in filter(None, names):
        rest = re.sub(rf"(?i)(?<!\w){name}(?!\w)", "", rest)
    return rest if terms(rest) else query
