"""Where a project's index is kept, and how a new worktree starts from another's."""

from __future__ import annotations

import contextlib
import shutil
from pathlib import Path

from agent_guidance import Folders, GuidanceError, Project, Services
from agent_guidance_search import Index, Search

from .._languages import LANGUAGES
from .documents import CHUNK_FIELDS, FILE_FIELDS
from .graph import Graph

_SEMANTIC = 0.5


def _version() -> str:
    return f"2-{LANGUAGES.version}"


def search_indexes(services: Services, *, meaning: bool = True) -> tuple[Index, Index]:
    """Give the indexes of chunks and of whole files; with `meaning`, the latter uses the model."""
    project = services.get(Project)
    return _search_indexes(services.get(Search), project.view + project.key, meaning)


def _search_indexes(search: Search, partition: str, meaning: bool) -> tuple[Index, Index]:
    semantic = _SEMANTIC if meaning else 0
    return (
        search.index(f"code-chunks-{_version()}", CHUNK_FIELDS, partition=partition),
        search.index(
            f"code-files-{_version()}", FILE_FIELDS, partition=partition, semantic=semantic
        ),
    )


class Caches:
    """The graph and the two search indexes of one worktree, as one kind of caller sees it."""

    def __init__(self, services: Services) -> None:
        project = services.get(Project)
        self._cache, self._search = services.get(Folders).cache, services.get(Search)
        # Only callers from whom the same files are hidden may share anything.
        self._view, self._family = project.view, f"{project.shared_key}-{project.view}-"
        self._file = self._cache / f"code-{_version()}/{self._family}{project.key}.sqlite"
        self.graph = Graph(self._file)
        self.chunks, self.files = search_indexes(services)

    def marks(self) -> set[str]:
        """Give what each of the three was last marked with."""
        return {self.graph.mark, self.chunks.mark or "", self.files.mark or ""}

    def prepare(self) -> None:
        """Start a new worktree's index as a copy of another's, of which most will be right."""
        if self._file.exists():
            return
        _delete_first_format(self._cache)
        with contextlib.suppress(GuidanceError, OSError):
            others = self._file.parent.glob(f"{self._family}*.sqlite")
            if fullest := max(others, key=lambda file: file.stat().st_size, default=None):
                key = fullest.stem.removeprefix(self._family)
                chunks, files = _search_indexes(self._search, self._view + key, meaning=False)
                self.chunks.copy_from(chunks)
                self.files.copy_from(files)
                self.graph.database.copy_from(fullest)


def _delete_first_format(cache: Path) -> None:
    """Those indexes may hold passwords, which were not redacted then."""
    if (cache / "code-1").exists():
        shutil.rmtree(cache / "code-1", ignore_errors=True)
        for file in cache.glob("search-1/code-*-1-*.sqlite*"):
            if file.name.split("-")[2] == "1":
                with contextlib.suppress(OSError):
                    file.unlink()
