"""A project's recent commits, searchable by their messages: like work touches like files."""

from __future__ import annotations

import concurrent.futures
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import attrs
from agent_guidance import GuidanceError, Project, RefWatcher, Services, git
from agent_guidance_search import Document, Index, Search

from .commits import Commit, read_commits

log = logging.getLogger(__name__)
COMMITS = 5_000
_FIELDS = {"subject": 1.0, "body": 0.3}
# A sweeping change says little of any one file.
_MOST_FILES = 20
_SUBJECT_CHARACTERS, _BODY_CHARACTERS = 200, 600
_IDLE_SECONDS = 900


@attrs.frozen
class Recent:
    """The recent commits.

    Attributes:
        commits: Newest first, without merges and sweeping changes.
        touching: For each file, the places in `commits` of those that changed it.
    """

    commits: Sequence[Commit] = ()
    touching: Mapping[str, Sequence[int]] = attrs.field(factory=dict)


class History:
    """Follows HEAD in the background. It only improves an order, so a call never fails for it.

    Args:
        seed: A copy of the first index of any worktree, from which the others start.
    """

    def __init__(self, project: Project, index: Index, seed: Index) -> None:
        self.index = index
        self.recent = Recent()
        self._project, self._root, self._seed = project, project.root, seed
        self._head, self._ref = "", RefWatcher(project.root, "HEAD")
        self._thread = concurrent.futures.ThreadPoolExecutor(1, "code-history")
        self._latest = self._thread.submit(self._update)

    def refresh(self) -> None:
        """Start catching up with HEAD."""
        if self._latest.done() and self._ref.known() == self._head == self.index.mark:
            return
        if self._latest.running() or self._latest.done():
            self._latest = self._thread.submit(self._update)

    def wait(self, seconds: float) -> bool:
        """Say whether the last `refresh` ended in time."""
        return bool(concurrent.futures.wait([self._latest], seconds).done)

    def close(self) -> None:
        """Stop after the update at hand."""
        self._thread.shutdown(cancel_futures=True)

    def _update(self) -> None:
        try:
            if (head := self._ref.commit()) is None:
                raise GuidanceError("GIT_FAILED", "HEAD names no commit.")
            if head == self.index.mark == self._head:
                return
            # The oldest commit of a shallow clone has no parent, and seems to add every file.
            one_parent = "--min-parents=1", "--max-parents=1"
            listed = git(self._root, "rev-list", f"-{COMMITS}", *one_parent, head, "--")
            wanted = listed.decode().split()
            if head != self.index.mark:
                self._fill(wanted, head)
            self.recent, self._head = self._load(wanted), head
        except GuidanceError as error:
            self.recent, self._head = Recent(), ""
            log.debug("no history for %s: %s", self._root, error)

    def _fill(self, wanted: Sequence[str], head: str) -> None:
        if not self.index.mark and self._seed.mark:
            self.index.copy_from(self._seed)
        known = self.index.versions().keys()
        new = [each for each in wanted if each not in known]
        self.index.update(self._documents(new), remove=known - set(wanted), mark=head)
        if not self._seed.mark:
            self._seed.copy_from(self.index)

    def _documents(self, ids: Sequence[str]) -> Iterator[Document]:
        for commit in read_commits(self._root, ids, walk=False, messages=True):
            is_telling = 0 < len(commit.paths) <= _MOST_FILES
            if is_telling and not any(map(self._project.hides, commit.paths)):
                subject = commit.subject[:_SUBJECT_CHARACTERS]
                fields = {"subject": subject, "body": commit.body[:_BODY_CHARACTERS]}
                yield Document(commit.id, fields, data=[subject, commit.paths, commit.time])
            else:
                yield Document(commit.id, {})

    def _load(self, ids: Sequence[str]) -> Recent:
        stored = {id_: data for id_, _, data in self.index.contents() if data}
        commits, touching = list[Commit](), defaultdict(list)
        for id_ in filter(stored.__contains__, ids):
            subject, paths, time = stored[id_]
            for path in paths:
                touching[path].append(len(commits))
            commits.append(Commit(id_, time, paths, subject))
        return Recent(commits, dict(touching))


def open_history(services: Services) -> History:
    """Give the history of the caller's project, and start catching up.

    A caller from whom files are hidden gets a history without the commits that changed them.
    """
    project, search = services.get(Project), services.get(Search)

    def build() -> History:
        index, seed = (
            search.index("code-commits-2", _FIELDS, partition=project.view + key)
            for key in (project.key, f"{project.shared_key} seed")
        )
        return History(project, index, seed)

    key = History, project.root, project.key, project.view
    history = services.keep(key, build, idle=_IDLE_SECONDS)
    history.refresh()
    return history
