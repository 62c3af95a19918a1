"""The service through which another plugin keeps the fixes that it observes, and rates offers."""

from __future__ import annotations

import time

import attrs
from agent_guidance import GuidanceError, Services, redact
from agent_guidance_stack import Stack

from . import _errors, _stacks
from ._identity import identify
from ._library import library_with, open_local_library
from ._pattern import Pattern

# The most observed fixes that one project keeps. Those that worked longest ago go first.
_MOST_OBSERVED = 200
# An agent's feedback this soon after an observed rating is about the same try.
_SAME_TRY_SECONDS = 1_800


@attrs.frozen
class Offer:
    """A fix that was put before the agent.

    Attributes:
        observed: It was learned from an agent's steps, so `code` is commands and diffs.
        at: When, by `time.monotonic()`.
    """

    id: str
    code: str
    observed: bool
    at: float = attrs.Factory(time.monotonic)


class _LatestRatings(dict[tuple[str, str], tuple[float, bool | None]]):
    """By owner and pattern: when it was last rated, and the outcome if that was observed."""


class Fixes:
    """The error fixes of the caller's project: `services.get(Fixes)`.

    Attributes:
        offered: The fix that was offered in answer to the client event being heard, if any. It is
            set for listeners whose `order` is over 500.
    """

    def __init__(self, services: Services) -> None:
        self.offered: Offer | None = None
        self._services = services
        self._latest = services.keep(_LatestRatings, _LatestRatings)

    def learn(self, error: str, code: str) -> str | None:
        """Keep a fix, marked as observed, on this machine. Give its id; None if it is refused."""
        services = self._services
        here = identify(services)
        if not here.keys or here.confined:
            return None
        names = list(_stacks.detected(services.get(Stack)))[:3]
        origin = here.origin("+".join(names) or "shell")
        try:
            pattern = Pattern(code, error, (origin,), observed=True).checked()
        except GuidanceError:
            return None
        library = open_local_library(services)
        [(id_, _)] = library.add([pattern])
        library.prune(lambda each: here.own(each) is not None, _MOST_OBSERVED)
        return id_

    def rate(self, offer: Offer, success: bool) -> bool:
        """Apply what followed an offer as feedback, unless the agent has given its own."""
        key = self._services.caller.owner, offer.id
        at, observed = self._latest.get(key, (0.0, None))
        if observed is None and at > offer.at:
            return False
        try:
            library = library_with(offer.id, self._services)
            library.rate(offer.id, success, identify(self._services).visible)
        except GuidanceError:
            return False  # It has been deleted since.
        self._latest[key] = time.monotonic(), success
        return True

    def feedback(self, id_: str, success: bool) -> Pattern:
        """Apply an agent's own feedback, in place of what was observed of the same try."""
        services = self._services
        key, now = (services.caller.owner, id_), time.monotonic()
        at, observed = self._latest.get(key, (0.0, None))
        replaced = observed if now - at < _SAME_TRY_SECONDS else None
        visible = identify(services).visible
        pattern = library_with(id_, services).rate(id_, success, visible, replacing=replaced)
        self._latest[key] = now, None
        return pattern


def error_in(output: str) -> str:
    """Give the line of an output that says what went wrong; "" if none could be known again."""
    return _errors.cause(redact(_errors.ends(output)))


def shows(output: str, error: str) -> bool:
    """Whether an output has the error that `error_in` gave for another."""
    return bool(error) and _errors.Output(redact(_errors.ends(output))).holds(error, files=True)


def shows_error(output: str) -> bool:
    """Whether an output reports a failure."""
    return _errors.shows_error(_errors.ends(output))
