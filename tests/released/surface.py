"""Prints what an install offers, a name on each line: run it with that install's Python.

Its argument is the release's API reference, whose headings say which Python names are public.
"""

import importlib
import inspect
import re
import sys
from pathlib import Path

import click
from agent_guidance import App, Command


def parameters(name, function):
    try:
        listed = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return
    for place, parameter in enumerate(listed):
        yield f"{name}({parameter.name}=)"
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}(#{place} is {parameter.name})"


def python_names(reference):
    for module, name, member in re.findall(
        r"(?m)^# `([\w.]+)`|^## `(\w+)|^\*\*`\.(\w+)", Path(reference).read_text("utf-8")
    ):
        if module:
            home = importlib.import_module(module)
        elif name:
            owner, label = getattr(home, name, None), f"{home.__name__}.{name}"
            if owner is not None:
                yield from (label, *parameters(label, owner))
        elif hasattr(owner, member):
            yield from (
                f"{label}.{member}",
                *parameters(f"{label}.{member}", getattr(owner, member)),
            )


def command_names(name, command):
    yield name
    for parameter in getattr(command, "params", ()):
        if isinstance(parameter, click.Option):
            yield from (f"{name} {option}" for option in parameter.opts)
    if isinstance(command, click.Group):
        context = click.Context(command, obj=app)
        for inner in command.list_commands(context):
            yield from command_names(f"{name} {inner}", command.get_command(context, inner))


with App() as app:
    print(*python_names(sys.argv[1]), sep="\n")
    for command in app.registry.all(Command):
        module, _, name = command.target.partition(":")
        target = getattr(importlib.import_module(module), name)
        print(*command_names(f"agent-guidance {command.name}", target), sep="\n")
