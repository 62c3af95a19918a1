"""Finds secrets that are known by where they stand: in a URL, a header, or after a telling name."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .values import is_placeholder, looks_chosen, looks_generated

# The patterns read lower-case ASCII. Each opens with a literal, which `re` finds far faster than
# an alternation.
_URL_PASSWORD = re.compile(
    rb"""://(?P<user>[^\s:/'"`]{0,200}+):(?P<value>[^\s/'"`]{1,200})@(?=[\w\[$%{<])"""
)
_CURL_PASSWORD = re.compile(
    rb"""curl\ (?:[^\n]{0,200}?\ )?(?:-u|--user)\ ['"]?(?P<user>[^\s:]{1,100}+):"""
    rb"""(?P<value>[^\s'"`]{1,200})"""
)
_HEADERS = [
    re.compile(scheme + rb" (?P<value>[\w.~+/-]{16,4000}+={0,2})")
    for scheme in (b"bearer", b"basic", b"token")
]

# Names of passwords, which people choose, and of keys, which are usually generated.
_PASSWORD_NAMES = (
    rb"pass(?:word|wd|phrase)",
    # Alone, `pass` is also a verb and a test's result; `PWD`, the current folder.
    rb"""pass(?:(?<=_pass)|(?<![a-z]pass)(?=["']?:\ ?["']))""",
    rb"pwd(?<=[\w;]pwd)",
    rb"secret",
)
_KEY_NAMES = (
    rb"token",
    rb"credentials?",
    rb"key(?:%s)(?:_base)?"
    % b"|".join(
        b"(?<=%s%skey)" % (word, joint)
        for word in b"api access secret private account auth app signing encryption master".split()
        for joint in (b"", b"[_.-]")
    ),
)
_GIVEN = rb"""(?x)
    (?:[_-]?(?:prod|production|live|\d))?
    (?: (?:\\?["'`])?\]? (?::\ ?\w{3,20}(?=\ =))? [ \t]{0,40}+ (?P<sign>:=|=>|=(?!=)|:(?!:))
      | (?P<argument>\\?["'],)                              # getenv("DB_PASSWORD", "value")
      | (?P<element>>)(?=[^\s<]{1,500}+</)                  # <password>value</password>
      | ["']?\r?\n[ ]{0,40}+(?P<pair>value:)                # Kubernetes' name and value
      | (?P<prose>[ ](?:is[ ]|to[ ])?)(?![ =:])             # --password value; "password is value"
    )
    [ \t]{0,40}+
    (?: [bru]?\\?(?P<quote>["'`]) (?P<quoted>[^\s"'`\\]{4,500}+) \\?(?P=quote)
      | (?P<bare>(?:[^\s"'`\\<>,;&()\[\]{}]|&(?![\w;]{1,40}=)){4,500}+) (?![(\[{])
    )
"""
_ASSIGNMENTS = [
    (re.compile(b"(?x)" + name + _GIVEN.removeprefix(b"(?x)")), name in _PASSWORD_NAMES)
    for name in (*_PASSWORD_NAMES, *_KEY_NAMES)
]
# Code that could stand where a value does: `other_name`, `self.name`, `&name`, `Some::name`.
_EXPRESSION = re.compile(r"[@$&*!:-]{0,2}[A-Za-z_]\w*+(?:(?:[?!]?\.|::|->)\w++)*+[?!:]?")
_LINE_END = re.compile(r"""[ \t]{0,80}(?:\r?\n|\Z|\#|\\n|["'`])""")


def find_credentials(text: str) -> Iterator[tuple[int, int, str]]:
    """Give the start, end and kind of each credential."""
    lowered = text.encode("ascii", "replace").lower()  # One byte for each character.
    for pattern in (_URL_PASSWORD, _CURL_PASSWORD):
        for found in pattern.finditer(lowered):
            start, end = found.span("value")
            # `postgres:postgres` and `guest:guest` are published defaults.
            if found["value"] != found["user"] and not is_placeholder(text[start:end]):
                yield start, end, "uri-password"
    for pattern in _HEADERS:
        for found in pattern.finditer(lowered):
            start, end = found.span("value")
            if looks_generated(text[start:end]):
                yield start, end, "authorization"
    for pattern, is_password in _ASSIGNMENTS:
        for found in pattern.finditer(lowered):
            start, end = found.span("quoted" if found["quote"] else "bare")
            if _is_credential(found, text, text[start:end], is_password):
                yield start, end, "secret"


def _is_credential(found: re.Match[bytes], text: str, value: str, is_password: bool) -> bool:
    """Judge the value that follows a credential-like name."""
    is_constant = text[found.start() : found.start() + 3].isupper()
    if found["argument"] and not (is_constant and text.startswith(")", found.end())):
        return False
    is_literal = found["quote"] or found["element"] or found["pair"]
    if not is_literal and _EXPRESSION.fullmatch(value) and not _is_setting(found, text, value):
        return value.isalnum() and looks_generated(value)
    if found["prose"]:
        return "(" not in value and looks_generated(value)
    return looks_generated(value) or (is_password and looks_chosen(value))


def _is_setting(found: re.Match[bytes], text: str, value: str) -> bool:
    """Whether an unquoted word is a value, as in YAML or a shell, and not a variable or a type."""
    before = text[found.start() : found.start("bare")]
    if before.isupper() and before.endswith("=") and " " not in before:
        return not text.startswith((",", ")"), found.end())
    if not _LINE_END.match(text, found.end()) or not value.replace("_", "").isalnum():
        return False
    if any(map(str.isdigit, value)):
        return found["sign"] == b":" or not is_placeholder(value[:-1])  # Not `password1`.
    return found["sign"] == b":" and value.isalpha() and value.islower() and len(value) >= 8
