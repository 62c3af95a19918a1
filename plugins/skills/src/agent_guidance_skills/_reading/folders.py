"""A folder of skills, and the files in it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import attrs
from agent_guidance import GuidanceError, Watch, is_secret_file

MAX_DEPTH = 5
MAX_FOLDERS = 200_000
SKIPPED = {".git", "node_modules", "__pycache__", ".venv"}


@attrs.frozen
class Source:
    """A folder of skills.

    Attributes:
        boundary: For a source that is not trusted: a file outside it is read only if it is a skill.
        library: It is a copy of an outside library, which an update puts in another folder.
        package: For skills that a part of a monorepo keeps, the path of that part.
    """

    origin: str
    folder: Path
    boundary: Path | None = None
    library: bool = False
    package: str = ""

    def scope_of(self, path: str) -> str:
        """Name the folders that tell a skill from its namesakes, as `web` does for `web/deploy`."""
        above = path[len(str(self.folder)) :].replace(os.sep, "/").split("/")[:-2]
        parts = [*self.package.split("/"), *above]
        return ":".join(part for part in parts if part not in ("", "skills") and part[0] != ".")


def scan(source: Source, watch: Watch | None = None, deepest: int = MAX_DEPTH) -> Iterator[str]:
    """Find each SKILL.md, and the documents in `standards/`. Links are followed, each once."""
    level = [str(source.folder)]
    seen: set[object] = set()
    standards = source.folder / "standards"
    for _ in range(deepest + 1):
        deeper = []
        for folder in level:
            try:
                status = os.stat(folder)
                # Some of Windows's network and cloud drives number no file.
                identity = (status.st_dev, status.st_ino or folder)
                if identity in seen:
                    continue
                if len(seen) >= MAX_FOLDERS:
                    why = f"{source.folder} has over {MAX_FOLDERS:,} folders; no more are read."
                    raise GuidanceError("TOO_LARGE", why)
                seen.add(identity)
                if watch:
                    watch.add(folder)
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError:
                continue
            files = [entry for entry in entries if entry.name.lower() == "skill.md"][:1]
            deeper += [e.path for e in entries if e.name not in SKIPPED and os.path.isdir(e)]
            if not files and Path(folder).is_relative_to(standards):
                files = [e for e in entries if e.name.endswith(".md") and e.name != "README.md"]
            for file in files:
                if watch and file.is_symlink():
                    watch.add(os.path.dirname(os.path.realpath(file)))
                yield file.path
        level = deeper


def check_target(source: Source, path: str) -> None:
    """Refuse a link by which an untrusted source would reveal a file that is no skill."""
    if source.boundary:
        real = Path(os.path.realpath(path))
        inside = real.is_relative_to(source.boundary) and real.suffix.lower() == ".md"
        if is_secret_file(real) or not (inside or real.name.lower() == "skill.md"):
            raise ValueError("it links to a file that is no skill")
