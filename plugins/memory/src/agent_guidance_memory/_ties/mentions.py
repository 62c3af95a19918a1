"""Picks the words of a text that may name a file, a folder or a symbol."""

from __future__ import annotations

import itertools
import re

_MOST = 30
_READ_CHARACTERS = 20_000
_LONGEST = 300
_URL = re.compile(r"://\S*+")
_WORD = re.compile(r"(?<![\w./\\@$-])[\w./\\@$-]++(?:::\w++)*+")
_PATH = re.compile(r"[^\W\d]/|/[^\W\d]|\w\w\.[A-Za-z]|^\.\w|^[A-Z][a-z]+file$")
_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*+(?:\.[A-Za-z_$][\w$]*+)*+")
_WRITTEN_AS_CODE = re.compile(r"[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|_|\w\w\.\w")
_SURELY_CODE = re.compile(r"_|/[^/.]++\.\w|^[a-z]++[A-Z][a-z]")


def mentions(text: str) -> tuple[str, ...]:
    """Give the first few such words, each once. A plain word counts only in backticks or called."""
    pieces = itertools.filterfalse(_is_plain_word, text[:_READ_CHARACTERS].split())
    text = _URL.sub(" ", " ".join(pieces))
    found: dict[str, None] = {}
    for match in _WORD.finditer(text):
        word = match[0].replace("\\", "/").rstrip(".").removeprefix("./")
        file, _, member = word.partition("::")
        if member and _PATH.search(file):  # As in `tests/test_cart.py::test_total`.
            found[file], word = None, member
        word = word.replace("::", ".")
        marked = text[match.start() - 1 : match.start()] == "`" or text.startswith("(", match.end())
        if 1 < len(word) <= _LONGEST and (
            _PATH.search(word)
            or (is_identifier(word) and (marked or _WRITTEN_AS_CODE.search(word)))
        ):
            found[word] = None
    return tuple(found)[:_MOST]


def is_identifier(mention: str) -> bool:
    """Whether it could be a symbol's name, such as `Cart.total`."""
    return bool(_IDENTIFIER.fullmatch(mention))


def is_surely_code(mention: str) -> bool:
    """Tell `src/cart.py` and `add_item` from `PostgreSQL` and `and/or`."""
    return bool(_SURELY_CODE.search(mention))


def _is_plain_word(piece: str) -> bool:
    """Most words are, and this is far quicker than the regular expressions."""
    word = piece.rstrip(".,;:!?")
    return word.isalpha() and word[1:] == word[1:].lower() and not word.endswith("file")
