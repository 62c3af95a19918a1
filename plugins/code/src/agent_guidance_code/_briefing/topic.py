"""Measures what tells a task in this project from a request that shares a word by chance."""

from __future__ import annotations

import re

import numpy as np
from agent_guidance_search import Task, TermScores

from .model import Floats, Measures
from .query import Query

_ASKS_FOR_CHANGE = re.compile(
    r"(?i)^\W*+(?:fix|feat|ref|perf|add|updat|implement|improv|bug|remov|allow|support|use|renam)"
)
_FEW = 6


def measure_topic(
    task: Task, query: Query, files: Measures, chunks: TermScores, standing: Floats
) -> dict[str, float]:
    """Measure a task as a whole. Only its opening counts: any long text has many known words.

    Args:
        files: The measures of the candidate files.
        chunks: The scores of the query's terms in all chunks.
        standing: For each chunk, 1 in a source file and less in others.
    """
    asked = np.flatnonzero(query.opening[chunks.term])
    term, row = chunks.term[asked], chunks.row[asked]
    in_source = standing[row] == 1
    terms = np.count_nonzero(query.opening) or 1
    known = len(np.unique(term[in_source]))
    unknown = terms - np.count_nonzero(np.bincount(term))
    together = float(np.bincount(row, standing[row]).max(initial=0))
    measures = {
        "constant": 1,
        "size": np.log(chunks.size) / 8,
        "known_share": known / terms,
        "known": np.log1p(min(known, _FEW)),
        "unknown_share": unknown / terms,
        "together": np.log1p(min(together, _FEW)),
        "title_in_chunk": files["chunk_title_share"].max(),
        "stem": files["stem_share"].max(),
        "name": files["definition_whole_name"].max(),
        "named": np.sign(files["named_title"] + files["named_prose"]).max(),
        "pair": np.sign(files["text_pairs"]).max(),
        "pointed_at": max(files[name].max() for name in ("path", "frame", "manifest")),
        "asks_for_change": bool(_ASKS_FOR_CHANGE.match(task.title)),
    }
    return {name: float(value) for name, value in measures.items()}
