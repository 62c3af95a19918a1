"""Listens to what agents are given, and writes it into the record."""

from __future__ import annotations

from agent_guidance import Answered, ClientEvent, Finished, Services

from .session import Kind, Session

_CHECK_TOOLS = "check_changes", "check_in_full"
_KINDS: dict[str, Kind] = {
    "session_start": "briefing",
    "subagent_start": "briefing",
    "prompt": "briefing",
    "stop": "check",
}


def from_agent(services: Services) -> bool:
    """Whether a call is an agent's, in a project. A command is, if a client's shell runs it."""
    caller = services.caller
    return bool(services.project and (caller.interface in ("mcp", "hook") or caller.session))


def heard(event: ClientEvent, services: Services) -> None:
    """Follow whether the agent is at work, and forget what it was told once it has lost that."""
    if services.project is None:
        return
    session = services.get(Session)
    # A compaction may come in a turn or between two.
    compacted = event.kind == "session_start" and event.source == "compact"
    idle = event.kind == "session_start" or (event.kind == "stop" and not event.agent)
    session.touch(None if compacted else not idle)
    if event.kind == "session_start" and event.source in ("compact", "clear"):
        session.forget_told(event.agent)


def answered(answer: Answered, services: Services) -> None:
    """Record what a hook added to the agent's context."""
    event, text = answer.event, answer.reaction.context
    if services.project is None:
        return
    session = services.get(Session)
    if event.kind in ("session_start", "prompt"):
        _note_stage(session, services)
    # A hook that has stopped waiting passes nothing on.
    if services.caller.cancelled.is_set():
        return
    if not text or (event.kind == "stop" and event.source == "again"):
        return
    if event.kind == "stop":
        session.touch(in_turn=True)  # The text makes the agent go on.
    if event.kind == "after_tool" and (offer := _offered(services)):
        session.add("fix_offered", event.kind, text, about=offer, agent=event.agent)
        return
    about = event.prompt or event.command or event.source or ", ".join(event.paths)
    session.add(_KINDS.get(event.kind, "notice"), event.kind, text, about=about, agent=event.agent)


def finished(event: Finished, services: Services) -> None:
    """Record a briefing or check that the agent asked for, and a change of stage."""
    call = event.call
    briefing = "briefing" in call.tags
    wanted = briefing or call.tool in _CHECK_TOOLS or "enforces" in call.tags
    if not (wanted and event.result.ok and from_agent(services)):
        return
    session = services.get(Session)
    if briefing or call.tool in _CHECK_TOOLS:
        about = str(call.arguments.get("task") or call.arguments.get("base") or "")
        kind: Kind = "briefing" if briefing else "check"
        session.add(kind, call.tool, event.result.text, about=about, asked=True)
    _note_stage(session, services)


def _offered(services: Services) -> str | None:
    if not services.app.registry.is_enabled("patterns"):
        return None
    from agent_guidance_patterns import Fixes

    offer = services.get(Fixes).offered
    return offer.id if offer else None


def _note_stage(session: Session, services: Services) -> None:
    if services.app.registry.is_enabled("workflow"):
        from agent_guidance_workflow import current_stage

        session.set_stage(current_stage(services) or "")
