"""Groups the messages of compilers and linters: each said once, with all its places."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict

import attrs

from .._limits import RULE_CHARACTERS

_PATH = r"(?P<path>(?:[A-Za-z]:)?[^\s:(]++)"
_ONE_LINE = re.compile(
    rf" *+(?P<tag>\[(?:ERROR|WARNING)\] )?{_PATH}(?::\[|[:(])(?P<at>\d++(?:[:,]\d++)?)"
    r"[)\]]?:?(?: -)? "
    r"(?P<message>(?(tag)|(?:(?:fatal )?error|warning|note|information|[A-Z]{1,5}\d{2,4}"
    r"|\w{0,60}Warning)\b).*)"
)
_ARROW = re.compile(rf" *+--> {_PATH}:(?P<at>\d+:\d+)$")
_UNDER_FILE = re.compile(r" ++(?P<at>\d+:\d+) ++(?P<message>(?:error|warning) .*)")
# One quick look at each line spares most output the parsing.
_MAY_OPEN = re.compile(rf"{_ONE_LINE.pattern}| *+--> | ++\d+:\d+ ")
_GUTTER = re.compile(r"[ \d]*+\|")
_BESIDE_GUTTER = re.compile(r"\d*+ *+[-+](?: |$)|\.\.\.$| += (?:note|help)|help: |note: ")
_LABEL = re.compile(r" ++\|[ |]*+[-^~_]*+ *+(.*)")
_CONTEXT = re.compile(r"^\S+: (?:In (?:\w+ )?(?:function|constructor)|At top level)")
_PYTHON_WARNING = re.compile(r"\w{0,60}Warning: ")
# pytest names the tests that raised a warning above it.
_WARNED_TEST = re.compile(r"^[^\s:]++(?:::\S|: \d++ warnings?$|:\d++$)")
_QUOTED = re.compile(r"[`'‘\"][^`'‘’\"]{1,80}[`'’\"]")
_CODE = re.compile(r"[A-Z]{1,5}\d{2,4}\b")
_ERRORS_SHOWN = 3
_PLACES_IN_A_LINE = 40


@attrs.define
class _Message:
    """One message: the `context` lines above it, its own `head`, and the `body` below."""

    path: str
    at: str
    text: str
    head: list[str]
    context: list[str] = attrs.Factory(list)
    body: list[str] = attrs.Factory(list)

    @property
    def serious(self) -> bool:
        return self.text.lower().startswith(("error", "fatal", "note", "[error"))

    def quotes(self, line: str) -> bool:
        """Whether a line below the message belongs to an excerpt of the source."""
        if _PYTHON_WARNING.match(self.text):
            indent = len(self.head[0]) - len(self.head[0].lstrip())
            return self.body[:1] == [line] and line.startswith(" " * (indent + 2))
        excerpt = any(map(_GUTTER.match, self.body[:2]))
        return bool(_GUTTER.match(line) or (excerpt and _BESIDE_GUTTER.match(line)))

    @property
    def detail(self) -> list[str]:
        """The part of the body that is no excerpt."""
        return [line for line in self.body if not self.quotes(line)]

    @property
    def labels(self) -> list[str]:
        """What an error's excerpt says under the source, such as the types that clash."""
        found = map(_LABEL.match, self.body if self.serious else ())
        return [label[1] for label in found if label and label[1]]

    @property
    def name(self) -> str:
        """The name by which a warning differs from others like it."""
        quoted = _QUOTED.search(self.text) if self.text.startswith("warning") else None
        return quoted[0] if quoted else ""


def group(lines: list[str], *, excerpts: bool) -> list[str] | None:
    """Give the shorter lines, or None if there are no such messages.

    The first few errors of a wording stay whole. Of warnings, the first of each kind does, if
    `excerpts`.
    """
    if sum(map(bool, map(_MAY_OPEN.match, lines))) < 2:
        return None
    items = _parse(lines)
    alike = defaultdict(list)
    for item in items:
        if isinstance(item, _Message):
            wording = item.text.replace(item.name, "…", 1) if item.name else item.text
            alike[wording, *item.detail, *item.labels].append(item)
    if sum(map(len, alike.values())) < 2:
        return None
    shown: dict[int, list[str]] = {}
    kinds: Counter[str] = Counter()
    for (wording, *_), messages in alike.items():
        first = messages[0]
        count = len(messages) if first.serious and len(messages) <= _ERRORS_SHOWN else 1
        kind = code[0] if (code := _CODE.match(wording)) else wording
        kinds[kind] += 1
        whole = first.serious or (excerpts and kinds[kind] == 1)
        for each in messages[:count]:
            shown[id(each)] = each.context + each.head + (each.body if whole else each.detail)
        shown[id(first)] += _places(messages[count:], first.name)
    return [
        line
        for item in items
        for line in ([item] if isinstance(item, str) else shown.get(id(item), []))
    ]


def _places(messages: list[_Message], name: str) -> list[str]:
    lines = []
    for start in range(0, len(messages), _PLACES_IN_A_LINE):
        batch = messages[start : start + _PLACES_IN_A_LINE]
        files = [
            f"{path}:" + ", ".join(m.at + (f" {m.name}" if m.name != name else "") for m in found)
            for path, found in itertools.groupby(batch, lambda message: message.path)
        ]
        kind = "error " if batch[0].text.lower().startswith(("error", "fatal", "[error")) else ""
        lines.append(f"  same {kind}at {len(batch)} more: {'; '.join(files)}")
    return lines


def _context(items: list[str | _Message], line: str) -> list[str]:
    """Give the last lines that only say where the message on `line` arose."""
    pattern = _WARNED_TEST if line.startswith("  ") and "Warning: " in line else _CONTEXT
    context = []
    for item in reversed(items):
        if not isinstance(item, str) or not pattern.match(item):
            break
        context.append(item)
    return context[::-1]


def _parse(lines: list[str]) -> list[str | _Message]:
    items: list[str | _Message] = []
    file = ""
    for line in lines:
        last = items[-1] if items else ""
        if len(line) > RULE_CHARACTERS:
            items.append(line)
        elif found := _ONE_LINE.match(line):
            file = ""
            if last == found["path"]:  # A heading, which the line itself repeats.
                items.pop()
            context = _context(items, line)
            text = (found["tag"] or "") + found["message"]
            message = _Message(found["path"], found["at"].replace(",", ":"), text, [line], context)
            items[len(items) - len(context) :] = [message]
        elif isinstance(last, str) and last[:1].strip() and (found := _ARROW.match(line)):
            items[-1] = _Message(found["path"], found["at"], last, [last, line])
        elif file and (found := _UNDER_FILE.match(line)):
            if last == file:
                items.pop()
            text = " ".join(found["message"].split())
            items.append(_Message(file, found["at"], text, [f"{file}:{found['at']} {text}"]))
        elif isinstance(last, _Message) and (line[:1].isspace() or last.quotes(line)):
            last.body.append(line)
        else:
            items.append(line)
            file = line if line[:1].strip() and re.search(r"\.\w+$", line) else ""
    # The blank line after a message goes with it.
    return [
        item for before, item in itertools.pairwise(["", *items]) if item or isinstance(before, str)
    ]
