"""Projects and tasks, and the records that they are stored as."""

from __future__ import annotations

import functools
import re
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, get_args

import attrs
from agent_guidance import Record, RecordFormat, Rule, redact_record
from agent_guidance_files import short

Status = Literal["pending", "in-progress", "blocked", "deferred", "done", "cancelled"]
STATUSES: tuple[Status, ...] = get_args(Status)
CLOSED: tuple[Status, ...] = ("done", "cancelled")
ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_NUMBER = re.compile(r"\d+")


def timestamp(ticks: int = 0) -> str:
    """Give the time now. Records made together add ticks, which keep them in order."""
    return _in_utc(datetime.now(UTC) + timedelta(microseconds=ticks))


def _in_utc(time: datetime) -> str:
    utc = time.astimezone(UTC) if time.tzinfo else time
    return utc.replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"


def _comparable(time: str) -> str:
    """Times are compared as text, so one that is typed in another zone or form is rewritten."""
    if not time or (time[10:11] == "T" and time.endswith("Z")):
        return time
    return _in_utc(datetime.fromisoformat(time))


def _distinct(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))


Id = Annotated[str, Rule("an id of up to 64 letters, digits, '.', '_' and '-'", ID.fullmatch)]
Scale = Annotated[int, Rule("a whole number from 1 to 10", lambda number: 1 <= number <= 10)]
Hours = Annotated[float, Rule("a number of hours, 0 or more", lambda hours: 0 <= hours < 1e9)]
Time = Annotated[
    str, Rule("an ISO 8601 time", lambda it: 1 < datetime.fromisoformat(it).year < 9999)
]


@attrs.frozen(kw_only=True)
class TaskProject:
    """A named group of tasks. `extra` holds the record's other keys, which are written back."""

    id: Id
    name: str
    description: str = ""
    created_at: Time = attrs.field(default="", converter=_comparable)
    updated_at: Time = attrs.field(default="", converter=_comparable)
    extra: dict[str, Any] = attrs.Factory(dict)

    @property
    def rank(self) -> str:
        """Sorts projects in the order of their creation."""
        return f"{self.created_at} {self.id}"


@attrs.frozen(kw_only=True)
class Task:
    """A task; a subtask is one with a parent. `extra` is as for a project."""

    id: Id
    name: str
    details: str = ""
    project_id: Id
    parent_id: Id | None = None
    status: Status = "pending"
    priority: Scale = 5
    complexity: Scale | None = None
    tags: tuple[str, ...] = attrs.field(default=(), converter=_distinct)
    depends_on: tuple[Id, ...] = attrs.field(default=(), converter=_distinct)
    estimated_hours: Hours | None = None
    actual_hours: Hours | None = None
    created_at: Time = attrs.field(default="", converter=_comparable)
    updated_at: Time = attrs.field(default="", converter=_comparable)
    extra: dict[str, Any] = attrs.Factory(dict)

    @property
    def is_open(self) -> bool:
        """Whether it is neither done nor cancelled."""
        return self.status not in CLOSED

    @property
    def rank(self) -> str:
        """Sorts tasks by their creation, and imported ones of one time by their numbers."""
        if "-" not in self.id:
            return self.created_at
        return f"{self.created_at} {_NUMBER.sub(lambda found: found[0].zfill(8), self.id)}"

    @functools.cached_property
    def title(self) -> str:
        """Its name, fit to be shown."""
        return short(self.name)

    @functools.cached_property
    def summary(self) -> str:
        """The start of its details, fit to be shown on one line."""
        return short(self.details, 200)

    @functools.cached_property
    def shown(self) -> Record:
        """Its record, without any secret that an earlier release or a hand edit let into it."""
        record = to_record(self)
        texts = {key: record[key] for key in ("name", "details", "tags") if key in record}
        known = {key: value for key, value in record.items() if key not in self.extra}
        return known | redact_record(texts | self.extra)


COLLECTIONS = {TaskProject: "projects", Task: "tasks"}
FORMATS: dict[type, RecordFormat[Any]] = {
    kind: RecordFormat(kind, camel_case=True) for kind in COLLECTIONS
}
# For each key of a stored record, its attribute.
FIELDS = {
    kind: {key: attribute for attribute, key in each.keys.items() if key not in ("id", "extra")}
    for kind, each in FORMATS.items()
}


def fold(text: str) -> str:
    """Give what two names share if they differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def parse(kind: type[Any], id_: str, record: Record) -> Any:
    """Read a stored project or task, or raise a `ValueError` that names the key at fault."""
    fields = FIELDS[kind]
    known = {key: value for key, value in record.items() if key in fields and value != ""}
    extra = {key: value for key, value in record.items() if key not in fields}
    return FORMATS[kind].read(known | {"id": id_, "extra": extra})


def to_record(item: TaskProject | Task) -> Record:
    """Give the record to store, without the fields that are not set."""
    record = FORMATS[type(item)].write(item)
    known = {key: record[key] for key in FIELDS[type(item)] if record[key] not in (None, "", [])}
    return known | item.extra
