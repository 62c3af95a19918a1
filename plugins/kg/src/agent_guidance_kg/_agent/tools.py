"""The `kg_*` tools. Each shows only what its caller may see."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from agent_guidance import Clamp, ClientEvent, GuidanceError, Pager, Reply, Services

if TYPE_CHECKING:
    from .._query.access import Access
    from .._query.answer import Answer

_SEEDS = 5
MAX_IDS = 5_000


def kg_search(
    query: str,
    services: Services,
    kinds: tuple[str, ...] = (),
    limit: Annotated[int, Clamp(1, 25)] = 10,
) -> Reply:
    """Find nodes of the project graph: docs, requirements, plans, code.

    Args:
        kinds: e.g. Symbol, Section, PlanStep
    """
    from .._query.lookups import search

    access = _access(services)
    return _reply(access, lambda a: search(a, access.finder(a.view), query, kinds, limit))


def kg_context(
    services: Services,
    query: str = "",
    ids: tuple[str, ...] = (),
    budget_tokens: Annotated[int, Clamp(500, 8000)] = 3000,
    hops: Annotated[int, Clamp(1, 3)] = 2,
) -> Reply:
    """Get the graph's nodes and links around a query or node ids."""
    from .._query.walks import context

    if not (query.strip() or ids):
        raise GuidanceError("INVALID_ARGUMENT", "Give query or ids.")
    access = _access(services)

    def compose(answer: Answer) -> Reply:
        found = access.finder(answer.view).find(query, (), _SEEDS)[0] if query.strip() else []
        answer.labels.update(each.label for each in found)
        seeds = dict.fromkeys([*map(answer.one, _bounded(ids)), *(each.n for each in found)])
        if not seeds:
            raise GuidanceError("NOT_FOUND", f"No node matches {query[:200]!r}. Try other words.")
        return context(answer, list(seeds), budget_tokens, hops)

    return _reply(access, compose)


def kg_node(id: str, services: Services) -> Reply:
    """Get a graph node with its links and where each comes from."""
    from .._query.lookups import describe

    return _reply(_access(services), lambda answer: describe(answer, id))


def kg_path(
    from_: str, services: Services, to: str = "", max_hops: Annotated[int, Clamp(1, 6)] = 6
) -> Reply:
    """Find how two graph nodes connect. Without `to`, list what implements or plans one."""
    from .._query.walks import chains, path

    def compose(answer: Answer) -> Reply:
        if not to:
            return chains(answer, answer.one(from_), max_hops)
        return path(answer, answer.one(from_), answer.one(to), max_hops)

    return _reply(_access(services), compose)


def kg_impact(
    services: Services,
    id: str = "",
    ids: tuple[str, ...] = (),
    paths: tuple[str, ...] = (),
    diff: str = "",
    depth: Annotated[int, Clamp(1, 3)] = 2,
) -> Reply:
    """List code, plans and docs that a change to nodes, files or a unified diff affects."""
    return kg_impact_page(services, (id, *ids) if id else ids, paths, diff, depth)


def kg_impact_page(
    services: Services,
    ids: tuple[str, ...],
    paths: tuple[str, ...],
    diff: str,
    depth: int,
    start: int = 0,
) -> Reply:
    """Give kg_impact's rows from `start` on, under the clearance that holds now."""
    from .._query.impact import PAGE_ROWS, Impact, Seeds

    def compose(answer: Answer) -> Reply:
        impact = Impact(answer, Seeds(answer, _bounded(ids), _bounded(paths), diff), depth)
        arguments: dict[str, Any] = {"ids": ids, "paths": paths, "diff": diff, "depth": depth}
        return impact.reply(arguments, start, PAGE_ROWS if services.caller.limit else None)

    return _reply(_access(services), compose)


def kg_recheck(services: Services, seen: str, label: tuple[int, ...]) -> str:
    """Refuse a paging handle unless its reader sees the same graph as the first page did."""
    from .._config.labels import Label
    from .._query.handles import recheck

    recheck(_access(services), seen, Label._make(label))
    return ""


def kg_status(services: Services) -> Reply:
    """Show how current the graph and each of its sources are."""
    from .._query.status import Status

    return Status(_access(services), thorough=True).reply()


def kg_more(handle: str, services: Services) -> Reply:
    """Get the next page of a kg reply."""
    return services.get(Pager).more(handle)


def kg_note(event: str, services: Services) -> Reply:
    """Give the note for a client's event, which is a `ClientEvent` as JSON, for `kg hook`."""
    from .notes import note

    return Reply(note(ClientEvent(**json.loads(event)), services), kind="record")


def _access(services: Services) -> Access:
    from .._query.access import Access

    return Access.of(services)


def _reply(access: Access, compose: Callable[[Answer], Reply]) -> Reply:
    from .._query.handles import guarded

    with access.answering() as answer:
        return guarded(access, compose(answer), answer.view.build, answer.label)


def _bounded(texts: tuple[str, ...]) -> tuple[str, ...]:
    if len(texts) > MAX_IDS:
        raise GuidanceError("INVALID_ARGUMENT", f"Give at most {MAX_IDS:,} ids or paths.")
    return texts
