"""What this plugin contributes."""

from __future__ import annotations

from agent_guidance import (
    Call,
    ClientEvent,
    Command,
    Deny,
    Finished,
    Gate,
    Listener,
    Project,
    Resource,
    Section,
    SectionRequest,
    Services,
    Tool,
    hookimpl,
)

from ._passes import Passes


def _check(call: Call, services: Services) -> Deny | None:
    if services.caller.interface != "mcp" or status(services)["passed"]:
        return None
    # With the briefing hidden or its plugin off, nothing could ever open the gate.
    if not (briefing := _offered("briefing", services)):
        return None
    where = f" for {call.project.root}" if call.project else ""
    return Deny(
        f"Call {briefing[0]} with your task first{where}, then repeat this call.",
        "PRIORITY_REQUIRED",
    )


def _offered(tag: str, services: Services) -> list[str]:
    return [name for name, tool in services.app.tools(services.caller).items() if tag in tool.tags]


def _after_call(event: Finished, services: Services) -> None:
    if "briefing" in event.call.tags and event.result.ok and services.caller.interface == "mcp":
        Passes(services).grant_connection()


def _on_event(event: ClientEvent, services: Services) -> None:
    if event.kind in ("session_start", "subagent_start") and services.project:
        Passes(services).grant_client()


def session_start(services: Services) -> dict[str, str]:
    """Announce a session's start."""
    reaction = services.app.emit(ClientEvent("session_start", source="startup"), services)
    return {"priority": "IMPORTANT", "message": reaction.context}


def re_gate(services: Services) -> str:
    """Open the gate for the client."""
    root = services.get(Project).root
    Passes(services).grant_client()
    return (
        f"The gate is open for {services.caller.client or 'every client'} in {root} for 24 hours."
    )


def status(services: Services) -> dict[str, bool]:
    """Whether the priority gate is open, and whether a session's start opened it."""
    passes = Passes(services)
    by_client = passes.by_client
    return {"passed": by_client or passes.by_connection, "sentinel_present": by_client}


def priority(services: Services) -> str:
    """Which tool to call first, and which tools wait for it."""
    gated = _offered("gated", services)
    return (
        "# Priority\n\nCall `task_pipeline` with your task before anything else. Until it has run "
        "in this project, or a session-start hook has, these tools answer `PRIORITY_REQUIRED`: "
        f"{', '.join(gated) or 'none'}."
    )


def _report(_: SectionRequest, services: Services) -> str:
    if services.caller.interface != "mcp":
        return "applies to MCP clients only"
    return "open" if status(services)["passed"] else "closed until task_pipeline has run"


@hookimpl
def guidance_gates() -> list[Gate]:
    return [Gate("priority", _check, tags=("gated",))]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(Finished, _after_call), Listener(ClientEvent, _on_event, order=0)]


@hookimpl
def guidance_tools() -> list[Tool]:
    return [Tool(session_start, internal=True), Tool(re_gate, internal=True)]


@hookimpl
def guidance_resources() -> list[Resource]:
    return [
        Resource("agent-guidance-mcp://system/priority", priority),
        Resource("agent-guidance-mcp://system/gate", status, mime_type="application/json"),
    ]


@hookimpl
def guidance_sections() -> list[Section]:
    return [Section("diagnose", "Gate", _report)]


@hookimpl
def guidance_commands() -> list[Command]:
    here = f"{__package__}.commands"
    return [
        Command(
            "session-start",
            f"{here}:session_start",
            "Open the gate and print a session's context.",
            light=True,
            group="For clients and scripts",
        ),
        Command(
            "re-gate",
            f"{here}:re_gate",
            "Open the priority gate again.",
            light=True,
            group="For clients and scripts",
        ),
    ]
