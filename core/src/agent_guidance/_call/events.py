"""What listeners hear."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import attrs

from .values import Call, Result


@attrs.frozen(kw_only=True)
class Finished:
    """A call that has ended, well or badly.

    Attributes:
        internal: The tool serves a command and is not offered to agents.
        raw_size: Bytes that the tool rendered.
        filtered_size: Bytes left after the filters, before paging.
        facts: The reply's facts, and those noted with `Services.count`.
    """

    call: Call
    result: Result
    seconds: float
    internal: bool = False
    raw_size: int = 0
    filtered_size: int = 0
    facts: Mapping[str, Any] = attrs.field(factory=dict)


@attrs.frozen
class ClientEvent:
    """Something that happened in a client, in terms that hold for all of them.

    Attributes:
        kind: `stop` comes when the agent ends its turn. `Caller.session` names the session.
        source: Why a session starts: `startup`, `resume`, `clear` or `compact`. For `stop`,
            `again` if a hook has already made the agent go on in this turn.
        prompt: The person's own words, without what an IDE or the client wraps them in.
        tool: The kind of the client's own tool.
        paths: Absolute paths that the tool edits or searches.
        failed: Whether the command failed; None when the client does not tell.
        replaceable: The client accepts new output in place of `output`.
        agent: The subagent that acts, where the client tells; empty for the main agent.
    """

    kind: Literal["session_start", "subagent_start", "prompt", "before_tool", "after_tool", "stop"]
    source: str = ""
    prompt: str = ""
    tool: Literal["edit", "shell", "search", "other"] = "other"
    command: str = ""
    pattern: str = ""
    paths: tuple[str, ...] = ()
    output: str = ""
    exit_code: int | None = None
    failed: bool | None = None
    replaceable: bool = False
    agent: str = ""


@attrs.frozen(kw_only=True)
class Reaction:
    """An answer to a client event.

    Attributes:
        context: Text to add to the agent's context. At `stop` it makes the agent go on, once in
            a turn, where the client allows that.
        output: Replaces the tool's output, where the event is `replaceable`.
        denial: Why gates refuse the client's tool. Listeners cannot set it.
    """

    context: str = ""
    output: str | None = None
    denial: str = ""


@attrs.frozen
class Answered:
    """A client event that every listener has heard, with their reactions joined into one."""

    event: ClientEvent
    reaction: Reaction
