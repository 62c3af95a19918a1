"""Wording that replies share. Light commands import it, so it imports nothing up front."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


def counted(number: int, noun: str, plural: str = "") -> str:
    """Write a number with its noun, such as "1 task" or "2,000 tasks"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def first_few(items: Collection[str], most: int = 5) -> str:
    """Name the first items and count the others, as in "a, b and 3 more"."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(item for item, _ in zip(items, range(most), strict=False)) + rest


def printable(text: str, stand_in: str = " ") -> str:
    """Replace the characters by which outside text could steer a terminal.

    Line breaks and tabs stay, as do the joiners that emoji and some scripts need.
    """
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t\u200c\u200d" else stand_in for c in text)


def near_miss(word: str, choices: Collection[str]) -> str | None:
    """Give the choice that the word most likely misspells, if any is close."""
    import difflib

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text)).lower()

    folded = {letters(choice): choice for choice in sorted(choices)}
    close = difflib.get_close_matches(letters(word[:80]), folded, 1, 0.75)
    return folded[close[0]] if close else None
