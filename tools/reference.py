"""Writes docs/reference/ from the code; with --check, fails if a page is stale.

It also writes the core's list of what each plugin contributes, from which the core says how to
install a plugin that is missing.
"""

import inspect
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import agent_guidance
import attrs
from agent_guidance import App, Command, Hook, Prompt, Resource, StoreBackend, Tool, remote, testing
from agent_guidance._plugins.hookspecs import Hooks
from agent_guidance._plugins.missing import KNOWN_FILE
from agent_guidance._plugins.registry import CORE_HOOKS
from agent_guidance._settings.declare import table_of
from agent_guidance._tools.signature import Parameter

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs/reference"
NOTICE = "<!-- Generated from the code by `nox -s docs`. -->"

# Each heading of the API page takes these public names, and all of these modules and folders.
AUDIENCES = {
    "Writing a tool": "Services Reply GuidanceError Caller Next Clamp describe at_terminal "
    "_wording",
    "Declaring settings": "_settings.declare",
    "Reading a project's files": "_project",
    "Keeping secrets out": "_secrets",
    "Keeping records and caches": "_stores Folders write_atomic flush_folder _address",
    "Writing a gate, a listener or a section": "Call Deny _call.events _plugins.contributions "
    "_shell",
    "Embedding the app, and looking into it": "_app _cli _plugins _settings _tools _call",
}


def cell(text: object) -> str:
    """Make text safe in a table."""
    return " ".join(str(text).split()).replace("|", "\\|")


def docstring(thing: object) -> str:
    """Turn a docstring's `Attributes:` and `Args:` into lists."""
    lines = []
    for line in (inspect.getdoc(thing) or "").splitlines():
        name, colon, rest = line.strip().partition(": ")
        if line in ("Attributes:", "Args:"):
            lines += ["Arguments:" if line == "Args:" else line, ""]
        elif colon and name.isidentifier() and line.startswith(f"    {name}"):
            lines.append(f"- `{name}`: {rest}")
        else:
            lines.append(line.replace("        ", "  "))
    return "\n".join(lines)


def type_text(annotation: object) -> str:
    """Write a type as in the source, without the modules that it comes from."""
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return re.sub(r"\b(?:agent_guidance|collections|pathlib|typing)[\w.]*\.", "", text)


def signature(name: str, thing: Any) -> str:
    """Write a function's or a class's signature with its types, wrapped as ruff would."""
    if getattr(thing, "_is_protocol", False):
        return f"class {name}(Protocol)"
    declared = inspect.signature(thing)
    parts: list[str] = []
    for each in declared.parameters.values():
        if each.name in ("self", "cls"):
            continue
        if each.kind is each.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        part = str(each.replace(annotation=each.empty, default=each.empty))
        if each.annotation is not each.empty:
            part += f": {type_text(each.annotation)}"
        if each.default is not each.empty:
            plain = type(each.default) in (str, int, float, bool, tuple, type(None))
            shown = oct(each.default) if each.name == "mode" and type(each.default) is int else None
            part += f" = {shown or repr(each.default)}" if plain else " = ..."
        parts.append(part)
    returns = ""
    if not isinstance(thing, type) and declared.return_annotation is not declared.empty:
        returns = f" -> {type_text(declared.return_annotation)}"
    line = f"{name}({', '.join(parts)}){returns}"
    if len(line) <= 100:
        return line
    return "\n".join([f"{name}(", *(f"    {part}," for part in parts), f"){returns}"])


def entry(name: str, thing: Any) -> Iterator[str]:
    """Describe a function, or a class with its public members."""
    yield f"\n```python\n{signature(name, thing)}\n```\n\n{docstring(thing)}"
    for member, value in vars(thing).items() if isinstance(thing, type) else ():
        if member.startswith("_") or not value.__doc__:
            continue
        if isinstance(value, property):
            kind = type_text(value.fget.__annotations__["return"])
            yield f"\n**`.{member}: {kind}`** {docstring(value)}"
        elif inspect.isfunction(function := getattr(value, "__func__", value)):
            call = " ".join(signature(member, function).split())
            call = call.replace("( ", "(").replace(", )", ")")
            yield f"\n**`.{call}`** {docstring(function)}"


def hooks(app: App) -> Iterator[str]:
    """Describe each hook and what it returns."""
    yield f"# Hooks\n\n{docstring(sys.modules[Hooks.__module__])}"
    for name, kind in CORE_HOOKS.items():
        yield f"\n## `{name}`\n\n{docstring(getattr(Hooks, name))}"
        yield from entry(kind.__name__, kind)
    yield "\n# Hooks that plugins declare"
    for hook in app.registry.all(Hook):
        owner = app.registry.owner(Hook, hook.name)
        yield f"\n## `{hook.name}`\n\nFrom the plugin `{owner}`. {hook.doc}".rstrip()
        yield from entry(hook.type.__name__, hook.type)


