"""Keeps a board in step with its store, and carries edits from one to the other."""

from __future__ import annotations

import contextlib
import functools
import secrets
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from agent_guidance import Next, Reply, Services, Store, Transaction, View
from agent_guidance_files import import_hint

from .._board.board import Board
from .._board.items import COLLECTIONS, Task, TaskProject, parse, to_record
from .._board.problems import Problems
from .._board.ranking import Ranking
from .._board.rules import check
from .._settings import open_store
from .claims import ClaimsEdit, claiming
from .renewals import start_renewing


class Tracker:
    """One store's board. Use it inside `viewing` or `editing`.

    Attributes:
        version: Changes whenever a stored project or task does.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.lock = threading.RLock()
        self.board = Board()
        self.problems = Problems(self.board)
        self.ranking = Ranking(self.board)
        self.version = ""
        self.views: dict[type, View[Any]] = {
            kind: View(
                store, name, functools.partial(parse, kind), functools.partial(self._apply, kind)
            )
            for kind, name in COLLECTIONS.items()
        }

    def catch_up(self) -> None:
        """Take in what has changed in the store."""
        projects, tasks = self.views[TaskProject], self.views[Task]
        if not self.version:
            # Tasks are placed by their project's rank, so without it all would be placed twice.
            projects.catch_up()
        tasks.catch_up()
        # A project's deletion may have come between the two readings.
        if projects.catch_up():
            tasks.catch_up()
        self.board.unreadable = {kind: view.unreadable for kind, view in self.views.items()}

    def reply(self, lines: Iterable[str], data: Any, rest: Next | None = None) -> Reply:
        """Make a reply that ends with the board's problems."""
        text = "\n".join([*filter(None, lines), *self.problems.lines()])
        return Reply(text, data, kind="record", next=rest)

    def import_hint(self, services: Services) -> str:
        """Point to another tracker's tasks in the project, if they were never imported."""
        return import_hint(services, "tasks", self.store)

    def _apply(self, kind: type, changes: Mapping[str, tuple[Any, Any]]) -> None:
        self.board.apply(kind, {id_: new for id_, (_, new) in changes.items()})
        self.version = secrets.token_hex(6)


class Edit:
    """Changes that are under way. The board shows them until the edit ends.

    Attributes:
        before: By kind and id, each changed item as it was; None for a new one.
    """

    def __init__(self, tracker: Tracker, transaction: Transaction) -> None:
        self.tracker = tracker
        self.transaction = transaction
        self.board = tracker.board
        self.reply = tracker.reply
        self.before: dict[type, dict[str, Any]] = {TaskProject: {}, Task: {}}

    def save(self, *items: TaskProject | Task) -> None:
        """Add or replace projects and tasks, if the rules allow it."""
        for kind in COLLECTIONS:
            self.force(kind, {item.id: item for item in items if isinstance(item, kind)})
        check(self.board, self.before)

    def force(self, kind: type, changes: dict[str, Any]) -> None:
        """Make changes without asking the rules; None deletes."""
        for id_ in changes:
            self.before[kind].setdefault(id_, self.board.items(kind).get(id_))
        self.board.apply(kind, changes)


@contextlib.contextmanager
def viewing(services: Services) -> Iterator[Tracker]:
    """Give the caller's tracker, up to date, to read."""
    with (tracker := open_tracker(services)).lock:
        tracker.catch_up()
        yield tracker


def editing(services: Services) -> contextlib.AbstractContextManager[Edit]:
    """Be the only writer. The edit is stored whole when the block ends without an error."""
    return _editing(open_tracker(services))


@contextlib.contextmanager
def _editing(tracker: Tracker) -> Iterator[Edit]:
    with tracker.lock, tracker.store.transaction() as transaction:
        tracker.catch_up()
        edit = Edit(tracker, transaction)
        try:
            yield edit
            for kind, collection in COLLECTIONS.items():
                for id_ in edit.before[kind]:
                    if item := tracker.board.items(kind).get(id_):
                        transaction.put(collection, id_, to_record(item))
                    else:
                        transaction.delete(collection, id_)
        finally:
            # The board learns only from the store, so it never shows what the store does not hold.
            for kind, replaced in edit.before.items():
                tracker.board.apply(kind, replaced)


@contextlib.contextmanager
def editing_status(
    services: Services, wanted: bool = True
) -> Iterator[tuple[Edit, ClaimsEdit | None]]:
    """Edit tasks and, if wanted, their claims. Claims are stored only once the tasks are."""
    claims = claiming(services) if wanted else contextlib.nullcontext()
    with (tracker := open_tracker(services)).lock, claims as taken, _editing(tracker) as edit:
        yield edit, taken
    if taken and taken.started:
        start_renewing(services, taken.started)


def open_tracker(services: Services) -> Tracker:
    """Give the tracker of the caller's store, which may be behind it."""
    store = open_store(services, "tasks")
    return services.keep((Tracker, id(store)), lambda: Tracker(store), idle=3600)
