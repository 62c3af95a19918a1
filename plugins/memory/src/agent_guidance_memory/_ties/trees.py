"""The project's code at one time: as it is now, or as a commit has it."""

from __future__ import annotations

import abc
import contextlib
import functools
import os
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from agent_guidance import GuidanceError, Project, Services, git, is_secret_file

if TYPE_CHECKING:
    from agent_guidance_code import Code

_MOST_BYTES = 2_000_000
_MOST_FILES_PARSED = 25
_MOST_FILES_SEARCHED = 1000


class Tree(abc.ABC):
    """Files and their definitions. It serves one call.

    Attributes:
        files: Relative paths, with forward slashes.
        code: The service of the `code` plugin. Without it, no symbol is known.
        indexed: That plugin's index says where symbols are. Otherwise git searches for the name.
        gave_up: With no index, it would have taken too long to find some name's definition.
    """

    def __init__(self, services: Services, files: Collection[str]) -> None:
        self.project = services.get(Project)
        self.files = files
        self.indexed = self.gave_up = False
        self.code: Code | None = None
        if services.app.registry.is_enabled("code"):
            import agent_guidance_code

            self.code = services.get(agent_guidance_code.Code)
        self._definitions: dict[str, dict[str, bytes]] = {}

    @abc.abstractmethod
    def read(self, path: str) -> bytes:
        """Give a file's content; empty if it is absent, unreadable or huge."""

    @abc.abstractmethod
    def _files_to_parse(self, name: str) -> list[str]:
        """Give the files that may define a symbol."""

    def has_folder(self, folder: str) -> bool:
        """Whether any file lies under a folder, whose name ends with a slash."""
        return any(path.startswith(folder) for path in self.files)

    def definitions_in(self, path: str) -> dict[str, bytes]:
        """Give the source of each symbol of a file, by its qualified name."""
        if path not in self._definitions:
            found = self._definitions[path] = {}
            content = self.read(path) if self._parses(path) else b""
            if self.code and content:
                lines = content.split(b"\n")
                for _, facts in self.code.parse([(path, content)]):
                    for symbol in facts.symbols:
                        source = b"\n".join(lines[symbol.line - 1 : symbol.end_line])
                        found[symbol.name] = found.get(symbol.name, b"") + source + b"\n"
        return self._definitions[path]

    def find(self, name: str) -> list[tuple[str, str]]:
        """Give the path and qualified name of each definition that `name` may mean.

        `total`, `Cart.total` and `shop.cart.Cart.total` all find `Cart.total` of `shop/cart.py`.
        """
        paths = list(filter(self._parses, self._files_to_parse(name))) if self.code else []
        if len(paths) > _MOST_FILES_PARSED and not self.indexed:
            self.gave_up = True
        return [
            (path, symbol)
            for path in (paths if len(paths) <= _MOST_FILES_PARSED else ())
            for symbol in self.definitions_in(path)
            if _is_called(name, path, symbol)
        ]

    def _parses(self, path: str) -> bool:
        if self.code is None or path not in self.files:
            return False
        from agent_guidance_code import language_of

        return bool(language_of(path))

    def _grep(self, word: str, *where: str) -> list[str]:
        return git_paths(self.project, "grep", "-z", "-l", "-I", "-w", "-F", "-e", word, *where)


class WorkTree(Tree):
    """The files as they are now. It waits `index_seconds` for the code index, once."""

    def __init__(self, services: Services, index_seconds: float) -> None:
        self._index_seconds = index_seconds
        self.listing = services.get(Project).listing()
        super().__init__(services, self.listing.files)
        self.indexed = True

    def read(self, path: str) -> bytes:
        """Give a file's content; empty if it is absent, unreadable or huge."""
        with contextlib.suppress(GuidanceError, OSError):
            if path in self.files and (file := self.project.resolve(path)).is_file():
                return file.read_bytes() if file.stat().st_size <= _MOST_BYTES else b""
        return b""

    def is_out_of_sight(self, path: str) -> bool:
        """Whether a path may well exist unlisted: ignored, hidden or outside a sparse checkout."""
        parts = path.split("/")
        folders = ("/".join(parts[:end]) + "/" for end in range(1, len(parts)))
        reasons = {self.listing.left_out.get(each) for each in (path, *folders)} - {None}
        exists = os.path.lexists(self.project.root / path)
        return "not checked out" in reasons or bool(reasons and exists) or self.project.hides(path)

    def _files_to_parse(self, name: str) -> list[str]:
        if self.code and self.indexed:
            try:
                found = self.code.definitions(name, seconds=self._index_seconds)
                return sorted({each.path for each in found})
            except GuidanceError:
                self.indexed = False  # The index is still being built, and nobody waits for that.
        if len(self.files) > _MOST_FILES_SEARCHED or self.project.repository is None:
            self.gave_up = True
            return []
        return self._grep(name.rpartition(".")[2], "--untracked")


class Commit(Tree):
    """The files of a commit."""

    def __init__(self, services: Services, commit: str, now: WorkTree) -> None:
        project = services.get(Project)
        super().__init__(services, _files_of(Project(project.root), commit))
        self._commit = commit
        self._now = now

    def read(self, path: str) -> bytes:
        """Give a file's content; empty if it is absent, unreadable or huge."""
        with contextlib.suppress(GuidanceError):
            name = f"{self._commit}:./{path}"
            if (
                not is_secret_file(path)
                and int(git(self.project.root, "cat-file", "-s", name)) <= _MOST_BYTES
            ):
                return git(self.project.root, "cat-file", "blob", name)
        return b""

    def _files_to_parse(self, name: str) -> list[str]:
        # Searching a whole commit is slow, and most symbols are still where they were.
        stayed = list(dict.fromkeys(path for path, _ in self._now.find(name)))
        if any(_is_called(name, p, symbol) for p in stayed for symbol in self.definitions_in(p)):
            return stayed
        if self._now.gave_up or not self._changed:
            return []
        among = [f":(literal){path}" for path in self._changed] if len(self._changed) <= 200 else []
        found = self._grep(name.rpartition(".")[2], self._commit, "--", *among)
        return [path for each in found if (path := each.partition(":")[2]) in self._changed]

    @functools.cached_property
    def _changed(self) -> set[str]:
        """The source files that differ now, which alone can hold a definition that is gone."""
        names = "-z", "--name-only", "--relative", "--no-renames"
        return set(
            filter(self._parses, git_paths(self.project, "diff", *names, self._commit, "--"))
        )


def _is_called(name: str, path: str, symbol: str) -> bool:
    module = os.path.splitext(path)[0].replace("/", ".")
    return f".{module}.{symbol}".endswith(f".{name}")


def git_paths(project: Project, *arguments: str) -> list[str]:
    """Give what a git command lists with `-z`; nothing if it fails, as outside a repository."""
    try:
        listed: Iterable[str] = os.fsdecode(git(project.root, *arguments)).split("\0")
    except GuidanceError:
        return []
    return [name for each in listed if (name := each.strip("\n"))]


@functools.lru_cache(4)
def _files_of(project: Project, commit: str) -> Collection[str]:
    return frozenset(git_paths(project, "ls-tree", "-z", "-r", "--name-only", commit))