def api(_: App) -> Iterator[str]:
    """Describe the public names that the hooks' page does not, by who needs them."""
    groups: dict[str, dict[str, Any]] = {heading: {} for heading in AUDIENCES}
    for name, thing in exported(agent_guidance).items():
        groups[audience(name, thing)][name] = thing
    groups["Writing a command: `agent_guidance.remote`"] = exported(remote)
    groups["Testing a plugin: `agent_guidance.testing`"] = exported(testing)
    yield "# Python API\n\nImport these from `agent_guidance`, unless the heading names a module."
    yield "What hooks return is on the [hooks' page](hooks.md).\n\n| For | Names |\n|---|---|"
    for heading, members in groups.items():
        yield f"| {heading} | {', '.join(f'`{name}`' for name in members)} |"
    for heading, members in groups.items():
        yield f"\n## {heading}"
        for name, thing in members.items():
            yield f"\n### `{name}`"
            yield from entry(name, thing)


def exported(module: Any) -> dict[str, Any]:
    """Give the functions and classes that a module exports, but for those that hooks return."""
    things = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    return {
        name: thing
        for name, thing in things.items()
        if (inspect.isroutine(thing) or isinstance(thing, type))
        and thing not in CORE_HOOKS.values()
    }


def audience(name: str, thing: Any) -> str:
    """Pick a name's heading: the one that lists it, or else its module, or else its folder."""
    path = thing.__module__.split(".")[1:]
    for key in (name, ".".join(path), path[0]):
        for heading, keys in AUDIENCES.items():
            if key in keys.split():
                return heading
    raise SystemExit(f"Give {name} a heading in AUDIENCES, in {__file__}.")


def tools(app: App) -> Iterator[str]:
    """Describe each tool, resource, prompt and command."""
    yield "# Tools\n\nEach is also `agent-guidance call TOOL key=value…`. `*` means required."
    yield "Any tool takes the project's folder as `project_path` or `workingDirectory`."
    for name, tool in app.tools().items():
        marks = [f"plugin `{app.registry.owner(Tool, name)}`"]
        marks += sorted(tool.tags & {"gated", "lean"})
        if tool.lean_conditions and "lean" not in tool.tags:
            marks.append("lean where the project uses it")
        if tool.read_only or tool.destructive:
            marks.append("read-only" if tool.read_only else "destructive")
        yield f"\n## `{name}`\n\n({', '.join(marks)})\n"
        for operation, each in tool.operations.items():
            label, indent = (f"- `{tool.selector}={operation}`: ", "  ") if operation else ("", "")
            yield label + each.signature.description
            for parameter in each.signature.parameters.values():
                yield indent + argument(parameter)
    yield "\n# Resources\n"
    for resource in app.registry.all(Resource):
        yield f"- `{resource.uri}`: {docstring(resource.function).splitlines()[0]}"
    yield "\n# Prompts\n\n" + ", ".join(f"`{each.name}`" for each in app.registry.all(Prompt))
    yield "\n# Commands\n"
    for command in app.registry.all(Command):
        yield f"- `{command.name}`: {command.help}"


def argument(parameter: Parameter) -> str:
    """Describe one argument of a tool, as an item of a list."""
    schema = parameter.schema
    notes = [" or ".join(map(str, schema.get("enum", ()))) or schema["type"]]
    if parameter.clamp:
        notes.append(f"{parameter.clamp.low} to {parameter.clamp.high}")
    if "default" in schema:
        notes.append(f"default {json.dumps(schema['default'])}")
    name = f"{parameter.name}*" if parameter.required else parameter.name
    return f"- `{name}` ({', '.join(notes)}) {schema.get('description', '')}".rstrip()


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
            in_project = "yes" if app.config.open_to_projects(table, field) else ""
            yield f"| `{field.name}` | `{cell(default)}` | {in_project} | {cell(meaning)} |"


def known_plugins(app: App) -> str:
    """List the commands, tools and stores of each plugin in this repository, a plugin a line."""
    known: dict[str, dict[str, list[str]]] = {
        file.parent.name: {} for file in sorted(ROOT.glob("plugins/*/pyproject.toml"))
    }
    kinds: dict[str, type[Any]] = {"commands": Command, "tools": Tool, "stores": StoreBackend}
    for key, kind in kinds.items():
        names = app.tools() if kind is Tool else [each.name for each in app.registry.all(kind)]
        for name in sorted(names):
            if (owner := app.registry.owner(kind, name)) in known:
                known[owner].setdefault(key, []).append(name)
    lines = [f"  {json.dumps(plugin)}: {json.dumps(has)}" for plugin, has in known.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def main() -> int:
    """Write or check every file."""
    with tempfile.TemporaryDirectory() as home, App(env={"AGENT_GUIDANCE_HOME": home}) as app:
        if app.registry.problems:
            raise SystemExit("\n".join(app.registry.problems))
        files = {KNOWN_FILE: known_plugins(app)}
        for page in (hooks, api, tools, settings):
            files[FOLDER / f"{page.__name__}.md"] = "\n".join([NOTICE, "", *page(app), ""])
    stale = []
    for path, text in files.items():
        if "--check" not in sys.argv:
            agent_guidance.write_atomic(path, text)
        elif not path.exists() or path.read_text("utf-8") != text:
            stale.append(path.name)
    if stale:
        print(f"Stale: {', '.join(stale)}. Run `nox -s docs`.")
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
