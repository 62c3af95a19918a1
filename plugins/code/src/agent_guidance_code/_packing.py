"""Turns named tuples into bytes and back, going by their annotations, with no Python run for each.

msgspec is imported at the first use, so that loading the plugin stays quick.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


@functools.cache
def packer() -> Callable[[object], bytes]:
    """Give the function that packs any value. Equal values give equal bytes."""
    from msgspec import msgpack

    return msgpack.encode


def unpacker(kind: type[T]) -> Callable[[bytes], T]:
    """Give the function that unpacks values of a type."""
    return _unpacker(kind)  # type: ignore[arg-type,return-value]


@functools.cache
def _unpacker(kind: type) -> Callable[[bytes], object]:
    from msgspec import msgpack

    return msgpack.Decoder(kind).decode
