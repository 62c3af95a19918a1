"""Tells a value that could be a credential from a placeholder or a name."""

from __future__ import annotations

import itertools
import re

_TEMPLATE = re.compile(
    r"""(?xi) \A(?:[$%][a-z_({]|[<\[(]) (?![\w]*+[!@#^&*]) | \$[({] | [{}] | <\w+> | \A%\w | \A\?
    | \.\.\. | … | \*\*\* | xxx | \A(.)\1*\Z | \A\$\d\Z | redacted"""
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_ADMITS_IT = re.compile(
    r"(?i)change[_-]?(?:me|it|this)|replace[_-]?me|placeholder|dummy|(?<![a-z])(?:your|fake|mock)"
    r"|\A(?:example|sample|test|invalid|wrong)(?:[_-]|\Z)"
)
# Words that only say what belongs in the place, alone or run together: `mysecretpassword`.
_STAND_IN = re.compile(
    r"(?i)(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key|api|my|the|some|new|old|db|user|name"
    r"|admin|root|test(?:ing)?|example|foo|bar|baz|here|value|string|none|null|nil|true|false"
    r"|required|optional|undefined|boolean|number|unknown|inherit|p\Z|[\W_])++"
)
_NAMES_A_CREDENTIAL = re.compile(r"(?i)pass(?:word|wd|phrase)|secret|token|credential|key")
# A path, a URL, a version or its range, an option, or a mail address.
_OTHER_DATA = re.compile(
    r"(?:[.~]{0,2}/[\w.-]++/|[.~]{1,2}/|\w++://|arn:|--?[a-z]).*|[~^<>=v]{0,2}\d++\.[\d*x].*"
    r"|[\w.+-]++@[\w-]++\.[a-z.]++"
)


def is_placeholder(value: str) -> bool:
    """Whether a value stands for a credential: `${PASSWORD}`, `<token>`, `your-key-here`."""
    if _TEMPLATE.search(value) or _ADMITS_IT.search(value) or _STAND_IN.fullmatch(value):
        return True
    is_words = not any(map(str.isdigit, value)) and (value.isupper() or value.islower())
    return is_words and "_" in value and bool(_NAMES_A_CREDENTIAL.search(value))


def looks_generated(value: str) -> bool:
    """Whether a value looks random: long enough, and changing often between kinds of character."""
    if len(value) < 8 or not value.isascii() or is_placeholder(value):
        return False
    if _OTHER_DATA.fullmatch(value):
        return False
    words = _WORD.findall(value)
    numbers = sum(map(str.isdigit, words))
    # Names are a few whole words; random text falls into many scraps.
    is_scraps = len(words) >= 4 and sum(map(len, words)) / len(words) < 3.4
    if not numbers:
        return is_scraps and len(words) >= 8 and value.isalpha()
    if numbers == len(words):
        return False
    longest_run = max(map(len, re.findall(r"[A-Za-z0-9]+", value)))
    changes = sum(a.isdigit() != b.isdigit() for a, b in itertools.pairwise(words))
    is_key = longest_run >= 16 and (changes >= 3 or is_scraps)
    return is_key or (longest_run >= 8 and is_scraps and changes >= 2) or changes >= 6


def looks_chosen(value: str) -> bool:
    """Whether a value could be a password that a person chose, and is no label or other name."""
    if len(value) < 6 or not value.isascii() or is_placeholder(value):
        return False
    if _OTHER_DATA.fullmatch(value) or not any(map(str.isalnum, value)):
        return False
    if any(map(str.isdigit, value)):
        return True
    # With no digit: `new-password` and `auth.password` are names; `Passwort` and `Hasło:`, labels.
    is_name = _NAMES_A_CREDENTIAL.search(value) and not value.isalpha()
    return not (is_name or value.rstrip(":").istitle() or value.isupper())
