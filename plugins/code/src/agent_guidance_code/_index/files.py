"""Reads listed files in bulk, and tells their roles from their paths."""

from __future__ import annotations

import functools
import os
import re
import stat
from pathlib import Path

from agent_guidance import is_link

from .._languages import MANIFEST, MAX_SOURCE_BYTES, language_of
from .text import UTF16_MARKS, with_line_feeds

_FLAGS = os.O_RDONLY | sum(getattr(os, f, 0) for f in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_TEST = re.compile(
    r"(?:^|/)(?:(?i:tests?|specs?|__tests__|testdata|e2e)|[^/]+[._][Tt]ests?)/"
    r"|(?:^|/)(?:test[_-][^/]*|tests\.py|conftest\.py)$|(?:[._-](?:test|spec)|[a-z]Tests?)\.\w+$"
)
_ASIDE = re.compile(
    r"(?i)(?:^|/)(?:_?examples?|samples?|demos?|bench(?:es|marks?)?|fixtures|vendor|third_party"
    r"|dist|generated|legacy|compat|deprecated|docs?)/|\.(?:d\.ts|pb\.go|min\.\w+)$|_pb2\.py$"
)
_PROSE = re.compile(r"(?i)\.(?:mdx?|markdown|rst|txt|adoc)$|(?:^|/)readme$")
_DATA = re.compile(
    r"(?i)\.(?:lock|sum|pot?|svg|csv|tsv|map|snap|geojson|jsonl|ndjson|log)$|-lock\.(?:json|yaml)$"
)
_STRUCTURED = (".json", ".xml", ".yaml", ".yml")
_ENTRY = re.compile(
    r"(?:^|/)(?:__main__\.py|manage\.py|[aw]sgi\.py|(?:main|cli|app|server)\.\w+|Program\.cs"
    r"|\w*(?:Main|Application)\.(?:java|kt)|lib\.rs)$|^(?:src/|lib/)?index\.[cm]?[jt]sx?$"
)
_BUILD = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.cfg|pom\.xml|build\.gradle.*|Gemfile|composer\.json|Makefile)$"
)


def is_code(path: str) -> bool:
    """Whether a file is in a language that has symbols."""
    return language_of(path) not in (None, MANIFEST)


def is_test(path: str) -> bool:
    """Whether a file is a test or serves one."""
    return bool(_TEST.search(path))


def is_entry_point(path: str) -> bool:
    """Whether, by its name, a program or library starts at this file."""
    return bool(_ENTRY.search(path)) and is_code(path) and not is_test(path)


@functools.lru_cache(4_000)
def role(path: str) -> str:
    """Give `test`, `data`, `prose`, `other` (text), `aside` (examples, generated) or `source`."""
    if _DATA.search(path):
        return "data"
    if is_test(path):
        return "test"
    if is_code(path):
        return "aside" if _ASIDE.search(path) else "source"
    return "prose" if _PROSE.search(path) else "other"


def is_structured(path: str) -> bool:
    """Whether a file is in a format that people write settings in, and programs their results."""
    return path.lower().endswith(_STRUCTURED)


def is_ranked_whole(path: str) -> bool:
    """Whether all of a file's text is sure to be ranked, going by its name."""
    return not is_structured(path) and not _DATA.search(path)


def scan_order(path: str) -> tuple[int, int]:
    """Sort a project's own docs and manifests first, then entry points, source and the rest."""
    depth, kind = path.count("/"), role(path)
    if depth <= 1 and (kind == "prose" or language_of(path) == MANIFEST or _BUILD.search(path)):
        return 0, depth
    return 1 if is_entry_point(path) else 2 if kind == "source" else 3, depth


class Files:
    """Reads files that `Project.files` listed, through no symlink. Make one for each job.

    `Project.resolve` would do, but takes longer than reading a small file.
    """

    def __init__(self, root: Path) -> None:
        self._prefix = os.path.join(root, "")
        self._real = {"": True}

    def read(self, path: str, size: int = MAX_SOURCE_BYTES + 1) -> bytes | None:
        """Give the first `size` bytes as UTF-8; None for a link, or a file that cannot be read."""
        full = self._prefix + path.replace("/", os.sep)
        if not self._is_real(path.rpartition("/")[0]) or (os.name == "nt" and is_link(full)):
            return None
        try:
            descriptor = os.open(full, _FLAGS)
        except OSError:
            return None
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return None
            content = os.read(descriptor, min(size, status.st_size))
            if content.startswith(UTF16_MARKS):
                content += os.read(descriptor, min(size + 2, status.st_size))
            return with_line_feeds(content)[:size]
        except OSError:
            return None
        finally:
            os.close(descriptor)

    def _is_real(self, folder: str) -> bool:
        if folder not in self._real:
            full = self._prefix + folder.replace("/", os.sep)
            self._real[folder] = self._is_real(folder.rpartition("/")[0]) and not is_link(full)
        return self._real[folder]
