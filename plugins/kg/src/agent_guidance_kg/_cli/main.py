"""`agent-guidance kg`. It uses argparse and loads no plugin, so an idle sync ends quickly."""

from __future__ import annotations

import argparse
import importlib
import sys

from agent_guidance import GuidanceError

_USAGE_ERRORS = ("NO_PROJECT", "INVALID_ARGUMENT", "UNKNOWN_TOOL")


def main(argv: list[str]) -> int:
    """Run a subcommand: 1 is a failure, and 2 wrong usage or no project."""
    split = argv.index("--") if argv[:1] == ["connector"] and "--" in argv else len(argv)
    try:
        asked = _parser()[0].parse_args(argv[:split])
    except SystemExit as stop:
        return int(stop.code or 0)
    asked.argv = argv[split + 1 :]
    module, _, function = asked.handler.partition(":")
    try:
        return int(getattr(importlib.import_module(f".{module}", __package__), function)(asked))
    except (GuidanceError, OSError) as error:
        failure = (
            error if isinstance(error, GuidanceError) else GuidanceError("IO_ERROR", str(error))
        )
        if isinstance(error, BrokenPipeError):
            raise
        if getattr(asked, "json", False):
            show({"ok": False, "error": failure.code, "message": failure.message})
        print(failure, file=sys.stderr)
        return exit_status(failure.code)


def complete(words: list[str]) -> list[str]:
    """Give the words that may follow these, for a shell's completion."""
    commands = _parser()[1]
    if not words:
        return list(commands)
    # argparse has no public list of a parser's arguments.
    actions = commands[words[0]]._actions if words[0] in commands else []
    return [word for each in actions for word in each.option_strings or each.choices or ()]


def exit_status(error: str | None) -> int:
    """Give the status for an error's code."""
    return 0 if error is None else 2 if error in _USAGE_ERRORS else 1


def show(data: object) -> None:
    """Print what `--json` asks for."""
    import json

    print(json.dumps(data, ensure_ascii=False, indent=2))


def _parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """Give the parser of `kg`, and that of each subcommand."""
    parser = argparse.ArgumentParser("agent-guidance kg", description="The knowledge graph.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: str, text: str, **switches: str) -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        made.set_defaults(handler=handler)
        if name != "schedule":
            made.add_argument("--project", help="a project's name, or its harness's path")
        if name not in ("schedule", "serve", "hook"):
            switches["json"] = "print data"
        for switch, about in switches.items():
            made.add_argument(f"--{switch.replace('_', '-')}", action="store_true", help=about)
        if name in ("status", "query", "serve"):
            made.add_argument("--sink", help="see only what this reader of policy.sinks may see")
        return made

    command(
        "sync",
        "sync:sync",
        "Read what is new in the project's sources.",
        build="then build the graph",
        due="only sources whose refresh has passed, and only as last synced by hand",
        all="every synced project",
        accept_removals="first apply the removals that were held back as a possible accident",
        force="read everything again",
        moved="take over the project's name from its old folder",
    ).add_argument("--source", action="append", default=[], metavar="ID", help="only this source")
    command(
        "build",
        "sync:build",
        "Build the graph from what has been synced.",
        verify="compare with a build from nothing",
        cold="with --verify, parse all code again",
        force="redo every item",
    )
    command("compact", "sync:compact", "Erase the text of replaced and deleted items for good.")
    command(
        "status", "query:status", "Show the state of the sources and the graph.", brief="one line"
    )
    query = command("query", "query:query", "Call a kg tool, and print its whole answer.")
    query.add_argument("tool", help="such as kg_search, or search")
    query.add_argument("text", nargs="?", help="its query, id, from or handle")
    query.add_argument("--arg", action="append", default=[], metavar="KEY=JSON")
    command("serve", "query:serve", "Serve MCP on stdio, for one project and sink.")
    command("hook", "query:hook", "Answer a Claude Code hook event on stdin.").add_argument(
        "name", help="session-start, pre-search or post-tool"
    )
    bind = command("bind", "sync:bind", "Tie a folder to a project.", list="list the ties")
    bind.add_argument("folder", nargs="?", default=".", metavar="DIR")
    bind.add_argument("--remove", metavar="DIR", help="untie a folder")
    command("schedule", "schedule:schedule", "Sync what is due, every hour.").add_argument(
        "action", choices=["print", "install", "uninstall"]
    )
    test = command(
        "connector",
        "connector:test",
        "Check a connector: connector test (-- COMMAND… | --builtin NAME | --source ID).",
        update_golden="rewrite the golden file",
    )
    test.add_argument("action", choices=["test"])
    test.add_argument("--builtin", metavar="NAME", help="a built-in or a plugin's connector")
    test.add_argument("--source", metavar="ID", help="a source of the project")
    test.add_argument("--id", default="test", help="the source id to run as")
    test.add_argument("--config", metavar="JSON", help="the source's config")
    test.add_argument("--label", metavar="LEVEL", help="the source's level")
    test.add_argument("--golden", metavar="FILE", help="a summary to compare with")
    return parser, commands.choices
