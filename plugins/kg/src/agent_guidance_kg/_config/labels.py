"""Who may see what.

A *label* says how sensitive something is: its level (such as `internal`), its location (such as
`eu`), and whether it is free text. A *sink* is a reader, such as an agent or a
person at a terminal. Its *clearance* is the highest level and location that it may see.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from agent_guidance import GuidanceError

LEVELS = ("public", "internal", "customer", "secret")
CLI = "cli"
DEFAULT = "default"


class Label(NamedTuple):
    """A level and a location, as positions in the policy's lists, so lower labels sort first."""

    level: int = 0
    location: int = 0
    free_text: bool = False


def join(labels: Iterable[Label]) -> Label:
    """Give the lowest label that is at least as high as each."""
    levels, locations, free = zip(Label(), *set(labels), strict=True)
    return Label(max(levels), max(locations), any(free))


class Sink(NamedTuple):
    """A reader, with the highest level and location that it may see."""

    id: str
    level: int
    location: int

    def sees(self, label: Label) -> bool:
        """Whether this reader may see what has a label. Being free text hides nothing."""
        return label.level <= self.level and label.location <= self.location


class Policy:
    """The `policy` of a knowledge file."""

    def __init__(self, written: Mapping[str, Any]) -> None:
        self.levels = tuple(written.get("levels") or LEVELS)
        self.locations = tuple(written.get("locations") or ("any",))
        self._sinks = {sink["id"]: sink for sink in written.get("sinks") or ()}
        self._unwritten = not any(written.get(key) for key in ("levels", "locations", "sinks"))

    def label(self, source: Mapping[str, Any], item: Mapping[str, Any]) -> Label:
        """Give an item's label from its own and its source's. An unknown name ranks highest."""
        level = _rank(self.levels, source.get("level"))
        location = _rank(self.locations, source.get("location") or self.locations[0])
        if "level" in item:
            level = max(level, _rank(self.levels, item["level"]))
        if "location" in item:
            location = max(location, _rank(self.locations, item["location"]))
        return Label(
            level, location, source.get("integrity") != "T" or item.get("integrity") == "U"
        )

    def show(self, label: Label) -> dict[str, str]:
        """Give a label by its names."""
        return {
            "level": self.levels[label.level],
            "location": self.locations[label.location],
            "integrity": "U" if label.free_text else "T",
        }

    def sink(self, name: str) -> Sink:
        """Give a declared sink; an undeclared `cli` sees all."""
        if name in self._sinks:
            clearance = self._sinks[name]["clearance"]
            location = clearance.get("location") or self.locations[-1]
            return Sink(name, self.levels.index(clearance["level"]), self.locations.index(location))
        if name == CLI:
            return self.top
        raise GuidanceError(
            "UNKNOWN_SINK", f"The sink {name!r} is not declared in policy.sinks. Declare it."
        )

    @property
    def top(self) -> Sink:
        """The clearance that sees every level and location."""
        return Sink(CLI, len(self.levels) - 1, len(self.locations) - 1)

    def lowest_agent(self) -> Sink:
        """Give what every agent session may see.

        With no sink of that kind it is the lowest level, or `internal` if there is no policy.
        """
        agents = [self.sink(k) for k, v in self._sinks.items() if v["kind"] == "agent-session"]
        if not agents:
            return Sink(DEFAULT, LEVELS.index("internal") if self._unwritten else 0, 0)
        lowest = min(agents, key=lambda sink: (sink.level, sink.location))
        return lowest._replace(location=min(sink.location for sink in agents))


def _rank(names: tuple[str, ...], name: object) -> int:
    return names.index(name) if name in names else len(names) - 1
