"""The tools that change memories."""

from __future__ import annotations

import contextlib
from typing import Any

import attrs
from agent_guidance import GuidanceError, Reply, Services
from agent_guidance_files import new_id

from . import _render
from ._memory import Memory, clean, clean_metadata, fold, now
from ._notebook import COLLECTION, open_notebook
from ._recall import close_to, open_index
from ._settings import owner
from ._ties.freshness import Freshness

_POINTED_OUT = 3
_NO_LONGER_STALE = "It is no longer marked stale."
_PLACEHOLDER = "null"  # What some models send for a category that they do not mean to give.


def create_memory(
    title: str,
    content: str,
    metadata: dict[str, Any] | None = None,
    category: str = "",
    *,
    services: Services,
) -> Reply:
    """Save a note for later sessions. Title ≤50 characters."""
    given = Memory(
        new_id(),
        clean("title", title),
        clean("content", content),
        "" if category == _PLACEHOLDER else clean("category", category),
        clean_metadata(metadata or {}),
        created_at=now(),
        projects=project_keys(services),
    )
    notebook = open_notebook(services)
    close = close_to(services, notebook, given)[:_POINTED_OUT]
    freshness = Freshness(services, notebook.store)
    with notebook.reading():
        known = notebook.same_text(given)
    # The code is looked at before the store is locked.
    was_stale, ties = bool(known and freshness.reasons(known)), freshness.tie_now(given)
    with notebook.writing() as transaction:
        known = notebook.same_text(given)
        memory = known.merged(given) if known else given
        # To say the old thing again, after something close was saved, is to go back to it.
        if known and (was_stale or (close and close[0].written_at > known.written_at)):
            memory = attrs.evolve(memory, written_at=given.written_at)
        if memory != known:
            memory = attrs.evolve(memory, updated_at=given.updated_at)
            transaction.put(COLLECTION, memory.id, memory.to_record())
        if ties and memory.written_at == given.written_at:
            freshness.save(transaction, memory, ties, was_stale=was_stale)
    # The write is done, so the call must not fail now. The next search catches up.
    with contextlib.suppress(GuidanceError):
        open_index(services, notebook).progress()

    lines = [f"id: {memory.id}", _merge_report(memory, given) if known else "Saved."]
    if was_stale:
        lines.append(_NO_LONGER_STALE)
    if close:
        lines.append("Close to these older ones; update or delete any that it replaces:")
        lines += [_render.entry(each, 150, freshness.reasons(each)) for each in close]
    if notebook.unreadable:
        lines += _render.warnings(services, notebook)
    data = memory.to_data() | {"duplicate": bool(known), "close": [each.id for each in close]}
    return Reply("\n".join(lines), data, kind="record")


def update_memory(
    id: str,
    title: str | None = None,
    content: str | None = None,
    metadata: dict[str, Any] | None = None,
    category: str | None = None,
    *,
    services: Services,
) -> Reply:
    """Replace a note's given fields. Giving content clears a stale mark."""
    texts = {"title": title, "content": content}
    texts["category"] = None if category == _PLACEHOLDER else category
    given: dict[str, Any] = {
        key: clean(key, text) for key, text in texts.items() if text is not None
    }
    if metadata is not None:
        given["metadata"] = clean_metadata(metadata)
    if not given:
        raise GuidanceError("INVALID_ARGUMENT", "Give title, content, metadata or category.")
    return _update(services, id, given, restated=content is not None)


def confirm_memory(id: str, *, services: Services) -> Reply:
    """Say that a stale memory is still true of the code as it is now."""
    return _update(services, id, {}, restated=True)


def _update(services: Services, id_: str, given: dict[str, Any], *, restated: bool) -> Reply:
    notebook, time = open_notebook(services), now()
    freshness = Freshness(services, notebook.store)
    with notebook.reading():
        memory = notebook.require(id_)
    # The code is looked at before the store is locked.
    was_stale = restated and bool(freshness.reasons(memory))
    ties = freshness.tie_now(attrs.evolve(memory, **given, written_at=time)) if restated else None
    with notebook.writing() as transaction:
        memory = notebook.require(id_)
        # By repr, as 1 == True.
        changed = [key for key, value in given.items() if repr(getattr(memory, key)) != repr(value)]
        if changed or was_stale:
            memory = attrs.evolve(memory, **given, updated_at=time)
            if "title" in given:
                memory = attrs.evolve(memory, other_titles=())
            if "content" in changed or was_stale:
                memory = attrs.evolve(memory, written_at=time)
                freshness.save(transaction, memory, ties, was_stale=was_stale)
            transaction.put(COLLECTION, memory.id, memory.to_record())
        same = notebook.same_text(memory)
    lines = [f"id: {memory.id}"]
    if changed or not was_stale:
        lines.append(f"Changed {', '.join(changed) or 'nothing'}.")
    if was_stale:
        lines.append(_NO_LONGER_STALE)
    if same:
        lines.append(f"{same.id} has the same text; delete one of them.")
    return Reply("\n".join(lines), memory.to_data() | {"changed": changed}, kind="record")


def delete_memory(id: str, confirm: bool, *, services: Services) -> Reply:
    """Delete a note."""
    if not confirm:
        raise GuidanceError("INVALID_ARGUMENT", "Nothing was deleted. Pass confirm=true to do it.")
    notebook = open_notebook(services)
    with notebook.writing() as transaction:
        memory = notebook.require(id)
        transaction.delete(COLLECTION, memory.id)
        Freshness(services, notebook.store).save(transaction, memory, None)
    text = f"id: {memory.id}\nDeleted '{_render.one_line(memory.shown.title)}'."
    return Reply(text, {"id": memory.id, "deleted": True}, kind="record")


def project_keys(services: Services) -> tuple[str, ...]:
    """Give the `projects` of a memory that is saved now."""
    return (services.project.shared_key,) if services.project and not owner(services) else ()


def _merge_report(memory: Memory, given: Memory) -> str:
    kept = [f"metadata.{k}" for k, value in given.metadata.items() if memory.metadata[k] != value]
    if given.category and fold(given.category) != fold(memory.category):
        kept.insert(0, f"category '{memory.shown.category}'")
    report = f"Already saved as '{memory.shown.title}'; no second entry was made."
    if kept:
        report += f" It keeps its {_render.few(kept)}: change that with update_memory."
    return _render.one_line(report)
