"""Finds tasks by their words, through the search plugin."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agent_guidance import GuidanceError, Progress, Record, Services, redact
from agent_guidance_search import Document, Hit, Index, Search, terms

from .._board.items import COLLECTIONS, Task, parse
from .._settings import Settings, has_store, per_user
from .._state.tracker import Tracker, open_tracker

_FIELDS = {"name": 3.0, "details": 1.0}
_CANDIDATES = 20
_LEAST_RELEVANCE = 0.5  # Text that nobody asked for must clear a higher bar than a search's.


def advance(services: Services) -> Progress:
    """Bring the index up to date."""
    if has_store(services):
        _index(services, open_tracker(services))
    return Progress(0, 0)


def find(services: Services, tracker: Tracker, query: str, limit: int) -> list[Task]:
    """Give the tasks, open or closed, that fit a query. One named by its id comes first."""
    tasks = tracker.board.tasks
    ids = [
        hit.id for hit in _search(services, tracker, query, limit) if hit.relevance >= Search.FITS
    ]
    return [tasks[id_] for id_ in dict.fromkeys([query.strip().lower(), *ids]) if id_ in tasks]


def related(
    services: Services, tracker: Tracker, text: str, limit: int
) -> list[tuple[Task, Sequence[str]]]:
    """Give the open tasks that are about the agent's task, each with the words that they share."""
    tasks, asked = tracker.board.tasks, set(terms(text))
    # Ids from other trackers, such as `BACK-12`, are what people write in a task.
    words = (word.strip(".,:;()[]`'\"#") for word in text.lower().split())
    found: dict[str, Sequence[str]] = {
        word: [word] for word in words if word in tasks and len(word) > 3 and tasks[word].is_open
    }
    hits = _search(services, tracker, text, _CANDIDATES, "open")
    for hit in (each for each in hits if each.score >= hits[0].score / 2):
        if hit.id in tasks and hit.relevance >= _LEAST_RELEVANCE:
            # A long task and long details share many words by chance, so the name must agree too.
            name = set(terms(tasks[hit.id].name))
            if hit.coverage >= 0.5 or len(name & asked) >= max(len(name) / 2, min(2, len(name)), 1):
                found.setdefault(hit.id, hit.matched)
    return [(tasks[id_], shared) for id_, shared in found.items()][:limit]


def _search(
    services: Services, tracker: Tracker, query: str, limit: int, *tags: str
) -> Sequence[Hit]:
    if not tracker.board.tasks or not query.strip():
        return ()
    index = _index(services, tracker)
    return index.search(query, limit, where=tags).hits if index else ()


def _index(services: Services, tracker: Tracker) -> Index | None:
    """Give the index, up to date; None while the search plugin is disabled."""
    try:
        search = services.get(Search)
    except GuidanceError:
        return None
    owner = "" if per_user(services) or not services.project else services.project.key
    index = search.index("tasks", _FIELDS, partition=f"{services.get(Settings).store}:{owner}")
    index.follow(tracker.store, COLLECTIONS[Task], _describe)
    return index


def _describe(id_: str, record: Record) -> Iterator[Document]:
    try:
        task = parse(Task, id_, record)
    except ValueError:
        return  # The board names it.
    fields = {"name": redact(" ".join([task.name, *task.tags])), "details": redact(task.details)}
    yield Document(id_, fields, tags=["open"] if task.is_open else [])
