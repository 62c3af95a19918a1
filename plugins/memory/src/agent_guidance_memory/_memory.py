"""A memory, its rules, and its stored form."""

from __future__ import annotations

import functools
import json
import re
import unicodedata
from datetime import UTC, datetime
from typing import Any

import attrs
from agent_guidance import (
    GuidanceError,
    Record,
    RecordFormat,
    redact,
    redact_record,
    refuse_secret,
    secrets_in,
)
from agent_guidance_files import short

FORMAT = 1
LIMITS = {"title": 50, "category": 100, "query": 1000}
ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_STANDS_ALONE = 4  # Words. Shorter content, such as "yes", means nothing without its title.
UNDATED = datetime.fromtimestamp(0, UTC)


def now() -> datetime:
    """Give the time."""
    return datetime.now(UTC)


def fold(text: str) -> str:
    """Give the form in which titles and categories are compared."""
    return _spaced(text).casefold()


@attrs.frozen
class Memory:
    """A note.

    Attributes:
        written_at: When its content was last stated. Of two close memories, the later ranks first.
        other_titles: Under which the same content was saved again.
        projects: In a store for all projects, the keys of those in which it was saved.
    """

    id: str
    title: str
    content: str
    category: str = ""
    metadata: dict[str, Any] = attrs.Factory(dict)
    created_at: datetime = UNDATED
    updated_at: datetime = attrs.Factory(lambda self: self.created_at, takes_self=True)
    written_at: datetime = attrs.Factory(lambda self: self.updated_at, takes_self=True)
    other_titles: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()

    @property
    def titles(self) -> tuple[str, ...]:
        """Every title, the first one first."""
        return (self.title, *self.other_titles)

    @functools.cached_property
    def shown(self) -> Memory:
        """The memory without any secret that an earlier release or a hand edit let into it."""
        return attrs.evolve(
            self,
            title=redact(self.title),
            content=redact(self.content),
            category=self.category and redact(self.category),
            metadata=redact_record(self.metadata),
            other_titles=redact_record(self.other_titles),
        )

    @functools.cached_property
    def short_title(self) -> str:
        """Its title, fit to be shown in a list."""
        return short(self.title, 200)

    def text_key(self) -> str:
        """Give what two memories with the same text share, however it is spaced."""
        content = _spaced(self.content)
        alone = content.count(" ") + 1 >= _STANDS_ALONE or len(content) >= 40
        return content if alone else f"{fold(self.title)}\n{content}"

    def merged(self, again: Memory) -> Memory:
        """Add what a second saving of the same text brings, replacing nothing."""
        known = fold(again.title) in map(fold, self.titles)
        return attrs.evolve(
            self,
            category=self.category or again.category,
            metadata={**again.metadata, **self.metadata},
            other_titles=self.other_titles if known else (*self.other_titles, again.title),
            projects=tuple(dict.fromkeys(self.projects + again.projects)),
        )

    def to_record(self) -> Record:
        """Give the stored form, without what is empty."""
        record = {"format": FORMAT, **_RECORDS.write(self)}
        # Once edited, it has its own `writtenAt`, so that two branches' edits merge rightly.
        if self.created_at == self.updated_at == self.written_at:
            del record["writtenAt"]
        return {key: record[key] for key in _KEYS if record.get(key)}

    def to_data(self) -> dict[str, Any]:
        """Give the form that `--json` and the Python API show."""
        data = {"id": self.id, "category": None, "metadata": {}, **self.shown.to_record()}
        return {key: value for key, value in data.items() if key not in ("format", "projects")}

    @classmethod
    def from_record(cls, id_: str, record: Record) -> Memory:
        """Read the stored form, or raise a `ValueError` that names the cause.

        Limits of length bind only what a tool is given, so an import or an editor loses nothing.
        """
        if (found := record.get("format", FORMAT)) != FORMAT:
            raise ValueError(f"its format is {found!r}, and this release reads {FORMAT}")
        fields = {key: value for key, value in record.items() if key != "format" and value != ""}
        memory = _RECORDS.read(fields | {"id": id_})
        if not memory.title.strip() or not memory.content.strip():
            raise ValueError("it needs both 'title' and 'content'")
        return memory


_RECORDS = RecordFormat(Memory, camel_case=True)
# In the order of a stored file's lines.
_KEYS = (
    *("format", "title", "otherTitles", "category", "content", "metadata", "projects"),
    *("createdAt", "updatedAt", "writtenAt"),
)


def clean(name: str, text: str) -> str:
    """Trim an argument; refuse it if it is blank or too long, or would store a secret."""
    if name != "query":
        refuse_secret(name, text)
    text = text.strip()
    if not text and name != "category":
        raise GuidanceError("INVALID_ARGUMENT", f"'{name}' is blank.")
    if name in LIMITS and (length := len(unicodedata.normalize("NFC", text))) > LIMITS[name]:
        raise GuidanceError(
            "INVALID_ARGUMENT", f"'{name}' has {length:,} characters; the most is {LIMITS[name]:,}."
        )
    return text


def clean_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """Give a copy in JSON values, or refuse what cannot or may not be stored."""
    try:
        text = json.dumps(metadata, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError) as error:
        raise GuidanceError("INVALID_ARGUMENT", f"'metadata' is not JSON: {error}.") from None
    text.encode()  # Half a surrogate pair cannot be stored.
    copy = dict(json.loads(text))
    for _, value in secrets_in(copy, "metadata"):
        refuse_secret("metadata", value)
    return copy


def _spaced(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
