"""The messages around the items of a run of `git` or `harness`."""

from __future__ import annotations

from ..protocol import PROTOCOL, Message

# Raise it whenever the same files would give other items.
VERSION = "3"


def hello(connector: str) -> Message:
    """Open a built-in connector's run."""
    able = {"list_complete": True, "rev_exact": True}
    opening = {"type": "hello", "protocol": PROTOCOL, "connector": connector}
    return opening | {"version": VERSION, "capabilities": able}


def listing(scope: str, count: int) -> Message:
    """Say that every item of a scope has been sent."""
    return {"type": "listing", "scope": scope, "complete": True, "count": count}
