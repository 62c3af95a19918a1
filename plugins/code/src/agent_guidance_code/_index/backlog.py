"""The files that the index has yet to read, in the order in which calls need them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from .._languages import language_of
from .files import is_structured, role

# Of JSON, XML and the like, so much is ranked in full at one time. More than that was generated.
_STRUCTURED_BYTES = 2_000_000
_STRUCTURED_FILE_BYTES = 200_000
_LITTLE_DATA = 100


class Backlog:
    """Three queues: the call graph waits for `code`, a search for `text` too, nothing for `data`.

    Attributes:
        in_part: The files of which only the start is to be ranked, beyond those that `role`
            calls data.
    """

    def __init__(self) -> None:
        self.code: list[str] = []
        self.text: list[str] = []
        self.data: list[str] = []
        self.in_part: set[str] = set()

    def __len__(self) -> int:
        return len(self.code) + len(self.text) + len(self.data)

    def replace(self, paths: Iterable[str], stamps: Mapping[str, tuple[int, ...]]) -> None:
        """Queue these files, and no others."""
        self.code, self.text, self.data, self.in_part = [], [], [], set()
        structured: list[str] = []
        for path in paths:
            if language_of(path):
                self.code.append(path)
            elif role(path) == "data":
                self.data.append(path)
            else:
                (structured if is_structured(path) else self.text).append(path)
        room = _STRUCTURED_BYTES
        for path in sorted(structured, key=lambda path: (path.count("/"), stamps[path][0])):
            if stamps[path][0] <= min(room, _STRUCTURED_FILE_BYTES):
                room -= stamps[path][0]
                self.text.append(path)
            else:
                self.in_part.add(path)
                self.data.append(path)
        if len(self.data) <= _LITTLE_DATA and sum(stamps[p][0] for p in self.data) <= room:
            self.text, self.data = self.text + self.data, []
        for queue in (self.code, self.text, self.data):
            queue.sort(reverse=True)


def taking(queue: list[str]) -> Iterator[str]:
    """Take paths off a queue for as long as they are asked for."""
    while queue:
        yield queue.pop()
