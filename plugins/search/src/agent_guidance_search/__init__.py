"""A hybrid keyword and embedding index, as a service: `services.get(Search).index(…)`."""

from ._bm25 import Ranked, closest, rank
from ._frames import Frame
from ._index import Index, Search
from ._task import Task, read_task
from ._values import Document, Hit, Results
from ._words import fold, terms

__all__ = [
    "Document",
    "Frame",
    "Hit",
    "Index",
    "Ranked",
    "Results",
    "Search",
    "Task",
    "closest",
    "fold",
    "rank",
    "read_task",
    "terms",
]
