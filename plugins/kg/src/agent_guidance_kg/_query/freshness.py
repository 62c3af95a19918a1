"""Says where the graph falls short of its sources, so that every reply can say so too."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agent_guidance import RefWatcher, Services, counted

from .._config.claims import higher_claims
from .._config.harness import Harness
from .._config.home import Home
from .._config.labels import Sink
from .._config.settings import Settings
from .._connectors.cursor import GAPS
from .following import HeadFollower, commits_ahead

IDLE_SECONDS = 1800
# By source, what a build recorded of the run that it was built from.
Readings = Mapping[str, Mapping[str, Any]]


class Lag(NamedTuple):
    """How a source has moved on since the graph was built, and what to do about it."""

    cause: str
    next_step: str


def withheld(harness: Harness, sink: Sink, readings: Readings) -> set[str]:
    """Name the sources that may still hold files which have since been labelled above a sink."""
    return {
        name
        for name in harness.sources
        for fingerprint, claim in higher_claims(harness, name).items()
        if not sink.sees(claim.label)
        and fingerprint not in readings.get(name, {}).get("higher_claims", ())
    }


class Freshness:
    """Compares a build with the sources that a reader sees, and starts any catch-up that is due.

    Args:
        advice: The sentence that tells this reader how to sync.

    Attributes:
        lags: The sources that the graph is behind.
        gaps: By source, what its last run could not read.
    """

    def __init__(
        self,
        services: Services,
        home: Home,
        harness: Harness,
        sink: Sink,
        readings: Readings,
        advice: str,
    ) -> None:
        self._services, self._home, self._harness, self._advice = services, home, harness, advice
        self.lags: dict[str, Lag] = {}
        self.gaps: dict[str, list[str]] = {}
        held_back = withheld(harness, sink, readings)
        for name, source in harness.sources.items():
            if harness.label(name, {}, sink) is None:
                continue
            reading = readings.get(name, {})
            if name in held_back:
                self.lags[name] = Lag("is left out, as the labels changed after its sync", advice)
            elif source["connector"] == "git" and (folder := harness.folder(source)):
                self._compare(name, folder, source.get("ref") or "HEAD", reading.get("commit"))
            if reading.get("failed") and name not in self.lags:
                self.lags[name] = Lag("failed or had not run when the graph was built", advice)
            if gaps := reading.get("gaps"):
                self.gaps[name] = gaps

    def notes(self) -> list[str]:
        """Give a line for each thing that a reply may be missing."""
        lines = [f"behind: {name} {lag.cause}. {lag.next_step}" for name, lag in self.lags.items()]
        for name, gaps in self.gaps.items():
            lines += [f"incomplete: in {name}, {GAPS[gap]}." for gap in gaps]
        return lines

    def _compare(self, name: str, folder: Path, ref: str, built: str | None) -> None:
        watcher = self._services.keep(
            (RefWatcher, folder, ref), lambda: RefWatcher(folder, ref), idle=IDLE_SECONDS
        )
        commit, follower = watcher.commit(), self._follower(watcher)
        if commit == built and commit is not None:
            return
        if commit is None:
            cause = f"has no commit at {ref}"
        elif built is None:
            cause = "may have changed since the graph was built"
        elif count := commits_ahead(folder, built, commit):
            cause = f"has {counted(count, 'commit')} that the graph lacks"
        else:
            cause = f"is at {commit[:10]}, and the graph at {built[:10]}"
        next_step = self._advice
        if follower and commit:
            follower.hurry()
            next_step = "It is catching up; ask again shortly."
            if follower.failed:
                next_step = f"Catching up failed. {self._advice}"
        self.lags[name] = Lag(cause, next_step)

    def _follower(self, head: RefWatcher) -> HeadFollower | None:
        services, harness = self._services, self._harness
        if not harness.plain or not services.get(Settings).follow_head:
            return None
        env = {**services.caller.env, "EVO_KG_HOME": str(self._home.path)}
        return services.keep(
            (HeadFollower, self._home.path, harness.root),
            lambda: HeadFollower(harness.root, head, env),
            idle=IDLE_SECONDS,
        )
