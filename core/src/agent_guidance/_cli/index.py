"""`agent-guidance index`."""

from __future__ import annotations

import time

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

from ..remote import Remote


@click.command()
def index() -> None:
    """Wait for the model and every index of the project."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bars: dict[str, TaskID] = {}
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with Remote() as remote, progress:
        while True:
            answer = remote.call("advance_indexes", data=True)
            if answer.error:
                raise SystemExit(answer.show())
            running = {name: state for name, state in answer.data.items() if "error" not in state}
            for name, state in running.items():
                if name not in bars:
                    bars[name] = progress.add_task(name)
                progress.update(bars[name], completed=state["done"], total=state["total"])
            if all(state["done"] >= state["total"] for state in running.values()):
                break
            time.sleep(0.1)
    for name, state in answer.data.items():
        outcome = state.get("error") or state.get("unused") or "ready"
        click.echo(f"{name}: {outcome}", err="error" in state)
    raise SystemExit(1 if len(running) < len(answer.data) else 0)
