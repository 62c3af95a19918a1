"""Says of each memory what code it is tied to, and whether that has changed."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Collection, Iterator

import attrs
from agent_guidance import (
    GuidanceError,
    Location,
    Project,
    Services,
    Store,
    Stores,
    Transaction,
    View,
)

from .._memory import Memory
from .._settings import Settings, owner
from . import tying
from .changes import Change, change_elsewhere, change_in_place
from .mentions import is_surely_code, mentions
from .trees import Commit, Tree, WorkTree, git_paths
from .tying import Tie, Ties


@attrs.define
class _Kept:
    """What outlives a call, for one store and worktree.

    Attributes:
        stored: The ties that were saved with the memories.
        derived: Ties worked out on this machine for memories that were saved without any.
        mentions: For each memory's id, its text and the words in it that may name code. Many calls
            go through every memory, so a limit on their number would make each start from nothing.
        verdicts: For each tie, the state of the code that was compared with it, and the result.
    """

    stored: View[Ties]
    derived: View[Ties]
    mentions: dict[str, tuple[tuple[str, str], tuple[str, ...]]] = attrs.Factory(dict)
    verdicts: dict[Tie, tuple[object, Change | None]] = attrs.Factory(dict)


class Freshness:
    """Serves one call. It writes nothing in the work tree, except through `save`.

    Args:
        services: The call's.
        store: Where the memories are.
        seconds: How long it may spend on git's history for memories with no stored ties. It waits
            a third of that for the code index.

    Attributes:
        unchecked: The memories for which that time ran out.
    """

    def __init__(self, services: Services, store: Store, seconds: float = 1.0) -> None:
        self.unchecked: set[str] = set()
        self._services = services
        self._store = store
        self._seconds = max(seconds, 0)
        self._deadline = time.monotonic() + seconds
        self._commits: dict[str, Commit] = {}
        project = services.project
        self._active = bool(project and project.readable and services.get(Settings).notice_code)

    def ties(self, memory: Memory) -> list[Tie]:
        """Give the ties of a memory to files that the caller may know of."""
        if not (words := self._mentions(memory)):
            return []
        known = [
            ties
            for view in (self._kept.stored, self._kept.derived)
            if (ties := view.items.get(memory.id)) and ties.written_at == memory.written_at
        ]
        found = next((each for each in known if each.with_symbols or not self._has_code), None)
        if found is None and time.monotonic() < self._deadline:
            found = self._derive(memory, known[0].ties if known else None)
        elif found is None:
            self.unchecked.add(memory.id)
        hides = self._services.get(Project).hides
        return [
            t for t in (found.ties if found else ()) if t.mention in words and not hides(t.path)
        ]

    def changes(self, memory: Memory) -> dict[Tie, Change]:
        """Give what makes a memory stale. A name counts only if all of its definitions changed."""
        verdicts = {tie: self._verdict(tie, memory) for tie in self.ties(memory)}
        sound = {tie.mention for tie, change in verdicts.items() if change is None}
        return {t: change for t, change in verdicts.items() if change and t.mention not in sound}

    def reasons(self, memory: Memory) -> list[str]:
        """Say why a memory is stale; nothing if it is not."""
        return list(dict.fromkeys(change.reason for change in self.changes(memory).values()))

    def had_changed_at(self, tie: Tie, revision: str) -> bool:
        """Whether a tie's file was there at a revision, and its code already much changed."""
        tree = self._commit(revision)
        return tie.path in tree.files and change_in_place(tie, tree)[1] is not None

    def note(self) -> str:
        """Give a line for a reply in which some memories could not be checked in time."""
        if not self.unchecked:
            return ""
        return (
            f"Not yet checked against the code: {len(self.unchecked):,}. "
            "Ask again, or run `agent-guidance index`."
        )

    def tie_now(self, memory: Memory) -> Ties | None:
        """Tie a memory that is being written to the code as it is; None if it names none."""
        if not (words := self._mentions(memory)):
            return None
        ties = tuple(tying.tie(words, self._now))
        return Ties(memory.written_at, self._has_code and not self._now.gave_up, ties)

    def save(
        self, transaction: Transaction, memory: Memory, ties: Ties | None, was_stale: bool = False
    ) -> None:
        """Store a memory's ties with it; None deletes them.

        That a memory is tied to nothing is stored only where a teammate's git history could tie it
        to code that is gone, as for "we deleted src/old.py". Otherwise it is noted on this machine.
        """
        shared = ties and (
            ties.ties or was_stale or any(map(is_surely_code, self._mentions(memory)))
        )
        if ties and not shared:
            self._keep_privately(memory.id, ties)
        try:
            if ties and shared:
                transaction.put(tying.COLLECTION, memory.id, tying.RECORDS.write(ties))
            else:
                transaction.delete(tying.COLLECTION, memory.id)
        except GuidanceError as error:
            # A file of ties that a merge has broken is passed over, and must not block its memory.
            if error.code != "UNREADABLE":
                raise
            if ties:
                self._keep_privately(memory.id, ties)

    def _mentions(self, memory: Memory) -> tuple[str, ...]:
        if not self._active or not (self._per_project or self._shared_key in memory.projects):
            return ()
        cache, text = self._cache.mentions, (memory.title, memory.content)
        read, words = cache.get(memory.id, (None, ()))
        if read != text:
            words = mentions(f"{memory.shown.title}\n{memory.shown.content}")
            cache[memory.id] = text, words
        return words

    def _verdict(self, tie: Tie, memory: Memory) -> Change | None:
        now, verdicts = self._now, self._kept.verdicts
        stamp = now.listing.files.get(tie.path)
        state, change = verdicts.get(tie, (None, None))
        if state is now.listing or (stamp and state == stamp):
            return change
        # Looking for a file's new name is slow, so that answer stands while it can still be true.
        if change and not stamp and not tie.symbol and change.new_path in now.files:
            return change
        in_place, change = change_in_place(tie, now)
        if not in_place:
            change = change_elsewhere(tie, now, memory.written_at)
            if change and tie.symbol and now.gave_up:
                self.unchecked.add(memory.id)  # The symbol may only have moved.
                return None
        verdicts[tie] = stamp if in_place and stamp else now.listing, change
        return change

    def _derive(self, memory: Memory, stored: Collection[Tie] | None) -> Ties:
        """Work out ties from the code at the time of writing. `stored` ones lack only symbols."""
        found = list(stored or ())
        for tree in self._trees_at(memory):
            left = [w for w in self._mentions(memory) if all(w != tie.mention for tie in found)]
            found += [tie for tie in tying.tie(left, tree) if tie.symbol or stored is None]
        ties = Ties(memory.written_at, self._has_code, tuple(found))
        if self._now.gave_up:
            self.unchecked.add(memory.id)  # Once the code index is ready, it is tried again.
        else:
            self._keep_privately(memory.id, ties)
        return ties

    def _trees_at(self, memory: Memory) -> Iterator[Tree]:
        """Give the states of the code that a memory may be about, the likeliest first.

        A memory is often written about uncommitted work, so the commit that brought it comes first.
        """
        project, written = self._now.project, memory.written_at.replace(microsecond=0)
        log, file = ("log", "-z", "--format=%H %ct"), f"memories/memories/{memory.id}.json"
        since, until = (f"--{edge}={written.isoformat()}" for edge in ("since", "until"))
        commits = git_paths(project, *log, since, "--", f":(literal).agent-guidance/{file}")[-1:]
        # Git's times are in whole seconds, so those of the same second may be later.
        for line in git_paths(project, *log, until, "-n5"):
            commits.append(line)
            if int(line.split()[1]) < written.timestamp():
                break
        for line in dict.fromkeys(commits):
            yield self._commit(line.split()[0])
        yield self._now

    def _commit(self, revision: str) -> Commit:
        if revision not in self._commits:
            self._commits[revision] = Commit(self._services, revision, self._now)
        return self._commits[revision]

    def _keep_privately(self, id_: str, ties: Ties) -> None:
        with contextlib.suppress(GuidanceError), self._cache.derived.writing() as transaction:
            transaction.put(tying.COLLECTION, id_, tying.RECORDS.write(ties))
        self._cache.derived.catch_up()

    @functools.cached_property
    def _now(self) -> WorkTree:
        return WorkTree(self._services, self._seconds / 3)

    @functools.cached_property
    def _has_code(self) -> bool:
        return self._services.app.registry.is_enabled("code")

    @functools.cached_property
    def _per_project(self) -> bool:
        return owner(self._services) is not None

    @functools.cached_property
    def _shared_key(self) -> str:
        return self._services.get(Project).shared_key

    @functools.cached_property
    def _cache(self) -> _Kept:
        services, project = self._services, self._services.get(Project)
        private = services.get(Stores).open(Location("memory-ties", project, private=True))

        def view(store: Store) -> View[Ties]:
            return View(store, tying.COLLECTION, lambda _, record: tying.RECORDS.read(record))

        key = _Kept, id(self._store), id(private), project.root, project.view
        return services.keep(key, lambda: _Kept(view(self._store), view(private)), idle=1800)

    @functools.cached_property
    def _kept(self) -> _Kept:
        """The cache, with its views brought up to date once in this call."""
        self._cache.stored.catch_up()
        self._cache.derived.catch_up()
        return self._cache
