"""Keeps a paging handle from opening for a reader who may see less than the first page's did."""

from __future__ import annotations

import attrs
from agent_guidance import Call, GuidanceError, Reply

from .._config.labels import Label
from .._graph.store import short_hash
from .access import Access


def guarded(access: Access, reply: Reply, build: str | None, label: Label) -> Reply:
    """Mark a reply, so that its handles open only at this clearance and for this build."""
    check = Call("kg_recheck", {"seen": _sight(access, build), "label": list(map(int, label))})
    return attrs.evolve(reply, private=True, checks=(check,))


def recheck(access: Access, seen: str, label: Label) -> None:
    """Refuse another clearance or build; otherwise raise the session's label."""
    try:
        with access.view() as view:
            build: str | None = view.build
    except GuidanceError as error:
        if error.code != "NO_GRAPH":
            raise
        build = None
    if seen != _sight(access, build):
        raise GuidanceError("NOT_FOUND", "The graph has changed since then. Repeat the call.")
    access.session.add(access.harness, label)


def _sight(access: Access, build: str | None) -> str:
    harness, sink = access.harness, access.sink
    labels = {name: harness.label(name, {}, sink) for name in harness.sources}
    visible = [each for each in labels.items() if each[1] is not None]
    return short_hash([harness.project, sink[1:], visible, build])
