"""The operation `design_system`: a product's usual parts, changed by what the query asks for."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Literal

from agent_guidance import Reply, Services
from agent_guidance_search import Search

from . import _stacks
from ._css import style_sheet
from ._find import check_query, choose
from ._index import find
from ._render import data, details, palette_data, palette_of
from ._tables import STACKS, Row, essentials, table

_PARTS = "landing", "style", "color", "typography"
_WIDTH = 88
_BRAND = re.compile(r"(?<![\w&])#([0-9a-f]{6}|(?!(?!000)\d{3})[0-9a-f]{3})\b")
_REFUSED = re.compile(
    r"\b(?:not|no|non|without|avoid|never|nothing|don['’]t (?:use|want))[ -]"
    r"(?:(?:too|so|very|a|an|any|the) )*(?:[\w#-]+ (?:or|nor) )*[\w#-]+"
)
# Words that any product's description may hold.
_GENERIC = re.compile(
    r"\b(?:app|application|web|site|website|page|landing|online|platform|tool|service|system|ui"
    r"|design|style|theme|mode|dark|light|modern|clean|simple|new|small|mobile|clone|like|build"
    r"|make|create|need|want|user|people|company|business|tracker|color|colour|brand)s?\b"
)
_CHECKS = (
    "Loading, empty and error states exist for every view",
    "Controls have a name and a visible focus, and colour is never the only signal",
    "It works at 320px wide, at 200% text size, in both themes and with reduced motion",
)
_ROLES = (
    "text, text-muted, link, success, warning and danger are readable on background, surface and "
    "subtle. primary and accent are fills for their on- colours. Edge inputs with outline; border "
    "is decorative."
)
Sections = Mapping[str, Sequence[str]]


def design_system(
    query: str,
    services: Services,
    stack: str | None = None,
    project_name: str | None = None,
    output_format: Literal["markdown", "ascii"] = "markdown",
) -> Reply:
    """palette, fonts and CSS for a product"""
    check_query(query)
    named = choose("stack", stack, STACKS, _stacks.spelling)
    stacks = [named] if named else _stacks.implied(query, services)
    wish = _REFUSED.sub(" ", query.lower())
    product, doubt, note = _product(wish, services)
    parts = {name: _asked_for(name, wish) or table(name)[product[name]] for name in _PARTS}
    landing, style, color, pair = parts.values()
    brand = _brand(wish)
    palette = palette_of(color, brand)
    css = style_sheet(palette, pair, style, _scheme(query, style))

    colors = f"Built around {' and '.join(brand)}." if brand else color["use"]
    sections = {
        _heading("Product", product): [product["needs"], *doubt],
        _heading("Page pattern", landing): details(landing),
        _heading("Style", style): [style["look"], f"Effects: {style['effects']}"],
        _heading("Palette", color): [colors, f"Contrast: {palette.summary()}", _ROLES],
        _heading("Fonts", pair): details(pair),
        "Avoid": [f"- {each}" for each in (product["avoid"], style["avoid"])],
        "Checklist": [f"- [ ] {each}" for each in (*product["checklist"], *_CHECKS)],
    }
    for each in stacks[:1]:
        rules = essentials(f"stack/{each}")[:3]
        sections[f"In {each}"] = [f"- {rule.id}: {rule['do']}" for rule in rules]
    name = " ".join((project_name or "").split())[:80] or product["name"]
    draw = _boxed if output_format == "ascii" else _markdown
    text = draw(f"Design system: {name}", sections, css)
    values = {part: data(row) for part, row in {"product": product, **parts}.items()}
    values["color"] |= palette_data(palette) | dict(zip(("primary", "accent"), brand, strict=False))
    return Reply(f"{text}\n{note}".strip(), {**values, "css": css}, kind="source")


def _product(wish: str, services: Services) -> tuple[Row, list[str], str]:
    """Give the product type, any lines on how to choose another, and the index's note."""
    if named := _asked_for("product", wish):
        return named, [], ""
    found = find(services, _GENERIC.sub(" ", _BRAND.sub(" ", wish)), ["product"], 3)
    fits = found.rows(found.best / 2)
    retry = "To choose, add its id to the query"
    if found.best >= Search.FITS:
        others = ", ".join(each.id for each in fits[1:])
        doubts = [f"It could also be {others}. {retry}."] if others else []
        return fits[0], doubts, found.note
    verdict = "This type is a guess" if fits else "No type fits, so these are general defaults"
    doubt = f"{verdict}. {retry}: product/ and one of {', '.join(table('product'))}."
    return fits[0] if fits else table("product")["general"], [doubt], found.note


def _brand(wish: str) -> tuple[str, ...]:
    """Give the first two colours that the query spells out."""
    codes = (
        code if len(code) == 6 else "".join(digit * 2 for digit in code)
        for code in _BRAND.findall(wish)
    )
    return tuple(f"#{code}" for code in dict.fromkeys(codes))[:2]


def _asked_for(name: str, wish: str) -> Row | None:
    """Give the row whose id or cue the query holds: the longest, and then the first."""
    words = _spaced(wish)
    found = [
        (-len(cue.split()), words.index(cue), row.key)
        for row in table(name).values()
        for phrase in (row.id, *row.fields.get("cues", "").split(","))
        if phrase and (cue := _spaced(phrase)) in words
    ]
    return table(name)[min(found)[2]] if found else None


def _spaced(text: str) -> str:
    # Not stemmed, or "play" would ask for the playful style.
    return " ".join(["", *re.findall(r"\w+", text), ""])


def _scheme(query: str, style: Row) -> str:
    """Follow the system, unless the query or the style wants a dark look."""
    words = query.lower()
    refused = any("dark" in phrase for phrase in _REFUSED.findall(words))
    both = re.search(r"\blight (?:mode|theme|and dark)|\bdark (?:and light|mode)", words)
    asked = re.search(r"\bdark\b(?! (?:blue|green|red|gr[ae]y|brown|purple))", words)
    dark = asked or style.fields.get("scheme") == "dark"
    return "dark" if dark and not (refused or both) else "light dark"


def _heading(label: str, row: Row) -> str:
    return f"{label}: {row['name']} ({row.id})"


def _markdown(title: str, sections: Sections, css: str) -> str:
    blocks = ["\n".join([f"## {heading}", *lines]) for heading, lines in sections.items()]
    return "\n\n".join([f"# {title}", *blocks, f"## CSS\n```css\n{css}\n```"])


def _boxed(title: str, sections: Sections, css: str) -> str:
    """Rule off the sections. There is no right edge, so that URLs and CSS can be copied whole."""
    lines = [title]
    for heading, texts in sections.items():
        lines.append(f"+-- {heading} ".ljust(_WIDTH, "-"))
        for text in texts:
            lines += textwrap.wrap(
                text,
                _WIDTH,
                initial_indent="| ",
                subsequent_indent="|   ",
                break_long_words=False,
                break_on_hyphens=False,
            )
    return "\n".join([*lines, "+-- CSS ".ljust(_WIDTH, "-"), css])
