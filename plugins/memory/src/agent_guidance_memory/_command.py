"""`agent-guidance memories`."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

import click
from agent_guidance import GuidanceError, printable, remote

_json = click.option("--json", "as_json", is_flag=True, help="Print the data as JSON.")


@click.group()
def memories() -> None:
    """Read and correct what your agents have saved."""


@memories.command("list")
@click.argument("query", nargs=-1)
@click.option("--category", default="", help="Only those of this category.")
@click.option("--stale", is_flag=True, help="Only those whose code has changed.")
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True)
@_json
def list_(query: tuple[str, ...], category: str, stale: bool, limit: int, as_json: bool) -> None:
    """List memories: the newest first, or the best for QUERY."""
    arguments = {"query": " ".join(query), "category": category, "stale": stale, "limit": limit}
    _show(_call("browse_memories", as_json, **arguments), as_json)


@memories.command()
@click.argument("id_", metavar="ID")
@_json
def show(id_: str, as_json: bool) -> None:
    """Show a memory whole."""
    _show(_call("get_memory", as_json, id=id_), as_json)


@memories.command()
@click.argument("id_", metavar="ID")
@click.option("--title", help="The new title.")
@click.option("--content", help="The new text; - reads it from standard input.")
@click.option("--category", help="The new category; an empty one clears it.")
@_json
def edit(id_: str, as_json: bool, **given: str | None) -> None:
    """Change a memory. With no option, its text opens in your editor.

    Saving the text, even unchanged, clears a stale mark.
    """
    if given["content"] == "-":
        given["content"] = sys.stdin.read()
    if all(value is None for value in given.values()):
        given["content"] = _edited(_call("get_memory", as_json, id=id_).data)
        if given["content"] is None:
            raise click.ClickException("The text was not saved, so nothing changed.")
    _show(_call("update_memory", as_json, id=id_, **given), as_json)


@memories.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first at a terminal.")
@_json
def delete(ids: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Delete memories. If an id is unknown, none is deleted."""
    found = {(data := _call("get_memory", as_json, id=id_).data)["id"]: data for id_ in ids}
    if not yes and _at_terminal():
        titles = ", ".join(repr(each["title"]) for each in found.values())
        click.confirm(f"Delete {titles}?", abort=True, err=True)
    for id_ in found:
        answer = _call("delete_memory", as_json, id=id_, confirm=True)
        if not as_json:
            _show(answer)
    if as_json:
        click.echo(json.dumps({"deleted": list(found)}))


@memories.command()
@_json
def review(as_json: bool) -> None:
    """Walk through the stale and the repeated memories. In a pipe, list them."""
    answer = _call("review_memories", as_json)
    stale, repeated = answer.data["stale"], answer.data["repeated"]
    if as_json or not _at_terminal() or not (stale or repeated):
        _show(answer, as_json)
        return
    deleted = set()
    for number, memory in enumerate(stale, 1):
        click.secho(f"\nStale, {number} of {len(stale)}", bold=True)
        if _review_stale(memory):
            deleted.add(memory["id"])
    for number, group in enumerate(repeated, 1):
        if len(left := [each for each in group if each["id"] not in deleted]) > 1:
            click.secho(f"\nRepeated, {number} of {len(repeated)}; the newest first", bold=True)
            _review_repeated(left)
    for note in answer.data["notes"]:
        _print(note)


def _review_stale(memory: dict[str, Any]) -> bool:
    """Ask what to do with a memory and do it. Say whether it was deleted."""
    _describe(memory)
    while True:
        choice = _ask("[k]eep as still true, [e]dit, [d]elete, [s]kip, [q]uit", *"kedsq")
        try:
            if choice == "k":
                _show(_call("confirm_memory", id=memory["id"]))
            elif choice == "d":
                _show(_call("delete_memory", id=memory["id"], confirm=True))
            elif choice == "e":
                if (content := _edited(memory)) is None:
                    continue
                memory = memory | {"content": content}  # If it is refused, the typing is not lost.
                _show(_call("update_memory", id=memory["id"], content=content))
            return choice == "d"
        except GuidanceError as error:
            click.echo(error, err=True)


def _review_repeated(group: list[dict[str, Any]]) -> None:
    numbered = {str(number): memory for number, memory in enumerate(group, 1)}
    for number, memory in numbered.items():
        _describe(memory, f"{number}. ")
    choice = _ask(f"Keep only number 1-{len(group)}, [s]kip, [q]uit", *numbered, "s", "q")
    for number, memory in numbered.items() if choice in numbered else ():
        if number != choice:
            _show(_call("delete_memory", id=memory["id"], confirm=True))


def _ask(question: str, *choices: str) -> str:
    kind = click.Choice(choices, case_sensitive=False)
    choice: str = click.prompt(question, type=kind, default="s", show_choices=False)
    if choice == "q":
        raise SystemExit(0)
    return choice


def _describe(memory: dict[str, Any], label: str = "") -> None:
    _print(f"{label}{memory['title']} ({memory['id']}, {memory['updatedAt'][:10]})")
    _print("\n".join(f"  {line}" for line in memory["content"].splitlines()))
    for reason in memory["stale"]:
        _print(f"  stale: {reason}")


def _edited(memory: dict[str, Any]) -> str | None:
    """Give the text as the person saved it in their editor; None if they did not save."""
    if not _at_terminal() and not os.environ.keys() & {"VISUAL", "EDITOR"}:
        raise click.UsageError("Give --title, --content or --category.")
    text: str | None = click.edit(str(memory["content"]), extension=".md")
    return text


def _at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _call(tool: str, as_json: bool = False, /, **arguments: object) -> remote.Answer:
    answer = remote.call(tool, arguments, data=True)
    if answer.error and as_json:
        raise SystemExit(answer.show(as_json=True))
    if answer.error:
        raise GuidanceError(answer.error, answer.data["message"])
    return answer


def _show(answer: remote.Answer, as_json: bool = False) -> None:
    if as_json:
        answer.show(as_json=True)
        return
    for note in answer.notes:
        click.echo(f"note: {note}", err=True)
    _print(answer.text)


def _print(text: str) -> None:
    """A memory may come from a cloned repository, so its text must not steer the terminal."""
    click.echo(printable(text) if sys.stdout.isatty() else text)
