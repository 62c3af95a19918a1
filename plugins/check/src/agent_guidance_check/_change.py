"""A change as files before and after, and what that does to their symbols."""

from __future__ import annotations

import functools
import os
import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import attrs
from agent_guidance import GuidanceError, Project, is_link
from agent_guidance_code import MAX_SOURCE_BYTES, Code, Edit, Facts, Symbol, language_of

from ._git import Blob, against_work_tree, between, contents_of

_DEPENDENCIES = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|requirements[\w.-]*+|package\.json|go\.mod"
    r"|Cargo\.toml|pom\.xml|build\.gradle[.\w]*+|composer\.json|Gemfile)$"
)
Content = bytes | None
"""None is a file that is absent. A file in no known language is not read, and counts as empty."""


@attrs.frozen(slots=False)
class Version:
    """A parsed file at one moment."""

    content: bytes
    facts: Facts

    @functools.cached_property
    def lines(self) -> Sequence[bytes]:
        """Its lines, without their indentation and endings."""
        return [line.strip() for line in self.content.removeprefix(b"\xef\xbb\xbf").splitlines()]

    @functools.cached_property
    def symbols(self) -> Mapping[str, Sequence[Symbol]]:
        """The overloads of each qualified name."""
        found: dict[str, list[Symbol]] = {}
        for symbol in self.facts.symbols:
            found.setdefault(symbol.name, []).append(symbol)
        return found

    @functools.cached_property
    def own_lines(self) -> Mapping[str, Sequence[bytes]]:
        """The lines of each symbol without those of the symbols in it. The rest are under ""."""
        owners = [""] * len(self.lines)
        for each in sorted(self.facts.symbols, key=lambda each: each.first_line - each.end_line):
            span = slice(each.first_line - 1, each.end_line)
            owners[span] = [each.name] * len(owners[span])
        found: dict[str, list[bytes]] = {}
        for owner, line in zip(owners, self.lines, strict=True):
            if line:
                found.setdefault(owner, []).append(line)
        return found

    def text(self, first: int, last: int) -> bytes:
        """Give a range of lines, counted from 1."""
        return b"\n".join(self.lines[max(first - 1, 0) : last])


NOTHING = Version(b"", Facts(""))


@attrs.frozen(slots=False)
class ChangedFile:
    """A file that differs. It is `NOTHING` where it is absent, or in no known language."""

    path: str
    old: Version
    new: Version
    is_new: bool
    is_gone: bool

    @functools.cached_property
    def added(self) -> Counter[bytes]:
        """The lines that only the new version has, or that it has more often."""
        return Counter(self.new.lines) - Counter(self.old.lines)

    @functools.cached_property
    def edit(self) -> Edit:
        """The symbols that changed, those with most changed lines first, and those lines."""
        old, new = self.old.own_lines, self.new.own_lines
        sizes = {
            name: 1 + len(set(old.get(name, ())) ^ set(new.get(name, ())))
            for name in {**new, **old}
            if name and old.get(name) != new.get(name)
        }
        removed = Counter(self.old.lines) - Counter(self.new.lines)
        text = b"\n".join([*self.added, *removed]).decode(errors="replace")
        return Edit(self.path, sorted(sizes, key=lambda name: -sizes[name]), text)


@attrs.frozen
class Change:
    """What is to be checked.

    Attributes:
        unlike_index: The files that are to be taken otherwise than they lie in the work tree, and
            so in the code index, as when only what is staged counts. None is an absent file.
    """

    project: Project
    files: Mapping[str, ChangedFile]
    unlike_index: Mapping[str, Version | None] = attrs.field(factory=dict)

    @property
    def alters_dependencies(self) -> bool:
        """Whether it changes a file that may list the project's dependencies."""
        return any(map(_DEPENDENCIES.search, self.files))

    def fate_of(self, gone: ChangedFile) -> str:
        """Name a file that is gone and what became of it, to follow a verb such as `imports`."""
        name, lines = posixpath.basename(gone.path), set(gone.old.lines)
        for path in sorted(self.files, key=lambda path: posixpath.basename(path) != name):
            if (each := self.files[path]).is_new:
                is_alike = 2 * len(lines.intersection(each.new.lines)) > max(len(lines), 2)
                if is_alike or (posixpath.basename(path) == name and not lines):
                    return f"{gone.path}, which moved to {path}"
        return f"{gone.path}, which was deleted"

    def version(self, path: str) -> Version:
        """Give the text of any file after the change. Only a changed file has facts."""
        if path in self.files:
            return self.files[path].new
        return self.unlike_index.get(path) or Version(read(self.project, path) or b"", Facts(""))


def work_tree_contents(project: Project, base: str) -> dict[str, tuple[Content, Content]]:
    """Give each file that differs between a commit and the work tree, before and after."""
    files = project.listing().files
    changed = against_work_tree(project, files, base)
    before = _contents(changed)
    return {p: (before[p], read(project, p) if p in files else None) for p in sorted(changed)}


def tree_contents(project: Project, base: str, tree: str) -> dict[str, tuple[Content, Content]]:
    """Give each file that differs between a commit and a tree, before and after."""
    changed = between(project, base, tree)
    old, new = (_contents({p: each[side] for p, each in changed.items()}) for side in (0, 1))
    return {path: (old[path], new[path]) for path in sorted(changed)}


def staged_change(project: Project, code: Code, base: str, tree: str) -> Change:
    """Give the change from a commit to a tree, whatever the work tree holds besides."""
    change = parse_change(project, code, tree_contents(project, base, tree))
    unstaged = _contents(against_work_tree(project, project.listing().files, tree))
    unstaged = {path: content for path, content in unstaged.items() if language_of(path)}
    return attrs.evolve(change, unlike_index=dict.fromkeys(unstaged) | _parse(code, unstaged))


def parse_change(
    project: Project, code: Code, contents: Mapping[str, tuple[Content, Content]]
) -> Change:
    """Parse both versions of each file."""
    old, new = (_parse(code, {p: each[side] for p, each in contents.items()}) for side in (0, 1))
    files = {
        path: ChangedFile(
            path, old.get(path, NOTHING), new.get(path, NOTHING), before is None, after is None
        )
        for path, (before, after) in contents.items()
    }
    return Change(project, files)


def read(project: Project, path: str) -> Content:
    """Give a file of the work tree. Of one that is too large to parse, just enough to tell so."""
    if not language_of(path) or is_link(project.root / path):
        return b""
    try:
        if not os.path.isfile(file := project.resolve(path)):
            return None
        with file.open("rb") as stream:
            return stream.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise GuidanceError("UNREADABLE", f"{path} cannot be read: {error.strerror}.") from None


def _contents(blobs: Mapping[str, Blob | None]) -> dict[str, Content]:
    read = contents_of({blob for path, blob in blobs.items() if blob and language_of(path)})
    return {path: blob and read.get(blob, b"") for path, blob in blobs.items()}


def _parse(code: Code, contents: Mapping[str, Content]) -> dict[str, Version]:
    known = {
        p: content for p, content in contents.items() if content is not None and language_of(p)
    }
    return {path: Version(known[path], facts) for path, facts in code.parse(known.items())}
