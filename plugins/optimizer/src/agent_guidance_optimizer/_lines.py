"""What a line says, whichever tool printed it. Imports only the standard library."""

from __future__ import annotations

import re
from collections.abc import Sequence

# Every match of a pattern below holds one of its stems, which are far quicker to look for.
ERROR_STEMS = (
    *("err", "fail", "fatal", "panic", "exception", "traceback", "critical", "fault", "abort"),
    *("denied", "refused", "killed", "timed out", "not ok", "not found", "cannot", "conflict"),
    *("e  ", "✕", "✗", "✘", "✖", "●", "× "),
)
WARNING_STEMS = "warn", "deprecated", "vulnerabilit"
TOTAL_STEMS = "pass", "fail", "error", "warn", "problem", "test", "total", "summary"
_ERROR = re.compile(
    r"(?i:(?<![\w/.-])(?:errors?|err|fail(?:s|ed|ing|ures?)?|fatal|panic(?:ked)?|exception|traceback"
    r"|critical|segfault|segmentation fault|aborted|denied|refused|killed|timed out|not ok"
    r"|not found|cannot|conflict)(?![\w/-]|\.\w))|[a-z](?:Error|Exception)\b|^E  |[✕✗✘✖●]|^ *× "
)
_WARNING = re.compile(r"(?i:\b(?:warn(?:ings?)?|deprecated|vulnerabilit\w+)\b)|[a-z]Warning\b")
_NONE = re.compile(
    r"(?i)\b(?:0|no) (?:errors?|fail\w*|warnings?|vulnerabilities)\b"
    r"|\b(?:errors?|fail\w{0,4}|warnings?)\"?(?:[=:] ?| )(?:0|null|none|false)\b(?![.:])"
)
TOTAL = re.compile(
    r"(?i)\b\d{1,9} (?:passed|failed|passing|failing|errors?|warnings?|problems?|tests?)\b"
    r"|\b(?:total|tests run|summary)\b"
)
ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]{0,64}+[ -/]{0,4}+[@-~]|\][^\x07\x1b\n]{0,2000}+(?:\x07|\x1b\\)|\([0B]|[78=>])"
)
# Two patterns, as `re` finds a leading literal far faster than an alternation.
_STATUSES = [re.compile(lead + rb"[45]\d\d\b") for lead in (b'" ', b'status[=": ]{1,3}')]
_SPELT = bytes.maketrans(b"0123456789", b"GHIJKLMNOP")
# Starts a line that counts the values of one field among folded lines.
TALLY = "  of these "
_COUNTED = re.compile(r"^… ([\d,]{1,15}) lines|\[\+([\d,]{1,15}) similar\]$")


def is_error(line: str) -> bool:
    """Whether a line speaks of a failure; `0 errors` does not."""
    return bool(_ERROR.search(line) and _ERROR.search(_NONE.sub("", line)))


def is_warning(line: str) -> bool:
    """Whether a line speaks of a warning."""
    return bool(_WARNING.search(line) and _WARNING.search(_NONE.sub("", line)))


def lines_with(lines: Sequence[bytes], stems: Sequence[str]) -> list[int]:
    """Give the numbers of the lines that hold a stem in any letter case, by one search each."""
    text, found = b"\n".join(lines).lower(), set()
    for stem in map(str.encode, stems):
        number = at = 0
        while (hit := text.find(stem, at)) >= 0:
            number += text.count(b"\n", at, hit)
            found.add(number)
            if (at := text.find(b"\n", hit)) < 0:
                break
    return sorted(found)


def shapes(block: bytes) -> list[bytes]:
    """Give each line's *shape*: a key shared by lines that differ only in numbers and hex ids.

    A count of zero and an HTTP error status are part of the key: they change what a line means.
    """
    for status in _STATUSES:
        block = status.sub(lambda found: found[0].translate(_SPELT), block)
    block = block.replace(b" 0 ", b" O ").replace(b"=0", b"=O")
    return block.translate(None, b"0123456789abcdef").split(b"\n")


def with_count(line: str, others: int) -> str:
    """Make a line stand for others of its shape."""
    return f"{line} [+{others:,} similar]" if others else line


def without_count(line: str) -> str:
    """Undo `with_count`."""
    return line.rpartition(" [+")[0] if line.endswith(" similar]") else line


def weight(line: str) -> int:
    """Give how many lines of the original a line stands for."""
    if not line.startswith(("… ", TALLY)) and not line.endswith("similar]"):
        return 1
    if found := _COUNTED.search(line):
        cut, similar = (int(count.replace(",", "") or 0) for count in found.groups(""))
        return cut or similar + 1
    return 0 if line.startswith(TALLY) else 1


def gap(lines: int, errors: int) -> str:
    """Describe lines that were cut."""
    return f"{lines:,} lines" + (f", {errors:,} with errors" if errors else "")


def clip(line: str, most: int) -> str:
    """Shorten a line to its ends and the first error between them."""
    if len(line) <= most:
        return line
    part = most // 4
    spans = [(0, 2 * part), (len(line) - part, len(line))]
    if found := _ERROR.search(line, 2 * part, len(line) - part):
        start = max(2 * part, found.start() - part // 3)
        spans.insert(1, (start, min(start + part, len(line) - part)))
    text, at = "", 0
    for start, end in spans:
        text += (f" …[{start - at:,} characters]… " if start > at else "") + line[start:end]
        at = end
    return min(line, text, key=len)
