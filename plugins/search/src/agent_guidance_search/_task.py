"""Reads a task, which may be one line or a whole issue, into its kinds of evidence.

Every pattern here meets outside text. Each is anchored or starts only at the edge of a word, and
gives nothing back, so that reading takes linear time.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Iterator, Sequence

import attrs

from ._frames import Frame, read_frames

_MOST_CHARACTERS = 30_000
_TITLE_CHARACTERS = 300
_SHORT_LINE = 100

_FENCE = re.compile(r"\s*+(?:```|~~~)(?!.*(?:```|~~~))")
_HEADING = re.compile(r"\s*+(?:#{1,6}+ (.*)|\*\*([^*]++)\*\*:?\s*+$|([A-Z][\w /]{2,40}+):?\s*+$)")
# The headings of issue templates. Under the first kind stands what the reporter has installed.
_ABOUT_SETUP = re.compile(r"(?i)\b(?:versions?|environment|system|platform|os|checklist)\b")
_ABOUT_REPORT = re.compile(
    r"(?i)\b(?:descri(?:be|ption)|summary|reproduc\w*+|expect\w*+|actual|behaviou?r|additional"
    r"|happen\w*+|screenshots?|context|problem|solution|outcome|results?|details)\b"
)
_PLEDGE = re.compile(r"\s*+[-*] \[[ xX]\] (?:I\b|Check|Search|This is)")
_VERSION = re.compile(r"(?<![\w.])v?\d++\.\d")
_CALL_OR_ASSIGNMENT = re.compile(r"\w[(\[]| = ")
_WORD = re.compile(r"(?<![\w.+-])[^\W\d][\w.+-]*+")
_SETTING = re.compile(r"[\s*|-]*+[\w./ -]{1,40}+[*]*+:[\s*]*+(?:None|\S++)\s*+$")
_CODE_LINE = re.compile(r"\t| {4}|>>> |\.\.\. |\$ |In \[\d|(?:from \S++ )?import \S++(?:$|,| as )")
_LIST_ITEM = re.compile(r"\s*+(?:[-*]|\d++\.) ")
_URL = re.compile(r"\bhttps?://[^\s<>()\[\]\"'`]++")
_SOURCE_LINK = re.compile(r"/(?:blob|tree)/[^/]++/([^#?]++)(?:[^#]*+#L(\d{1,7}))?")
_PATH = re.compile(r"(?<![\w./\\@-])([\w./\\@-]++)(?::(\d{1,7})|#L(\d{1,7})|,? line (\d{1,7}))?")
_FILE_NAME = re.compile(r"\w\.[A-Za-z][A-Za-z\d]{0,6}$|(?:^|/)[A-Z][a-z]{1,10}file$")
_NAME = re.compile(r"(?<![\w$])[\w$]++(?:(?:\.|::|#|->|\\)[A-Za-z_$][\w$]*+)*+")
_CODE_LIKE = re.compile(r"[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|_|\w\w(?:\.|::|#|->|\\)\w")
_SEPARATOR = re.compile(r"::|#|->|\\")
_BACKTICKED = re.compile(r"`([^`\n]{1,200}+)`")
_QUOTED = re.compile(r"\"([^\"\n]{8,200}+)\"|“([^“”\n]{8,200}+)”|(?<!\w)'([^'\n]{8,200}+)'(?!\w)")
_ERROR = re.compile(r"(?i)(?:error|exception|warning|panic|fatal|failed)\]?: (\S.*)")


@attrs.frozen
class Task:
    """What a task says, without its version lists and the boilerplate of an issue template.

    Attributes:
        title: The first line, or its first sentence if that line is long.
        prose: The sentences after the title.
        code: Code samples and program output, without the lines that are frames.
        messages: Error messages and quoted phrases.
        names: What is written as an identifier in the title or prose, in order. Parts are joined
            by dots, so `Cart::total` is `Cart.total`.
        code_names: The identifiers of `code` that are called or are more than a plain word.
        paths: What looks like a file's path, with the line number given for it or 0.
        frames: The frames of its tracebacks, innermost first.
    """

    title: str
    prose: str = ""
    code: str = ""
    messages: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    code_names: tuple[str, ...] = ()
    paths: tuple[tuple[str, int], ...] = ()
    frames: tuple[Frame, ...] = ()

    @property
    def gist(self) -> str:
        """The title and the prose: what the task is about, in its author's words."""
        return f"{self.title}\n{self.prose}".strip()

    @property
    def text(self) -> str:
        """The title, the prose and the code."""
        return f"{self.gist}\n{self.code}".strip()


