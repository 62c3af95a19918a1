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
    Section,
    Service,
    Services,
    Tool,
    hookimpl,
)

from . import _savings
from ._filter.current import CurrentOutput
from ._limits import SHORT_BYTES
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
    services: Services,
    file: str = "",
    command: str = "",
    exit_code: int | None = None,
    raw_size: int = 0,
    shown_size: int = 0,
    last: bool = True,
) -> Reply:
    """Filter the output that `run` or `compress` spooled to a file, which may be moved away.

    Args:
        file: Empty if the last part was too short to filter; then the earlier ones are counted.
            With no earlier part either, the command is about to run unfiltered.
        raw_size: Bytes in the earlier parts of this output.
        shown_size: Bytes that were printed for them.
        last: No part follows, so the whole output is now counted.
    """
    from ._filter.shrink import shrink

    text = None
    if file:
        size = Path(file).stat().st_size
        text = shrink(Path(file), command, exit_code, services)
        raw_size += size
        shown_size += size if text is None else len(text.encode())
    if not raw_size:
        _savings.count_unfiltered(command, None, None, services)
    elif last:
        _savings.count(command, exit_code, raw_size, shown_size, services)
    problems = [each for each in services.app.problems(services) if "optimizer" in each.lower()]
    return Reply("", {"text": text, "problems": problems}, kind="source")


def _after_tool(event: ClientEvent, services: Services) -> Reaction | None:
    """Replace the output of a build that a client ran with its own shell tool."""
    if event.kind == "after_tool" and event.tool == "edit":
        _savings.note_edit(services)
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
    if text is None:
        _savings.count_unfiltered(event.command, event.exit_code, size, services)
        return None
    _savings.count(event.command, event.exit_code, size, len(text.encode()), services)
    return Reaction(output=text)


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
    return [Tool(compress_output, internal=True)]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(ClientEvent, _after_tool)]


@hookimpl
def guidance_commands() -> list[Command]:
    run, compress = (f"{__package__}._capture.{name}:main" for name in ("run", "compress"))
    about_run = "Run a command, and shrink its output."
    about_compress = "Shrink a command's output, from stdin to stdout."
    return [
        Command("run", run, about_run, light=True, group="Everyday work"),
        Command("compress", compress, about_compress, light=True, group="For clients and scripts"),
    ]


@hookimpl
def guidance_sections() -> list[Section]:
    rule = (
        "Run builds, tests and installs as `agent-guidance run -- COMMAND`: the same exit status, "
        "with much less output."
    )
    return [Section("client-rules", "run", lambda *_: rule, order=40)]
