"""`agent-guidance postgres`."""

from __future__ import annotations

import click
from agent_guidance import App, GuidanceError, Project, at_terminal

from ._driver import require_driver


@click.group()
def postgres() -> None:
    """Let a clone use its team's records, or stop that."""
    require_driver()


@postgres.command()
@click.pass_obj
def join(app: App) -> None:
    """Share the records of the project that this repository names. Works only at a terminal."""
    from ._opening import identities

    # An agent in a folder that is not trusted could be talked into running this.
    if not at_terminal():
        raise GuidanceError(
            "NOT_A_TERMINAL",
            "Only the user can join a project, in a terminal of their own. Ask them to. "
            "For a script, list the folder under [postgres.projects].",
        )
    services = app.services()
    project, names = services.get(Project), identities(services)
    name = names.claimed(project, services)
    click.confirm(
        f"Let agents in {project.repository} read and change the records of {name}?", abort=True
    )
    names.set_joined(project, name, joined=True)
    click.echo(f"Joined {name}.")


@postgres.command()
@click.pass_obj
def leave(app: App) -> None:
    """Undo `join`. The records stay in the database."""
    from ._opening import identities

    services = app.services()
    project, names = services.get(Project), identities(services)
    name = names.claimed(project, services)
    names.set_joined(project, name, joined=False)
    click.echo(f"Left {name}.")
