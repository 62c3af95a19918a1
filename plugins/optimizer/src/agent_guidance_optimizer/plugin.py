"""What this plugin contributes."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from agent_guidance import (
    ClientEvent,
    Command,
    Filter,
    Listener,
    Reaction,
    Reply,
    Service,
    Services,
    Tool,
    hookimpl,
)

from ._filter.current import CurrentOutput
from ._limits import SHORT_BYTES
from ._reruns import Reruns
from ._settings import Settings

_STAGES = (
    "ansi",
    "noise",
    "short_circuit",
    "line_filter",
    "structure",
    "head_and_tail",
    "line_cap",
    "empty_guard",
)


def compress_output(
    file: str,
    services: Services,
    command: str = "",
    exit_code: int | None = None,
    raw_size: int = 0,
    shown_size: int = 0,
    last: bool = True,
) -> Reply:
    """Filter the output that `run` or `compress` spooled to a file, which may be moved away.

    Args:
        raw_size: Bytes in the earlier parts of this output.
        shown_size: Bytes that were printed for them.
        last: No part follows, so the whole output is now counted.
    """
    from ._filter.shrink import shrink

    size = Path(file).stat().st_size
    text = shrink(Path(file), command, exit_code, services)
    if last:
        shown_size += size if text is None else len(text.encode())
        _count(command, exit_code, raw_size + size, shown_size, services)
    problems = [each for each in services.app.problems(services) if "optimizer" in each.lower()]
    return Reply("", {"text": text, "problems": problems}, kind="source")


def count_output(
    command: str,
    services: Services,
    exit_code: int | None = None,
    raw_size: int = 0,
    shown_size: int = 0,
) -> str:
    """Count a `run` whose last part needed no filter; with no sizes, one that is not filtered."""
    if raw_size:
        _count(command, exit_code, raw_size, shown_size, services)
    elif earlier := Reruns.of(services).repeated(command, None, services):
        _report(earlier.size, earlier.size, services, rerun=True)
    return ""


def _after_tool(event: ClientEvent, services: Services) -> Reaction | None:
    """Replace the output of a build that a client ran with its own shell tool."""
    if event.kind == "after_tool" and event.tool == "edit":
        Reruns.of(services).forget(services)
    if (event.kind, event.tool) != ("after_tool", "shell"):
        return None
    from ._rules import is_build, is_ours

    if is_ours(event.command):
        return None
    original, text = event.output.encode(errors="backslashreplace"), None
    settings, size = services.get(Settings), len(original)
    wanted = event.replaceable and settings.hook and size > SHORT_BYTES
    if wanted and is_build(event.command, event.output, settings.rules):
        from ._filter.shrink import shrink

        text = shrink(original, event.command, event.exit_code, services, failed=bool(event.failed))
    if text is not None:
        _count(event.command, event.exit_code, size, len(text.encode()), services)
        return Reaction(output=text)
    if Reruns.of(services).repeated(event.command, event.exit_code, services):
        _report(size, size, services, rerun=True)
    return None


def _count(command: str, exit_code: int | None, raw: int, shown: int, services: Services) -> None:
    reruns = Reruns.of(services)
    _report(raw, shown, services, rerun=bool(reruns.repeated(command, exit_code, services)))
    if shown < raw:
        reruns.remember(command, exit_code, raw, services)


def _report(raw: int, shown: int, services: Services, *, rerun: bool) -> None:
    """Tell listeners, such as the `usage` plugin, the sizes of one command's output."""
    services.count("raw_size", raw)
    services.count("filtered_size", shown)
    if rerun:
        services.count("rerun")


def _stage(number: int, name: str) -> Filter:
    def apply(reply: Reply, services: Services) -> str:
        if reply.kind == "text" and "\x1b" not in reply.text:
            return reply.text
        from ._filter.stages import apply_stage

        return apply_stage(name, reply, services)

    kinds: list[Literal["text", "output"]] = ["text", "output"] if name == "ansi" else ["output"]
    return Filter(f"optimizer.{name}", apply, order=100 * number, kinds=kinds)


@hookimpl
def guidance_filters() -> list[Filter]:
    return [_stage(number, name) for number, name in enumerate(_STAGES, 1)]


@hookimpl
def guidance_services() -> list[Service]:
    return [Service(CurrentOutput, lambda _: CurrentOutput())]


@hookimpl
def guidance_tools() -> list[Tool]:
    return [Tool(compress_output, internal=True), Tool(count_output, internal=True)]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(ClientEvent, _after_tool)]


@hookimpl
def guidance_commands() -> list[Command]:
    return [
        Command(
            "run",
            f"{__package__}._capture.run:main",
            "Run a command; shrink its output.",
            light=True,
        ),
        Command(
            "compress",
            f"{__package__}._capture.compress:main",
            "Shrink stdin to stdout.",
            light=True,
        ),
    ]
