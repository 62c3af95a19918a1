"""Resolves parsed files with the installed languages."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from ._facts import Facts, Links
from ._languages import LANGUAGES
from ._resolve.linker import Linker
from ._resolve.world import World, touched_keys


class Resolver:
    """Resolves files of one set, which must not change meanwhile. It is not thread-safe.

    Args:
        paths: Relative POSIX paths, from the top of one repository; a set or a mapping.
        load: Gives a file's facts. It is asked only for the files that resolving leads to.
        declaring: Gives the files that have a symbol whose name's last part is the one given.
            Without it, all files of a language other than Python, JavaScript or TypeScript are
            loaded when the first of them is resolved.
        ending: Gives the files whose path ends with the given names. It saves a pass over `paths`.
    """

    def __init__(
        self,
        paths: Collection[str],
        load: Callable[[str], Facts | None],
        declaring: Callable[[str], Iterable[str]] | None = None,
        ending: Callable[[str], Iterable[str]] | None = None,
    ) -> None:
        self._load = load
        self._world = World(LANGUAGES, paths, load, declaring, ending)

    def resolve(self, path: str, part: Facts | None = None) -> Links:
        """Give a file's links, which do not depend on what was resolved before.

        With `part`, link just those facts of the file, such as one of its references.
        """
        facts = part or self._load(path)
        if facts is None or facts.language not in LANGUAGES or not LANGUAGES.of(path):
            return Links()
        return Linker(self._world, path, facts).links()


def changed_keys(path: str, old: Facts | None, new: Facts | None) -> set[int]:
    """Give the keys that a file's change touches. None stands for a file that is absent.

    An edit inside a function usually touches none.
    """
    return touched_keys(LANGUAGES, path, old, new)
