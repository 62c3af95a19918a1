"""What is taken out of an item, or added to it, before it is logged."""

from __future__ import annotations

from typing import Any

import agent_guidance

from .._config.claims import higher_claims
from .._config.harness import Harness
from .._config.labels import Label, join
from ..protocol import Message, seal

_TEXTS = ("title", "uri", "props", "body", "fragments")
# Only the harness connector reads these for what they declare, so no other source can stand in.
_DECLARING = ("manifest", "contracts", "plan", "binding")


def redact_item(item: Message) -> Message:
    """Redact secrets in all that an item says. Its id and hashes stay as they were sent."""
    return item | {key: _redacted(item[key]) for key in _TEXTS if key in item}


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_redacted, value))
    # Looked up here, as its patterns take long to compile and an idle sync needs none.
    return agent_guidance.redact(value) if isinstance(value, str) else value


class Overlap:
    """Keeps a source from showing the files that a source with a higher label also names.

    Attributes:
        fingerprints: One for each such source; empty if there is none.
    """

    def __init__(self, harness: Harness, source: str) -> None:
        self._claims = higher_claims(harness, source)
        self.fingerprints = sorted(self._claims)
        self._policy, self._own = harness.policy, harness.source_label(source)
        folder = harness.folder(harness.sources[source])
        self._folder = folder.as_posix() if folder else ""
        self._scope = f"{source}:file:"

    def covers(self, id_: str) -> bool:
        """Whether an item is a file whose label is higher than its source's."""
        return id_.startswith(self._scope) and bool(self._labels(id_.removeprefix(self._scope)))

    def screen(self, item: Message) -> Message | None:
        """Give the item as this source may hold it; None if it is left to the higher source."""
        if not self._claims:
            return item
        props = item["props"]
        if item["kind"] == "commit":
            # The count of changed files would include those that are left out.
            paths = [path for path in props["paths"] if not self._labels(path)]
            return seal(
                item | {"props": {"repo": props["repo"], "sha": props["sha"], "paths": paths}}
            )
        labels = self._labels(props["path"])
        if not labels:
            return item
        highest = join([self._own, *labels])
        if item["kind"] not in _DECLARING and any(each[:2] == highest[:2] for each in labels):
            return None
        names = self._policy.show(highest)
        return item | {"label": {"level": names["level"], "location": names["location"]}}

    def _labels(self, path: str) -> list[Label]:
        file = f"{self._folder}/{path}"
        return [claim.label for claim in self._claims.values() if claim.names(file)]
