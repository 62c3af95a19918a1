"""`agent-guidance approve`."""

from __future__ import annotations

import click
from agent_guidance import App, GuidanceError, Project, at_terminal

from ._stages import PLANNING
from ._state import load
from ._tools import approve as record_approval


@click.command()
@click.pass_obj
def approve(app: App) -> None:
    """Approve the plan that the agent has shown you. Works only at a terminal."""
    if not at_terminal():
        raise GuidanceError(
            "NOT_A_TERMINAL", "Only the user can approve, in a terminal of their own. Ask them to."
        )
    services = app.services()
    workflow = load(services)
    if workflow.stage not in PLANNING:
        raise GuidanceError(
            "INVALID_STAGE", f"{workflow.standing} Ask the agent to enter Plan and show its plan."
        )
    click.confirm(
        f"Approve the plan and let the agent edit {services.get(Project).root}?", abort=True
    )
    if not record_approval(services, workflow.plan, "terminal").approved:
        raise GuidanceError("PLAN_NOT_APPROVED", "The plan changed meanwhile. Read the new one.")
    click.echo("Approved. Tell the agent to go on.")
