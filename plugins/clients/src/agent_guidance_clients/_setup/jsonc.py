"""Edits JSON, with or without comments, by splicing text: all that is not edited stays as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\n]*|/\*[\s\S]*?(?:\*/|\Z))")
_LAST_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_SPACE = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def loads(text: str) -> dict[str, Any]:
    """Parse an object; a blank file is an empty one. Raise ValueError for anything else."""
    plain = _plain(text)
    value = json.loads(plain) if plain.strip() else {}
    if not isinstance(value, dict):
        raise ValueError("it does not hold a JSON object")
    return value


def get(text: str, keys: Keys, kind: type[Any]) -> Any:
    """Give the object or list at a path, empty if it is absent."""
    value: Any = loads(text)
    for depth, key in enumerate(keys):
        if (value := value.get(key)) is None:
            return kind()
        wanted = kind if depth == len(keys) - 1 else dict
        if not isinstance(value, wanted):
            raise ValueError(f"'{key}' is not {'a list' if wanted is list else 'an object'}")
    return value


def put(text: str, keys: Keys, value: object) -> str:
    """Set a value, making the objects above it. An index past a list's end appends."""
    if not _plain(text).strip():
        text += "{}\n" if text[-1:] in "\n" else "\n{}\n"
    plain = _plain(text)
    opening = plain.index("{")
    for depth, key in enumerate(keys):
        members = _members(plain, opening)
        found = next((each for each in reversed(members) if each.key == key), None)
        last = depth == len(keys) - 1
        if found and not last and plain[found.value] in "{[":
            opening = found.value
            continue
        for inner in reversed(keys[depth + 1 :]):
            value = [value] if isinstance(inner, int) else {inner: value}
        if found is None:
            return _append(text, plain, opening, members, key, value)
        if _decode(plain, found.value)[0] == value:
            return text
        rendered = _render(value, text, _indent(text, found.start))
        return text[: found.value] + rendered + text[found.end :]
    raise ValueError("the path is empty")


def remove(text: str, keys: Keys) -> str:
    """Delete the value at a path, and the containers that this leaves blank."""
    plain = _plain(text)
    opening = plain.index("{")
    for key in keys:
        members = _members(plain, parent := opening)
        found = next(each for each in reversed(members) if each.key == key)
        opening = found.value
    commas = _blank(_COMMENTS, text)
    after = len(commas) - len(commas[found.end :].lstrip())
    cuts = [(len(text[: found.start].rstrip(" \t")), found.end)]
    if text[cuts[0][0] - 1] == "\n" and not plain[found.end :].partition("\n")[0].strip(" \t\r,"):
        cuts[0] = len(text[: cuts[0][0] - 1].removesuffix("\r")), found.end
    if commas[after] == ",":
        cuts.append((after, after + 1))
    elif len(members) > 1:
        before = len(commas[: found.start].rstrip())
        cuts.append((before - 1, before))
    for start, end in sorted(cuts, reverse=True):
        text = text[:start] + text[end:]
    rest = text[parent + 1 :].lstrip()
    if len(members) > 1 or rest[0] not in "]}":
        return text
    text = text[: parent + 1] + rest
    return remove(text, keys[:-1]) if len(keys) > 1 else text


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda it: re.sub(r"[^\n]", " ", it[0]) if it[1] else it[0], text)


def _plain(text: str) -> str:
    """Give strict JSON in which everything keeps its offset."""
    return _blank(_LAST_COMMAS, _blank(_COMMENTS, text))


def _skip(plain: str, at: int) -> int:
    found = _SPACE.match(plain, at)
    return found.end() if found else at


def _members(plain: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    at = _skip(plain, opening + 1)
    while plain[at] not in "]}":
        key, value = _decode(plain, at) if plain[opening] == "{" else (len(members), at)
        value = _skip(plain, value)
        members.append(_Member(key, at, value, _decode(plain, value)[1]))
        at = _skip(plain, members[-1].end)
    return members


def _append(
    text: str, plain: str, opening: int, members: list[_Member], key: str | int, value: object
) -> str:
    end = members[-1].end if members else opening + 1
    closing = _skip(plain, end)
    # After any comment on the last member, so that the comment stays with it.
    at = len(text[:closing].rstrip())
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    has_comma = "," in _blank(_COMMENTS, text)[end:closing]
    joint, tail = "," if members and not has_comma else "", "," if has_comma else ""
    if members and "\n" not in text[opening:closing]:
        added = label + json.dumps(value, ensure_ascii=False) + tail
    else:
        outer = _indent(text, opening)
        indent = _indent(text, members[-1].start) if members else outer + _unit(text)
        added = f"\n{indent}{label}{_render(value, text, indent)}{tail}"
        if not members and "\n" not in text[at:closing]:
            added += f"\n{outer}"
    return text[:end] + joint + text[end:at] + added + text[at:]


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _unit(text: str) -> str:
    found = re.search(r'(?m)^([ \t]+)"', text)
    return found[1] if found else "  "


def _render(value: object, text: str, indent: str) -> str:
    return json.dumps(value, indent=_unit(text), ensure_ascii=False).replace("\n", f"\n{indent}")
