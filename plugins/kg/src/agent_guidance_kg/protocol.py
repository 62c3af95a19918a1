"""What a connector written in Python needs to speak kg/1."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

if TYPE_CHECKING:
    from agent_guidance import Services

__all__ = ["PROTOCOL", "Context", "Message", "digest", "fragment_hash", "item_hash", "seal"]

PROTOCOL = "kg/1"
Message = dict[str, Any]
_FRAGMENT_KEYS = ("anchor", "title", "level", "parent", "text")
_ITEM_KEYS = ("kind", "title", "uri", "parent", "body", "props")


@attrs.frozen(kw_only=True)
class Context:
    """What `run(context)` is told.

    Attributes:
        source: The source's whole entry in knowledge.yaml.
        harness: The content of harness.yaml.
        cursor: What the last good run sent as its `state`, or None.
        env: The environment, with the source's credentials.
        known: The rev of each live item that the log holds from this source as now configured.
        services: The services of the enabled plugins, with no project. None only in a context
            that a test made by hand.
    """

    project: str
    source: Mapping[str, Any]
    source_id: str
    harness: Mapping[str, Any]
    harness_root: Path
    cursor: Any = None
    env: Mapping[str, str] = attrs.field(factory=dict, repr=False)
    known: Mapping[str, str] = attrs.field(factory=dict, repr=False)
    services: Services | None = attrs.field(default=None, repr=False)


def digest(value: object) -> str:
    """Hash a JSON value in its canonical form."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def fragment_hash(fragment: Mapping[str, Any]) -> str:
    """Give the `hash` that a fragment must carry."""
    return digest(_only(fragment, _FRAGMENT_KEYS))


def item_hash(item: Mapping[str, Any]) -> str:
    """Give the `hash` that an item must carry."""
    hashed = _only(item, _ITEM_KEYS)
    if "fragments" in item:
        hashed["fragments"] = [_only(each, _FRAGMENT_KEYS) for each in item["fragments"]]
    return digest(hashed)


def seal(item: Mapping[str, Any]) -> Message:
    """Give an item's message, with its `type` and every hash filled in."""
    sealed = {"type": "item", **item, "hash": item_hash(item)}
    if "fragments" in item:
        sealed["fragments"] = [{**each, "hash": fragment_hash(each)} for each in item["fragments"]]
    return sealed


def _only(value: Mapping[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value[key] for key in keys if key in value}
