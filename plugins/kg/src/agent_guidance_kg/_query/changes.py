"""Finds the requirements and contracts that some changed files touch."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from agent_guidance import Project

from .._config.home import in_worktree
from .._graph.model import STRUCTURAL_KINDS, number
from .answer import Answer, title

_POINTING_IN = ("defined_in", "mentions", "implements", "verifies")
_POINTING_OUT = ("implements", "verifies", "defines")
_WORDING = {
    "defined_in": "is defined in",
    "defines": "is defined in",
    "implements": "is implemented in",
    "verifies": "is verified by",
    "mentions": "mentions",
}


def obligations(answer: Answer, project: Project, paths: Iterable[str]) -> list[str]:
    """Give a line for each seam or identifier, such as `UC-01`, that is tied to a changed file.

    A tie is a direct edge, or runs through the section that defines the identifier.
    """
    view = answer.view
    changed, folders = _nodes_of(answer, project, paths)
    for rel, outward in (("defines", True), ("part_of", False)):
        frontier = set(changed)
        while frontier:
            edges = view.edges(frontier, out=outward, into=not outward, rels=[rel])
            pairs = [ends[::2] if outward else ends[::-2] for ends in edges]
            nodes = answer.load(inner for _, inner in pairs)
            parts = {
                inner: changed[outer]
                for outer, inner in pairs
                if inner not in changed and nodes[inner].kind in ("Symbol", "Section")
            }
            changed, frontier = changed | parts, set(parts)

    outgoing = view.edges(changed, into=False, rels=_POINTING_OUT)
    incoming = view.edges(changed, out=False, rels=_POINTING_IN)
    ties = [(dst, rel, changed[src]) for src, rel, dst in outgoing]
    ties += [(src, rel, changed[dst]) for src, rel, dst in incoming]
    ties += [
        (src, rel, folders[dst])
        for src, rel, dst in view.edges(folders, out=False, rels=["defined_in"])
    ]
    mentioning = {src: changed[dst] for src, rel, dst in incoming if rel == "mentions"}
    ties += [
        (dst, "mentions", mentioning[src])
        for src, _, dst in view.edges(mentioning, into=False, rels=["defines"])
    ]
    nodes = answer.load(n for n, _, _ in ties)
    lines: dict[int, str] = {}
    for n, rel, path in sorted(ties, key=lambda t: (t[1] == "mentions", nodes[t[0]].id, t[1:])):
        if n not in lines and (nodes[n].kind == "Seam" or nodes[n].kind not in STRUCTURAL_KINDS):
            lines[n] = f"- {title(answer.node(n))} {_WORDING[rel]} {path}"
    return list(lines.values())


def _nodes_of(
    answer: Answer, project: Project, paths: Iterable[str]
) -> tuple[dict[int, str], dict[int, str]]:
    """Give the nodes of the files, and those of the folders above them, each with a file's path."""
    harness, files, folders = answer.harness, {}, dict[int, str]()
    changed = {path: Path(project.root, path) for path in paths}
    for name, source in harness.sources.items():
        if (folder := harness.folder(source)) is None:
            continue
        top, repo = in_worktree(folder, project), harness.repo_name(source)
        for path, file in changed.items():
            if file.is_relative_to(top):
                inside = PurePosixPath(file.relative_to(top).as_posix())
                files[answer.view.canonical(number(f"{name}:file:{inside}"))] = path
                folders |= {number(f"dir:{repo}:{each}"): path for each in inside.parents}
    return files, folders
