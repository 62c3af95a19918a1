"""What is taken out of an item, or added to it, before it is logged."""

from __future__ import annotations

import agent_guidance

from .._config.claims import claims, higher_claims
from .._config.harness import Harness
from .._config.labels import Label, join
from .._config.schemas import SHAPES
from ..protocol import Message, seal

_TEXTS = ("title", "uri", "props", "body", "fragments")


def redact_item(item: Message) -> Message:
    """Redact secrets in all that an item says. Its id and hashes stay as they were sent."""
    # Looked up here, as it takes long to import and an idle sync does not need it.
    return item | {key: agent_guidance.redact_record(item[key]) for key in _TEXTS if key in item}


class Overlap:
    """Leaves each file to the right source, where several read one folder.

    A source does not hold a file that a source with a higher label names. Nor does it list a file
    outside its own `include` that another source names, which would make that path ambiguous.

    Attributes:
        fingerprints: One for each other source that has such a say; empty if there is none.
    """

    def __init__(self, harness: Harness, source: str) -> None:
        self._higher = higher_claims(harness, source)
        self._policy, self._own = harness.policy, harness.source_label(source)
        folder = harness.folder(harness.sources[source])
        self._folder = folder.as_posix() if folder else ""
        self._scope = f"{source}:file:"
        others = {claim.source: claim for claim in claims(harness)}
        self._claim = others.pop(source, None)
        self._others = {
            claim.fingerprint(folder): claim
            for claim in others.values()
            if folder and harness.sources[source].get("include") and claim.overlaps(folder)
        }
        self.fingerprints = sorted(self._higher | self._others)

    def covers(self, id_: str) -> bool:
        """Whether an item is a file that is another source's, or has another source's label."""
        path = id_.removeprefix(self._scope)
        return path != id_ and (bool(self._labels(path)) or self._is_only_anothers(path))

    def screen(self, item: Message) -> Message | None:
        """Give the item as this source may hold it; None if it is left to another source."""
        if not self.fingerprints:
            return item
        props = item["props"]
        if item["kind"] == "commit":
            # The count of changed files would include those that are left out.
            paths = [path for path in props["paths"] if not self._labels(path)]
            return seal(
                item | {"props": {"repo": props["repo"], "sha": props["sha"], "paths": paths}}
            )
        if self._is_only_anothers(props["path"]):
            return None
        labels = self._labels(props["path"])
        if not labels:
            return item
        highest = join([self._own, *labels])
        # Only the harness connector reads what a file declares, so no other source can stand in.
        if item["kind"] not in SHAPES and any(each[:2] == highest[:2] for each in labels):
            return None
        names = self._policy.show(highest)
        return item | {"label": {"level": names["level"], "location": names["location"]}}

    def _is_only_anothers(self, path: str) -> bool:
        file = f"{self._folder}/{path}"
        if self._claim is None or self._claim.names(file):
            return False
        return any(claim.names(file) for claim in self._others.values())

    def _labels(self, path: str) -> list[Label]:
        file = f"{self._folder}/{path}"
        return [claim.label for claim in self._higher.values() if claim.names(file)]
