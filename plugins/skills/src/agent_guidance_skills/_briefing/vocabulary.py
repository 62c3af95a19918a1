"""The words that a project uses of itself. A task in these words is mostly about the project."""

from __future__ import annotations

import re
import threading

import attrs
from agent_guidance import GuidanceError, Listing, Project, Services
from agent_guidance_search import terms

_README = re.compile(r"(?i)readme(?:\.\w+)?")
_README_BYTES, _MOST_PATHS = 20_000, 10_000


@attrs.frozen
class Vocabulary:
    """The words of a project's file and folder names and of its README."""

    stems: frozenset[str] = frozenset()


def vocabulary(services: Services) -> Vocabulary:
    """Give the project's words as they are now; none for a caller with no project."""
    project = services.project
    if project is None or not project.readable:
        return Vocabulary()
    return services.keep((_Reader, project.root, project.view), _Reader, idle=3600).read(project)


class _Reader:
    """Follows a project's listing, and reads again only what has changed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listing = Listing({}, {})
        self._readme = ""
        self._of_paths: frozenset[str] = frozenset()
        self._words = Vocabulary()

    def read(self, project: Project) -> Vocabulary:
        listing = project.listing()
        with self._lock:
            if listing is not self._listing:
                before, now = self._listing.files, listing.files
                if moved := now.keys() != before.keys():
                    self._readme = min(filter(_README.fullmatch, now), key=len, default="")
                    self._of_paths = _of_paths(listing)
                if moved or now.get(self._readme) != before.get(self._readme):
                    self._words = Vocabulary(self._of_paths | _of_file(project, self._readme))
                self._listing = listing
            return self._words


def _of_paths(listing: Listing) -> frozenset[str]:
    """In a huge project, the topmost paths count."""
    topmost = sorted(listing.files, key=lambda path: (path.count("/"), path))[:_MOST_PATHS]
    return frozenset(terms(" ".join({name for path in topmost for name in path.split("/")})))


def _of_file(project: Project, path: str) -> frozenset[str]:
    try:
        with project.resolve(path).open("rb") as file:
            return frozenset(terms(file.read(_README_BYTES).decode(errors="replace")))
    except (GuidanceError, OSError):  # There is none, or it is a link that leaves the project.
        return frozenset()
