"""From text to terms: case, accents and endings folded, identifiers split, CJK in pairs."""

from __future__ import annotations

import functools
import re
import threading
import unicodedata

import Stemmer

LONGEST_TOKEN = 3000
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after again also am an and any are as at be because been before being both but
        by can could d did do does doing don each for from had has have having he her here hers
        him his how i if in into is it its itself just ll m me might more most much must my of on
        once only or other our ours please re s shall she should so some such t than that the their
        theirs them then there these they this those through to too until us ve very was we were
        what when where whether which who whom whose why will with would you your yours""",
    )
)
# Cuts at ASCII punctuation at the speed of C; what is left is analysed once per distinct token.
_CUTS = bytes(b if b > 127 or chr(b).isalnum() or chr(b) in "_+#" else 32 for b in range(256))
_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\u0e00-\u0e7f\U00020000-\U0002ffff"
_RUN = re.compile(rf"([{_CJK}]+)|((?i:\bc\+\+|\b[cf]#))|((?:(?![{_CJK}])[\w\u0900-\u0dff])+)")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_UNMARKED = dict.fromkeys(range(0x300, 0x370)) | str.maketrans("đĐøØłŁı", "dDoOlLi")
_STEMMER = Stemmer.Stemmer("english", 0)
_STEMMING = threading.Lock()


def fold(text: str) -> str:
    """Give a text without letter case and accents, for comparing names."""
    return _unaccented(text.casefold())


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_UNMARKED))


def tokens(text: str) -> list[bytes]:
    """Cut text roughly; `analyse` finishes each piece."""
    return text.encode(errors="replace").translate(_CUTS).split()


def analyse(token: bytes) -> list[str]:
    """Give a token's terms: its parts and, if it has several, the whole."""
    text = _unaccented(token[:LONGEST_TOKEN].decode(errors="ignore"))
    found: list[str] = []
    for unspaced, language, word in _RUN.findall(text):
        if unspaced:
            found += [*unspaced, *(unspaced[n : n + 2] for n in range(len(unspaced) - 1))]
        elif language:
            found.append(language.lower())
        else:
            parts = _PART.findall(word) if word.isascii() else word.replace("_", " ").split()
            if len(parts) > 1:
                parts.append("".join(parts))
            found += filter(None, map(_stem, parts))
    return found


@functools.lru_cache(4000)
def _stem(word: str) -> str:
    word = word.casefold()
    if word in _STOP_WORDS:
        return ""
    with _STEMMING:
        return str(_STEMMER.stemWord(word))


def terms(text: str) -> list[str]:
    """Give the terms by which a text is indexed, in order; for snippets and comparisons."""
    return [term for token in tokens(text) for term in _analysed(token[:LONGEST_TOKEN])]


@functools.lru_cache(4000)
def _analysed(token: bytes) -> tuple[str, ...]:
    return tuple(analyse(token))
