"""`agent-guidance plugins`."""

from __future__ import annotations

import keyword
import re
from pathlib import Path

import click

from .._app.app import App
from .._errors import GuidanceError
from .._plugins.missing import how_to_install
from .._project.disk import write_atomic
from .._settings.tables import PluginSettings

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the template; an editable install finds it in the checkout.
_TEMPLATES = _PACKAGE / "_template", _PACKAGE.parents[2] / "plugin_template"
_TEMPLATE_NAME = "example"


def _plugin_names(context: click.Context, _: object, start: str) -> list[str]:
    return [each.name for each in context.obj.registry.plugins[1:] if each.name.startswith(start)]


@click.group()
def plugins() -> None:
    """List, enable, disable or start a plugin."""


@plugins.command("list")
@click.pass_obj
def list_(app: App) -> None:
    """Show the installed plugins and their state."""
    for plugin in app.registry.plugins[1:]:
        origin = f"{plugin.distribution} {plugin.version}"
        click.echo(f"{plugin.name:<12} {plugin.state:<9} {origin}  {plugin.cause}".rstrip())
    for problem in app.problems(app.services()):
        click.echo(f"note: {problem}", err=True)


@plugins.command()
@click.argument("name", shell_complete=_plugin_names)
@click.pass_obj
def enable(app: App, name: str) -> None:
    """Load a plugin from the next client start on."""
    _switch(app, name, on=True)


@plugins.command()
@click.argument("name", shell_complete=_plugin_names)
@click.pass_obj
def disable(app: App, name: str) -> None:
    """Leave a plugin out from the next client start on."""
    _switch(app, name, on=False)


@plugins.command()
@click.argument("name")
@click.argument("folder", required=False, type=click.Path(path_type=Path))
def new(name: str, folder: Path | None) -> None:
    """Start a plugin from the template, in FOLDER or ./agent-guidance-NAME."""
    name = name.lower().removeprefix("agent-guidance-")
    word = name.replace("-", "_")
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", word) or keyword.iskeyword(word):
        raise GuidanceError(
            "INVALID_ARGUMENT", "A name has letters, digits and hyphens, a letter first."
        )
    distribution = f"agent-guidance-{word.replace('_', '-')}"
    folder = folder or Path(distribution)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GuidanceError("INVALID_ARGUMENT", f"{folder} exists and is not empty. Name another.")
    names = {f"agent-guidance-{_TEMPLATE_NAME}": distribution, _TEMPLATE_NAME: word}
    names[_TEMPLATE_NAME.upper()] = word.upper()

    def rename(text: str) -> str:
        return re.sub("|".join(names), lambda found: names[found[0]], text)

    template = next(filter(Path.is_dir, _TEMPLATES))
    for source in template.rglob("*"):
        inner = source.relative_to(template)
        if source.is_file() and not any(
            part.startswith((".", "__pycache__")) for part in inner.parts
        ):
            write_atomic(folder / rename(str(inner)), rename(source.read_text("utf-8")))
    click.echo(f"Made {folder}. In it, run: pip install -e . pytest && pytest")


def _switch(app: App, name: str, *, on: bool) -> None:
    installed = [plugin.name for plugin in app.registry.plugins[1:]]
    chosen = app.config.load(PluginSettings, {})
    if name not in installed and name not in chosen.disable:
        hint = (on and how_to_install(name)) or f"Installed: {', '.join(installed)}."
        raise GuidanceError("NOT_FOUND", f"No installed plugin is called '{name}'. {hint}")
    others = [other for other in chosen.disable if other != name]
    keys = {"disable": others if on else [*others, name]}
    if on and chosen.only and name not in chosen.only:
        keys["only"] = [*chosen.only, name]
    app.config.set("plugins", keys)
    click.echo(f"{name} is {'enabled' if on else 'disabled'}, from the next client start on.")
