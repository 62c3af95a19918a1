"""`agent-guidance tasks`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click
from agent_guidance import remote

_MARKS = {
    "pending": ("○", None),
    "in-progress": ("◐", "yellow"),
    "blocked": ("✗", "red"),
    "deferred": ("…", "blue"),
    "done": ("✓", "green"),
    "cancelled": ("–", None),
}


@click.command()
@click.argument("project", required=False)
@click.option("--open", "only_open", is_flag=True, help="Leave out what is done or cancelled.")
def tasks(project: str | None, only_open: bool) -> None:
    """Show the tree of tasks, of all projects or of the one with this name or id."""
    answer = remote.call("task_tree", {"project_id": project, "only_open": only_open}, data=True)
    if answer.error:
        raise SystemExit(answer.show())
    for each in answer.data["projects"]:
        click.echo(f"{click.style(each['name'], bold=True)}  {each['totals']}  {_dim(each['id'])}")
        click.echo("".join(_branches(each["tasks"], "")), nl=False)
    for note in answer.data["notes"]:
        click.echo(note, err=note.startswith("!"))


def _branches(nodes: list[dict[str, Any]], indent: str) -> Iterator[str]:
    for node in nodes:
        last = node is nodes[-1]
        mark, colour = _MARKS[node["status"]]
        status = [] if node["status"] in ("pending", "done") else [node["status"]]
        about = "; ".join([*status, *node["notes"]])
        yield (
            f"{indent}{'└─' if last else '├─'} {click.style(mark, fg=colour)} {node['name']}"
            f"{f' ({about})' if about else ''}  {_dim(node['id'])}\n"
        )
        yield from _branches(node["tasks"], indent + ("   " if last else "│  "))


def _dim(text: str) -> str:
    return click.style(text, dim=True)
