"""Changes to the user's files: worked out first, then shown or written."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

import attrs
from agent_guidance import Folders, real_path, write_atomic
from tomlkit.exceptions import TOMLKitError

from .diff import own_lines

# RuntimeError is what nesting too deep and a loop of links raise.
FAULTS = (OSError, ValueError, RuntimeError, TOMLKitError)
_MAX_BYTES = 200_000_000
_BOM = "\ufeff"


def read_raw(path: Path) -> str:
    """Give a file's text as it is, or nothing if it is absent."""
    if not path.exists():
        return ""
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"it is not a file of at most {_MAX_BYTES:,} bytes")
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise ValueError("it is not saved as UTF-8") from None


def read(path: Path) -> str:
    """Give a file's text without a BOM, and with plain line ends if all its ends are CRLF."""
    return _unwrap(read_raw(path))


def mentions_us(path: Path) -> bool:
    """Whether a file, however broken, may hold something of ours."""
    try:
        return not path.is_file() or bool(re.search(rb"agent[-_]guidance", path.read_bytes()))
    except OSError:
        return True


def _unwrap(raw: str) -> str:
    text = raw.removeprefix(_BOM)
    return text.replace("\r\n", "\n") if _all_crlf(text) else text


def _all_crlf(text: str) -> bool:
    return 0 < text.count("\n") == text.count("\r\n")


@attrs.define
class FileChange:
    """The edits to one file.

    Attributes:
        inside: The project that the file must not lead out of.
        ours: The file is in our own folder, so it goes even if it was blank.
        labels: What the edits that change something are about.
    """

    path: Path
    inside: Path | None
    ours: bool = False
    edits: list[tuple[str, Callable[[str], str]]] = attrs.Factory(list)
    labels: list[str] = attrs.Factory(list)
    before: str = ""
    after: str = ""

    def work_out(self) -> bool:
        """Read the file and edit it in memory. Say whether it differs, or raise one of `FAULTS`."""
        if self.inside and not real_path(self.path).is_relative_to(self.inside):
            raise ValueError("it links out of the project")
        self.before = read_raw(self.path)
        text = _unwrap(self.before)
        for label, edit in self.edits:
            if (edited := edit(text)) != text and label not in self.labels:
                self.labels.append(label)
            text = edited
        text = text.replace("\n", "\r\n") if _all_crlf(self.before) else text
        self.after = _BOM + text if self.before.startswith(_BOM) else text
        if self.after == self.before:
            return self.ours and self.verb == "delete" and self.path.exists()
        if self.before and not os.access(self.path, os.W_OK):
            raise ValueError("it is read-only")
        return True

    @property
    def verb(self) -> str:
        """What writing will do."""
        if _unwrap(self.after).strip() in ("", "{}") and not self.path.is_symlink():
            return "delete"
        return "update" if self.path.exists() else "create"

    def diff(self) -> str:
        """Show what is added and taken out, and nothing else of the file."""
        after = "" if self.verb == "delete" else self.after
        prose = self.path.suffix in (".md", ".js")
        return "\n".join(own_lines(_unwrap(self.before), _unwrap(after), prose=prose))

    def write(self, keep: Collection[Path]) -> None:
        """Make the change. A deletion takes the folders that it empties, up to those to `keep`."""
        if self.verb != "delete":
            if self.ours:
                Folders.private(self.path.parent)
            # Clients go on to keep credentials in the user's files.
            write_atomic(self.path, self.after, mode=0o666 if self.inside else 0o600)
            return
        self.path.unlink()
        for folder in self.path.parents:
            if folder in keep or folder.is_symlink() or any(folder.iterdir()):
                break
            folder.rmdir()
