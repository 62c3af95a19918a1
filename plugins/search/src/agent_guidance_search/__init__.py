"""A hybrid keyword and embedding index, as a service: `services.get(Search).index(…)`."""

from typing import TYPE_CHECKING, Any

from ._bm25 import Ranked, closest, rank
from ._frames import Frame
from ._index import Index, Search
from ._task import Task, read_task
from ._values import Document, Hit, Results
from ._words import fold, terms

if TYPE_CHECKING:
    from ._engine.table import Table, TermScores

__all__ = [
    "Document",
    "Frame",
    "Hit",
    "Index",
    "Ranked",
    "Results",
    "Search",
    "Table",
    "Task",
    "TermScores",
    "closest",
    "fold",
    "rank",
    "read_task",
    "terms",
]


def __getattr__(name: str) -> Any:
    # These need NumPy, which must not load with the plugin.
    if name in ("Table", "TermScores"):
        from ._engine import table

        return getattr(table, name)
    raise AttributeError(name)
