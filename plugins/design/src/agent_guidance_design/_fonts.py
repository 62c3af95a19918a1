"""How to load and name the rows of `google-fonts`."""

from __future__ import annotations

from collections.abc import Sequence

from ._tables import Row, table

_FALLBACKS = {
    "sans-serif": "system-ui, sans-serif",
    "serif": "Georgia, serif",
    "monospace": "ui-monospace, monospace",
    "handwriting": "cursive",
}


def of_pair(pair: Row) -> list[Row]:
    """Give the heading's font and the body's."""
    return [table("google-fonts")[pair[role]] for role in ("heading", "body")]


def family(font: Row) -> str:
    """Give a `font-family` that works with Fontsource, which renames variable fonts, and Google."""
    names = [f"{font['name']} Variable", font["name"]] if _is_variable(font) else [font["name"]]
    return ", ".join([*(f'"{name}"' for name in names), _FALLBACKS[font["category"]]])


def loading(fonts: Sequence[Row]) -> str:
    """Name the npm packages, and the hosted style sheet that can stand in for them."""
    distinct = {font.key: font for font in fonts}.values()
    packages = " ".join(
        f"@fontsource-variable/{font.key}" if _is_variable(font) else f"@fontsource/{font.key}"
        for font in distinct
    )
    families = "&".join(
        f"family={font['name'].replace(' ', '+')}:wght@{font['weights'].replace(', ', ';')}"
        for font in distinct
    )
    return f"`npm i {packages}`, or https://fonts.googleapis.com/css2?{families}&display=swap"


def _is_variable(font: Row) -> bool:
    return ".." in font["weights"]