@functools.lru_cache(16)
def read_task(text: str) -> Task:
    """Read a task. The result is cached, so that the sections of a briefing share it."""
    if len(text) > _MOST_CHARACTERS:
        # A long log has its cause at the end.
        text = f"{text[: _MOST_CHARACTERS * 2 // 3]}\n{text[-_MOST_CHARACTERS // 3 :]}"
    lines = _without_comments(text.replace("\u200b", "").lstrip("\ufeff")).strip().splitlines()
    frames, frame_lines = read_frames(lines)
    kept = [line for number, line in enumerate(lines) if number not in frame_lines]
    paths = tuple(dict.fromkeys(_paths("\n".join(kept))))
    kept = [_URL.sub(_link_words, line) for line in kept]
    title, rest = "", kept
    if 0 in frame_lines:
        # A bare traceback is best summed up by its error.
        title = next(filter(_ERROR.search, reversed(kept)), "").strip()[:_TITLE_CHARACTERS]
        rest = [line for line in kept if line.strip() != title]
    elif kept and not _FENCE.match(kept[0]):
        title, remainder = _split_title(kept[0].lstrip("# "))
        rest = [remainder, *kept[1:]]
    prose, code = _prose_and_code(rest)
    gist = f"{title}\n{prose}"
    return Task(
        title,
        prose,
        code,
        messages=_distinct(_messages(gist, code)),
        names=_distinct(_names(gist, capitals=True)),
        code_names=_distinct(_names(code, capitals=False)),
        paths=paths,
        frames=frames,
    )


def _without_comments(text: str) -> str:
    """Drop the HTML comments that start a line: a template's instructions to the reporter."""
    first, *others = f"\n{text}".split("\n<!--")
    return "\n".join([first, *(each.split("-->", 1)[-1] for each in others)])


def _split_title(line: str) -> tuple[str, str]:
    if len(line) <= _TITLE_CHARACTERS:
        return line.strip(), ""
    end = line.find(". ", 0, _TITLE_CHARACTERS) + 1 or line.rfind(" ", 0, _TITLE_CHARACTERS) + 1
    return line[: end or _TITLE_CHARACTERS].strip(), line[end or _TITLE_CHARACTERS :].strip()


def _prose_and_code(lines: Sequence[str]) -> tuple[str, str]:
    prose: list[str] = []
    code: list[str] = []
    fenced = about_setup = False
    lines = [line for line in lines if line.strip()]
    versions = [False, *map(_gives_version, lines), False]
    for number, line in enumerate(lines):
        if _FENCE.match(line):
            fenced = not fenced
            continue
        if not fenced and (heading := _HEADING.match(line)):
            words = heading[heading.lastindex or 0]
            # A line with no markup is a heading only if it has a template's words and few others.
            if not heading[3] or len(words.split()) <= 3:
                about_setup = len(words.split()) <= 8 and bool(_ABOUT_SETUP.search(words))
                if about_setup or (len(words.split()) <= 6 and _ABOUT_REPORT.search(words)):
                    continue
        before, own, after = versions[number : number + 3]
        is_listed = own and (before or after)
        if is_listed or _PLEDGE.match(line) or (about_setup and _describes_setup(line)):
            continue
        if fenced or (_CODE_LINE.match(line) and not _LIST_ITEM.match(line)):
            code.append(line)
        else:
            prose.append(line.strip())
    return "\n".join(prose), "\n".join(code)


def _gives_version(line: str) -> bool:
    """Whether a line could belong to a list of what is installed, like `numpy: 1.26.0`."""
    if len(line) > _SHORT_LINE or _CALL_OR_ASSIGNMENT.search(line) or _ERROR.search(line):
        return False
    return bool(_VERSION.search(line)) and 0 < len(_WORD.findall(line)) <= 3


def _describes_setup(line: str) -> bool:
    """Whether a line under a heading such as "Environment" is no sentence, like `OS: Linux`."""
    words = len(_WORD.findall(line))
    is_brief = len(line) <= _SHORT_LINE or words <= 8
    return words <= 3 or bool(_SETTING.match(line) or (is_brief and _VERSION.search(line)))


def _link_words(link: re.Match[str]) -> str:
    """Keep a link's last part, which often names its subject."""
    last = link[0].rstrip("/.,").split("/")[3:][-1:]
    return "" if not last or any(map(str.isdigit, last[0])) else last[0]


def _paths(text: str) -> Iterator[tuple[str, int]]:
    for link in _URL.findall(text):
        if source := _SOURCE_LINK.search(link):
            yield source[1].rstrip(".,"), int(source[2] or 0)
    for word, *numbers in _PATH.findall(_URL.sub(" ", text)):
        path = word.replace("\\", "/").rstrip(".").removeprefix("./")
        if _FILE_NAME.search(path[-20:]):
            yield path, int("".join(numbers) or 0)


def _names(text: str, *, capitals: bool) -> Iterator[str]:
    """Give identifiers; with `capitals`, also capitalised words inside a sentence."""
    marked = {name for span in _BACKTICKED.findall(text) for name in _NAME.findall(span)}
    for match in _NAME.finditer(text):
        name, start = match[0], match.start()
        before = text[max(start - 2, 0) : start]
        in_sentence = before[:1].isalnum() or before[-1:] in ("@", "/")
        if not name[0].isdigit() and (
            name in marked
            or _CODE_LIKE.search(name)
            or text.startswith("(", match.end())
            or (capitals and name[0].isupper() and len(name) > 2 and in_sentence)
        ):
            yield _SEPARATOR.sub(".", name)


def _messages(gist: str, code: str) -> Iterator[str]:
    errors = _ERROR.findall(f"{gist}\n{code}")
    quotes = ["".join(groups) for groups in _QUOTED.findall(gist)]
    for each in (*errors, *quotes, *_BACKTICKED.findall(gist)):
        if len(each.split()) >= 3:
            yield each.strip()[:300]


def _distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))
