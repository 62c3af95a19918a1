"""`agent-guidance call` and `more`."""

from __future__ import annotations

import sys

from ..remote import GuidanceError, Remote

_HELP = """Usage: agent-guidance call TOOL [key=value]... [--json]

  Call a tool. Give a list as a,b or as JSON, and an object as JSON.
  --json prints the data itself, uncapped. `call TOOL --help` lists its arguments.
"""


def main(argv: list[str]) -> int:
    """Call a tool."""
    words = [word for word in argv if word not in ("--json", "--help", "--")]
    if "--help" in argv or not words:
        _help(words[0] if words else None)
        return 0 if "--help" in argv else 2
    arguments = {}
    for word in words[1:]:
        key, equals, value = word.partition("=")
        if not equals or key in arguments:
            fault = "is given twice" if equals else "is not of the form key=value"
            raise GuidanceError("INVALID_ARGUMENT", f"'{key}' {fault}.")
        arguments[key] = value
    as_json = "--json" in argv
    with Remote() as remote:
        return remote.call(words[0], arguments, data=as_json, internal=False).show(as_json=as_json)


def more(argv: list[str]) -> int:
    """Print what a reply left out."""
    if len(argv) != 1 or argv == ["--help"]:
        print(
            "Usage: agent-guidance more HANDLE", file=sys.stdout if "--help" in argv else sys.stderr
        )
        return 0 if "--help" in argv else 2
    return main(["more", f"handle={argv[0]}"])


def complete(words: list[str]) -> list[str]:
    """Offer the tools, and then the arguments of the chosen one, for shell completion."""
    from .._app.app import App

    with App() as app:
        tools = app.tools()
    name = next((word for word in words if word in tools), None)
    if name is None:
        return list(tools)
    properties = tools[name].schema["properties"]
    # bash splits `key=value` into three words.
    if (last := words[-2] if words[-1] == "=" else words[-1]) in properties:
        return list(map(str, properties[last].get("enum", ())))
    given = {word.partition("=")[0] for word in words}
    offered = ["--json"]
    for key, about in properties.items():
        if key not in given:
            offered += [f"{key}={choice}" for choice in about.get("enum", [""])]
    return offered


def _help(name: str | None) -> None:
    from .._app.app import App

    with App() as app:
        tools = app.tools()
    if name not in tools:
        print(_HELP, "Tools:", sep="\n")
        for tool in tools.values():
            print(f"  {tool.name:<22} {tool.description.partition(chr(10))[0][:100]}")
        return
    schema = tools[name].schema
    print(tools[name].description, end="\n\n")
    for key, about in schema["properties"].items():
        kind = "|".join(map(str, about["enum"])) if "enum" in about else about["type"]
        need = " (required)" if key in schema.get("required", ()) else ""
        default = f" (default {about['default']})" if "default" in about else ""
        print(f"  {key}=<{kind}>{need}{default}  {about.get('description', '')}".rstrip())
