"""What an expression may stand for. Where there is no evidence, the rules give None."""

from __future__ import annotations

from typing import NamedTuple

import attrs

FIELD = "field"
OPAQUE = "opaque"


class Defined(NamedTuple):
    """A name that a file of the set defines.

    Attributes:
        kind: That of its symbol. It is `field` for a field or variable that is no symbol, and
            `opaque` for a name that is imported from somewhere unknown.
    """

    path: str
    name: str
    kind: str


@attrs.frozen
class Instance:
    """An instance of a type of the set. With `inherited`, its own members are passed over."""

    type: Defined
    holds: Value | None = None
    inherited: bool = False


@attrs.frozen
class Module:
    """A file. Its submodules are in `folder`; a folder alone has no `path`."""

    path: str
    folder: str = ""


@attrs.frozen
class Package:
    """A group of files, or the start of such a group's name, as the file `asker` sees it."""

    name: str
    asker: str


@attrs.frozen
class Library:
    """A module, type or function that is known to be outside the set."""

    name: str = ""


@attrs.frozen
class LibraryInstance:
    """An instance of a type outside the set, which may hold one of ours, as a list does."""

    name: str = ""
    holds: Value | None = None


@attrs.frozen
class LibraryMember:
    """A member of such an instance. Its value could be anything."""

    owner: LibraryInstance
    name: str


Value = Defined | Instance | Module | Package | Library | LibraryInstance | LibraryMember


def holding(value: Value | None, held: Value | None) -> Value | None:
    """Give an instance that holds a value, as a list does. Anything else stays as it is."""
    if isinstance(value, Instance):
        return Instance(value.type, held)
    return LibraryInstance(value.name, held) if isinstance(value, LibraryInstance) else value
