"""Lets the stages of one call share their state."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .output import Output


class CurrentOutput:
    """The output that this call is filtering. It is a service, so each call has its own.

    Attributes:
        output: None if the text is too short to touch.
        given: `shrink` has set `output`. Otherwise the first stage makes it from the reply.
    """

    output: Output | None = None
    given = False
