"""Turns whatever a plugin's function returns or raises into something that can be sent."""

from __future__ import annotations

import logging

import attrs

from .._call.values import Reply
from .._convert import to_json
from .._errors import GuidanceError, describe
from .._tools.signature import invalid

log = logging.getLogger(__name__)


def clean(text: str) -> str:
    """Escape lone surrogates, as in an undecodable file name: they would kill the transport."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def as_reply(returned: object) -> Reply:
    """Make a reply of what a function returned: a `Reply`, text, or data to send as JSON."""
    if isinstance(returned, Reply):
        return attrs.evolve(returned, text=clean(returned.text))
    if isinstance(returned, str):
        return Reply(clean(returned))
    return Reply(clean(to_json(returned)), returned, kind="json")


def as_failure(error: BaseException, tool: str) -> GuidanceError:
    """Give the error to show for what a tool raised, and log the traceback of a crash."""
    if isinstance(error, GuidanceError):
        return error
    log.error("tool %s failed", tool, exc_info=error)
    if isinstance(error, OSError):
        return GuidanceError("IO_ERROR", f"{tool} could not use a file: {error}.")
    if isinstance(error, UnicodeEncodeError):
        return invalid(f"text holds a character that is not valid Unicode: {error}.")
    return GuidanceError("INTERNAL", f"{tool} crashed with {describe(error)}. This is a bug in it.")
