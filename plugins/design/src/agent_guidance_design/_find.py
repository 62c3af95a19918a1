"""The operations `search` and `slides`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Annotated

from agent_guidance import Clamp, GuidanceError, Reply, Services
from agent_guidance_search import Search

from . import _stacks
from ._index import find
from ._render import data, listed
from ._tables import DOMAINS, SLIDES, STACKS, Row, essentials, row, table
from ._topics import cued, has_ui_word, is_ui_work, without_cues

MAX_QUERY_CHARACTERS = 20_000
Limit = Annotated[int, Clamp(1, 100)]
_SPELLINGS = {"colour": "color", "colors": "color", "colours": "color", "charts": "chart"}


def search(
    query: str,
    services: Services,
    domain: str | None = None,
    stack: str | None = None,
    limit: Limit = 3,
) -> Reply:
    """rules and examples

    Args:
        domain: style, color, chart, landing, product, ux, typography, icons, react, web,
            google-fonts
        stack: e.g. nextjs, swiftui
    """
    check_query(query)
    tables = []
    if chosen := choose("stack", stack, STACKS, _stacks.spelling):
        tables += [f"stack/{each}" for each in _stacks.with_base(chosen)]
    if chosen := choose("domain", domain, DOMAINS):
        tables.append(chosen)
    if tables:
        return _answer(query, tables, limit, services, browse=tables[0])
    if asked := cued(query):
        return _answer(query, asked, limit, services, browse=asked[0])
    stacks = _stacks.implied(query, services)
    browse = f"stack/{stacks[0]}" if stacks and _stacks.is_named(query) else None
    return _answer(query, _stacks.tables(DOMAINS, stacks), limit, services, browse)


def slides(query: str, services: Services, domain: str | None = None, limit: Limit = 3) -> Reply:
    """domain strategy, layout, copy or chart"""
    check_query(query)
    chosen = choose("domain", domain, SLIDES)
    tables = [f"slides/{each}" for each in ([chosen] if chosen else SLIDES)]
    return _answer(query, tables, limit, services, browse=tables[0])


def check_query(query: str) -> None:
    """Refuse a query that is blank or too long."""
    if not query.strip() or len(query) > MAX_QUERY_CHARACTERS:
        message = f"'query' must have 1 to {MAX_QUERY_CHARACTERS:,} characters."
        raise GuidanceError("INVALID_ARGUMENT", message)


def choose(
    argument: str, value: str | None, valid: Sequence[str], spell: Callable[[str], str] = str
) -> str | None:
    """Give the valid value that was meant, or None for a blank one."""
    name = re.sub(r"[\s_]+", "-", (value or "").strip().lower())
    name = spell(_SPELLINGS.get(name, name))
    if name and name not in valid:
        message = f"'{argument}' cannot be {name[:60]!r}. Use one of {', '.join(sorted(valid))}."
        raise GuidanceError("INVALID_ARGUMENT", message)
    return name or None


def _answer(
    query: str, tables: Sequence[str], limit: int, services: Services, browse: str | None
) -> Reply:
    """Give the hits or, failing those, what the table `browse` holds."""
    if exact := row(query.strip().lower()):
        return _reply([exact])
    subject = without_cues(_stacks.without_names(query), tables)
    found = find(services, subject, tables, limit)
    # Among all tables, nearly any sentence shares one rare word with some row.
    likely = has_ui_word(query) or any(hit.coverage > 0.5 for hit in found.hits)
    fits = any(hit.relevance >= Search.FITS for hit in found.hits[:1])
    on_topic = browse or is_ui_work(query) or (likely and fits)
    if on_topic and (rows := found.rows(found.best / 8)):
        doubt = "No sure match. The nearest:" if found.best < Search.FITS else ""
        return _reply(rows, doubt, found.note)
    if browse is None:
        advice = f"Nothing fits. Name a stack, or a domain: {', '.join(DOMAINS)}."
        return _reply([], advice, found.note)
    keys = f"Give an id as the query: {browse}/ and one of {', '.join(table(browse))}."
    rows = essentials(browse)[:limit]
    return _reply(rows, "Nothing fits. These matter most:" if rows else "Nothing fits.", keys)


def _reply(rows: Sequence[Row], before: str = "", after: str = "") -> Reply:
    text = "\n".join(filter(None, [before, *map(listed, rows), after]))
    return Reply(text, {"results": [data(each) for each in rows]}, kind="document")
