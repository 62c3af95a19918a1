"""Writes docs/reference/ from the code; with --check, fails if a page is stale."""

import inspect
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import agent_guidance
import attrs
from agent_guidance import App, Command, Prompt, Resource, Tool, remote, testing
from agent_guidance._plugins.hookspecs import Hooks
from agent_guidance._plugins.registry import CORE_HOOKS as HOOKS
from agent_guidance._settings.declare import table_of

FOLDER = Path(__file__).parents[1] / "docs/reference"
NOTICE = "<!-- Generated from the code by `nox -s docs`. -->"


def cell(text: object) -> str:
    """Make text safe in a table."""
    return " ".join(str(text).split()).replace("|", "\\|")


def docstring(thing: object) -> str:
    """Turn a docstring's `Attributes:` and `Args:` into lists."""
    lines = []
    for line in (inspect.getdoc(thing) or "").splitlines():
        name, colon, rest = line.strip().partition(": ")
        if line in ("Attributes:", "Args:"):
            continue
        is_item = colon and name.isidentifier() and line.startswith(f"    {name}")
        lines.append(f"- `{name}`: {rest}" if is_item else line.replace("        ", "  "))
    return "\n".join(lines)


def signature(thing: Any) -> str:
    """Give the parameters' names and plain defaults."""
    parts: list[str] = []
    for each in inspect.signature(thing).parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")  # type: ignore[call-overload]
        plain = isinstance(each.default, str | int | float | tuple | None)
        default = "" if each.default is each.empty else f"={each.default!r}" if plain else "=…"
        parts += [f"{stars}{each.name}{default}"] * (each.name not in ("self", "cls"))
    return ", ".join(parts)


def hooks(_: App) -> Iterator[str]:
    """Describe each hook and what it returns."""
    yield f"# Hooks\n\n{docstring(sys.modules[Hooks.__module__])}"
    for name, kind in HOOKS.items():
        yield f"\n## `{name}`\n\n{docstring(getattr(Hooks, name))}"
        yield f"\n`{kind.__name__}({signature(kind)})`\n\n{docstring(kind)}"


def api(_: App) -> Iterator[str]:
    """Describe the public names that the hooks' page does not."""
    yield "# Python API"
    for module in (agent_guidance, remote, testing):
        yield f"\n# `{module.__name__}`"
        yield from names(module)


def names(module: Any) -> Iterator[str]:
    """Describe what a module exports."""
    for name in sorted(module.__all__, key=str.lower):
        thing = getattr(module, name)
        if thing in HOOKS.values() or not (inspect.isfunction(thing) or isinstance(thing, type)):
            continue
        yield f"\n## `{name}({signature(thing)})`\n\n{docstring(thing)}"
        members = vars(thing).items() if isinstance(thing, type) else ()
        for member, value in members:
            if not member.startswith("_") and (
                isinstance(value, property) or inspect.isfunction(value)
            ):
                call = "" if isinstance(value, property) else f"({signature(value)})"
                yield f"\n**`.{member}{call}`** {docstring(value)}"


def tools(app: App) -> Iterator[str]:
    """Describe each tool, resource and prompt."""
    yield "# Tools\n\nEach is also `agent-guidance call TOOL key=value…`. `*` means required."
    yield "Any tool takes the project's folder as `project_path` or `workingDirectory`."
    for name, tool in app.tools().items():
        marks = [
            f"plugin `{app.registry.owner(Tool, name)}`",
            *sorted(tool.tags & {"gated", "lean"}),
        ]
        marks += ["read-only"] * tool.read_only + ["destructive"] * tool.destructive
        yield f"\n## `{name}`\n\n({', '.join(marks)})\n"
        for operation, each in tool.operations.items():
            yield (
                f"- `{tool.selector}={operation}`: " * bool(operation) + each.signature.description
            )
            for parameter in each.signature.parameters.values():
                schema = parameter.schema
                notes = [" or ".join(map(str, schema.get("enum", ()))) or schema["type"]]
                notes += (
                    [f"{parameter.clamp.low} to {parameter.clamp.high}"] if parameter.clamp else []
                )
                notes += [f"default {json.dumps(schema['default'])}"] if "default" in schema else []
                item = f"- `{parameter.name}{'*' * parameter.required}` ({', '.join(notes)})"
                yield f"{'  ' * bool(operation)}{item} {schema.get('description', '')}".rstrip()
    yield "\n# Resources\n"
    for resource in app.registry.all(Resource):
        yield f"- `{resource.uri}`: {docstring(resource.function).splitlines()[0]}"
    yield "\n# Prompts\n\n" + ", ".join(f"`{each.name}`" for each in app.registry.all(Prompt))
    yield "\n# Commands\n"
    for command in app.registry.all(Command):
        yield f"- `{command.name}`: {command.help}"


def settings(app: App) -> Iterator[str]:
    """Describe each table."""
    yield """# Settings

Later wins: defaults, your `config.toml` (`agent-guidance doctor` prints its path), the project's
`.agent-guidance/config.toml`, `AGENT_GUIDANCE_<TABLE>_<KEY>`, flags. A project's file may set only
the keys marked below. In a variable, write a list as `a,b`."""
    for cls in sorted(app.registry.settings, key=lambda cls: table_of(cls) or ""):
        table = table_of(cls) or ""
        yield f"\n## `[{table}]`\n\n| Key | Default | Project | Meaning |\n|---|---|---|---|"
        for field in attrs.fields(attrs.resolve_types(cls)):
            meaning = field.metadata.get("doc", "")
            if get_origin(field.type) is Literal:
                meaning += f" One of {', '.join(get_args(field.type))}."
            if variable := field.metadata.get("env"):
                meaning += f" Also `{variable}`."
            default = json.dumps(getattr(cls(), field.name))
            in_project = "yes" * app.config.open_to_projects(table, field)
            yield f"| `{field.name}` | `{cell(default)}` | {in_project} | {cell(meaning)} |"


def main() -> int:
    """Write or check every page."""
    stale = []
    with tempfile.TemporaryDirectory() as home, App(env={"AGENT_GUIDANCE_HOME": home}) as app:
        for page in (hooks, api, tools, settings):
            path, text = FOLDER / f"{page.__name__}.md", "\n".join([NOTICE, "", *page(app), ""])
            if "--check" not in sys.argv:
                agent_guidance.write_atomic(path, text)
            elif not path.exists() or path.read_text("utf-8") != text:
                stale.append(path.name)
    if stale:
        print(f"Stale in docs/reference: {', '.join(stale)}. Run `nox -s docs`.")
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
