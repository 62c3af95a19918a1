"""Hides the files that are labelled above a caller's clearance from every other plugin too."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import attrs
from agent_guidance import GuidanceError, Hidden, Project, Reply, SectionRequest, Services

from .._config.claims import Claim, claims
from .._config.harness import MANIFEST, Harness
from .._config.home import in_worktree
from .._config.labels import Label, Sink
from .caller import home_for, sink_for, start_folder


def hidden_files(services: Services) -> Hidden | None:
    """Give the test for the files that this caller may not know of; None if there are none."""
    project = services.get(Project)
    hidden = [
        claim
        for harness in harnesses_over(services, project)
        for claim in hidden_claims(services, harness, project)
    ]
    if not hidden:
        return None
    key = repr(sorted((str(each.folder), each.include, each.exclude) for each in hidden))
    return Hidden(key, lambda file: any(claim.names(file) for claim in hidden))


def hidden_claims(services: Services, harness: Harness, project: Project) -> list[Claim]:
    """Give a harness's claims on a project's files that are above the caller's clearance."""
    # With no label at all, every source ranks highest by default. That is no wish to hide code.
    if not any((each.get("label") or {}).get("level") for each in harness.sources.values()):
        return []
    sink = _sink_or_lowest(services, harness)
    above = [claim for claim in claims(harness) if not sink.sees(claim.label)]
    above += [attrs.evolve(each, folder=in_worktree(each.folder, project)) for each in above]
    reached = project.root, *project.allowed
    return [claim for claim in dict.fromkeys(above) if any(map(claim.overlaps, reached))]


def clearance(_: SectionRequest, services: Services) -> Reply | None:
    """Name how much of the project's graphs the caller sees; None if no harness labels them."""
    home, project = home_for(services, confined=False), services.project
    if project is None or not home.projects():
        return None
    holders = home.holders(project.root)
    harnesses = {
        each.root: each
        for each in harnesses_over(services, project)
        if each.project in holders or each.root.is_relative_to(project.root)
    }
    with contextlib.suppress(GuidanceError):
        if not (own := home.find(start_folder(services))).plain:
            harnesses[own.root] = own
    sights, sees_all = [], True
    for harness in sorted(harnesses.values(), key=lambda each: each.project):
        sink, top = _sink_or_lowest(services, harness), harness.policy.top
        hidden = sorted(name for name in harness.sources if harness.label(name, {}, sink) is None)
        sights.append([harness.project, sink.level, sink.location, hidden])
        # An item's own label may lie above its source's.
        sees_all &= sink.sees(Label(top.level, top.location))
    return Reply(repr(sights), {"sees_all": sees_all}) if sights else None


def _sink_or_lowest(services: Services, harness: Harness) -> Sink:
    try:
        return sink_for(services, harness)
    except GuidanceError as error:
        if error.code != "UNKNOWN_SINK":
            raise
        return harness.policy.lowest_agent()


def harnesses_over(services: Services, project: Project) -> Iterator[Harness]:
    """Give each harness that may label a project's files: those above it, bound or synced.

    Labels hold even from a harness that the caller could not reach itself.
    """
    home = home_for(services, confined=False)
    records = [each for each in map(home.record, home.projects()) if not each["plain"]]
    synced = {each["harness_root"]: each for each in records}
    roots = [*synced, *(each["harness_root"] for each in home.bindings().values())]
    for start in {start_folder(services), project.root}:
        roots += map(str, (start, *start.parents))
    for root in dict.fromkeys(roots):
        if not os.path.isfile(os.path.join(root, MANIFEST)):
            continue
        try:
            yield home.at(Path(root))
        except GuidanceError as error:
            # A harness.yaml that was never synced may be another program's.
            if root in synced and _reaches([root, *synced[root]["repos"]], project):
                raise GuidanceError(
                    "INVALID_CONFIG",
                    "No file is read, as the harness that labels this project's files has errors. "
                    "Run `agent-guidance harness validate` in it, and fix what that names.",
                ) from error


def _reaches(folders: list[str], project: Project) -> bool:
    ours = (in_worktree(Path(each), project) for each in folders)
    return any(
        each.is_relative_to(project.root) or project.root.is_relative_to(each) for each in ours
    )
