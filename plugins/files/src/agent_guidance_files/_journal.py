"""Changes several files together, or none of them."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs
from agent_guidance import GuidanceError, flush_folder, write_atomic

from . import _format

_FORMAT = 1


@attrs.frozen
class FileEdit:
    """A file's content before and after; None where it does not exist."""

    path: Path
    before: bytes | None
    after: bytes | None


class Journal:
    """A private file that lists the edits under way. While it exists, they can be undone.

    Undoing is chosen over finishing, as it also works on the full disk that stopped the writer.
    Use it under the store's lock.
    """

    def __init__(self, path: Path, root: Path) -> None:
        self.path = path
        self._root = root

    def commit(self, edits: Sequence[FileEdit]) -> None:
        """Make the edits, durably."""
        if len(edits) < 2:
            _apply((edit.path, edit.after) for edit in edits)
            return
        rows = [
            [edit.path.parent.name, edit.path.name, _text(edit.before), _text(edit.after)]
            for edit in edits
        ]
        write_atomic(self.path, json.dumps({"format": _FORMAT, "edits": rows}), mode=0o600)
        try:
            _apply((edit.path, edit.after) for edit in edits)
        except BaseException:
            with contextlib.suppress(OSError):
                self.undo()
            raise
        _apply([(self.path, None)])

    def undo(self) -> None:
        """Take back an unfinished commit, except in files that have been changed since."""
        if not self.path.exists():
            return
        _apply((edit.path, edit.before) for edit in self._edits() if holds(edit.path, edit.after))
        _apply([(self.path, None)])

    def _edits(self) -> list[FileEdit]:
        try:
            journal = json.loads(self.path.read_bytes())
            if journal["format"] != _FORMAT:
                raise ValueError("it is from a newer release")
            return [
                FileEdit(self._root / folder / name, _bytes(before), _bytes(after))
                for folder, name, before, after in journal["edits"]
                if not (self._root / folder).is_symlink()
            ]
        except (ValueError, KeyError, TypeError) as error:
            raise GuidanceError(
                "STORE_UNAVAILABLE",
                f"{self.path}, the journal of an unfinished write, cannot be read: {error}. "
                f"Upgrade, or delete it to keep {self._root} as it is.",
            ) from error


def holds(path: Path, content: bytes | None) -> bool:
    """Whether a file has exactly this content, or is absent as expected."""
    try:
        return _format.read(path) == content
    except ValueError:
        return False


def _apply(contents: Iterable[tuple[Path, bytes | None]]) -> None:
    shrunk = set()
    for path, content in contents:
        if content is None:
            path.unlink(missing_ok=True)
            shrunk.add(path.parent)
        else:
            write_atomic(path, content)
    for folder in shrunk:
        flush_folder(folder)


def _text(content: bytes | None) -> str | None:
    return None if content is None else content.decode("latin-1")


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode("latin-1")
