"""`agent-guidance harness`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import click
from agent_guidance import App, GuidanceError, counted, real_path

from .._config.harness import KNOWLEDGE, MANIFEST, Harness, slug
from .._config.host import Host
from .main import show
from .validate import Validation

_MANIFEST = """\
version: 1
name: "{name}"
# Paths of repos start here, and this path at the folder of this file.
workspace: .
repos:{repos}
"""
_KNOWLEDGE = """\
version: 1
project: "{name}"
policy:
  levels: [public, internal, customer, secret]
  sinks:
    - {{id: claude-code@anthropic, kind: agent-session, clearance: {{level: internal}}}}
sources:
  - id: harness
    connector: harness
{harness}    refresh: 1h
    label: {{level: internal, integrity: U}}
{sources}# Codes that link documents, plans and contracts:
# identifiers:
#   - {{kind: Requirement, pattern: '\\bREQ-\\d+\\b'}}
"""
_GIT_SOURCE = """\
  - id: "{id}"
    connector: git
    repo: {repo}
{extra}    refresh: 1h
    label: {{level: internal, integrity: U}}
"""
_OWN_FILES = json.dumps([MANIFEST, KNOWLEDGE, "contracts.yaml", "plans/*", "bindings/*"])


@click.group()
def harness() -> None:
    """Start or check the files that describe a project's graph."""


@harness.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print data.")
@click.option("-v", "--verbose", is_flag=True, help="Also list the files that have no issues.")
@click.pass_obj
def validate(app: App, paths: tuple[Path, ...], as_json: bool, verbose: bool) -> None:
    """Check the harness above each path, or just the files that are named."""
    host, files = Host(app.caller.env, app), dict[str, dict[str, Any]]()
    for path in map(real_path, paths or [_start(app)]):
        root = next((each for each in (path, *path.parents) if (each / MANIFEST).exists()), None)
        if root is None:
            raise click.UsageError(f"There is no {MANIFEST} at or above {path}.")
        checked = {each["path"]: each for each in Validation(host, root).files}
        alone = str(path) in checked and path.name != MANIFEST
        files |= {str(path): checked[str(path)]} if alone else checked
    ok = all(file["ok"] for file in files.values())
    if as_json:
        show({"ok": ok, "files": list(files.values())})
    else:
        _print(list(files.values()), verbose)
    raise SystemExit(0 if ok else 1)


@harness.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--name", help="The project's name; by default the folder's.")
@click.pass_obj
def init(app: App, folder: Path | None, name: str | None) -> None:
    """Write harness.yaml and knowledge.yaml, for this repository or those inside this folder."""
    root = real_path(folder or _start(app))
    if (root / KNOWLEDGE).exists():
        raise GuidanceError("EXISTS", f"{root / KNOWLEDGE} exists already. Edit it.")
    root.mkdir(parents=True, exist_ok=True)
    name = slug(name or root.name)
    if (root / MANIFEST).exists():
        repos = [repo["name"] for repo in Harness.read_manifest(root)["repos"]]
    else:
        found = {root.name: "."} if (root / ".git").exists() else {}
        found |= {git.parent.name: git.parent.name for git in sorted(root.glob("*/.git"))}
        listed = "".join(f"\n  - {json.dumps({'name': n, 'path': p})}" for n, p in found.items())
        _write(root / MANIFEST, _MANIFEST.format(name=name, repos=listed or " []"))
        repos = list(found)
    _write(root / KNOWLEDGE, _knowledge(name, root.name, repos))
    click.echo("Next: agent-guidance kg sync --build")


def _knowledge(name: str, own: str, repos: list[str]) -> str:
    """In a repository that is its own harness, each file is read by just one of the sources."""
    sources, taken = [], {"harness"}
    for repo in repos:
        id_ = slug(repo)
        while id_ in taken:
            id_ += "-repo"
        taken.add(id_)
        extra = f"    exclude: {_OWN_FILES}\n" if repo == own else ""
        sources.append(_GIT_SOURCE.format(id=id_, repo=json.dumps(repo), extra=extra))
    only = f"    include: {_OWN_FILES}\n    assets: false\n" if own in repos else ""
    return _KNOWLEDGE.format(name=name, harness=only, sources="".join(sources))


def _start(app: App) -> Path:
    return Path(app.caller.env.get("AGENT_PROJECT_ROOT") or app.caller.cwd)


def _write(path: Path, text: str) -> None:
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    click.echo(f"Wrote {path}")


def _print(files: list[dict[str, Any]], verbose: bool) -> None:
    severities = []
    for file in files:
        if verbose and not file["issues"]:
            click.echo(f"{file['path']}: ok")
        for issue in file["issues"]:
            severities.append(issue["severity"])
            parts = (
                f"{file['path']}:{issue['line']}",
                issue["severity"],
                issue["path"],
                issue["message"],
            )
            click.echo(": ".join(filter(None, parts)))
    counts = (counted(severities.count(each), each) for each in ("error", "warning"))
    click.echo(", ".join([counted(len(files), "file"), *counts]))
