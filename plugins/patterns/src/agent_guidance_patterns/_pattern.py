"""A pattern, its rules, and its stored form."""

from __future__ import annotations

import functools
import hashlib
import textwrap
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

import attrs
from agent_guidance import GuidanceError, Record, RecordFormat, Rule, redact, refuse_secret

from . import _errors, _stacks

FORMAT = 1
MAX_CHARACTERS = 100_000
MAX_STACK_CHARACTERS = 200
_RATINGS_KEPT = 30
_OBSERVED_LIFE = timedelta(days=90)
_SUMMARY_CHARACTERS = 120

Rate = Annotated[float, Rule("a number from 0 to 1", lambda rate: 0 <= rate <= 1)]
Count = Annotated[int, Rule("a whole number, such as 0 or 12", lambda count: count >= 0)]


def now() -> str:
    """Give the time as it is stored."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@attrs.frozen
class Origin:
    """Where a pattern was learned.

    Attributes:
        project: One of the project's keys; empty if there was no project.
        name: The project's name, for people to read.
    """

    tech_stack: str
    project: str = ""
    name: str = ""


@attrs.frozen
class Rating:
    """The success rate that one piece of feedback left."""

    at: str
    rate: Rate


@attrs.frozen
class Pattern:
    """Code that worked; with an `error`, the fix for it.

    Attributes:
        observed: Nobody stored it: a hook saw it mend a failing command.
    """

    code: str
    error: str
    origins: tuple[Origin, ...]
    success_rate: Rate = 0.5
    successes: Count = 0
    failures: Count = 0
    history: tuple[Rating, ...] = ()
    created_at: str = attrs.Factory(now)
    observed: bool = False

    @property
    def last_used(self) -> str:
        """When it was stored or last rated."""
        return self.history[-1].at if self.history else self.created_at

    @property
    def expired(self) -> bool:
        """Whether it was only observed, and has not been used for long."""
        return self.observed and self.last_used < (datetime.now(UTC) - _OBSERVED_LIFE).isoformat()

    @property
    def standing(self) -> str:
        """Its success rate and whether it was observed, in words."""
        return f"{self.success_rate:.0%} success" + (", observed" if self.observed else "")

    @property
    def type(self) -> str:
        """`pattern` or `error_fix`."""
        return "error_fix" if self.error else "pattern"

    @property
    def votes(self) -> int:
        """How much feedback it has had."""
        return self.successes + self.failures

    @functools.cached_property
    def headline(self) -> str:
        """The line of its error that says most, or with no error the start of its code."""
        return _errors.headline(self.error) if self.error else self.code_summary

    @property
    def code_summary(self) -> str:
        """Its code on one line, cut short. This tells two fixes for one error apart."""
        line = " ".join(self.code.strip()[: 4 * _SUMMARY_CHARACTERS].split())
        return line if len(line) <= _SUMMARY_CHARACTERS else f"{line[:_SUMMARY_CHARACTERS]}…"

    @functools.cached_property
    def signature(self) -> list[str]:
        """The words by which its error is recognised when it happens again."""
        return _errors.stable_words(self.headline) if self.error else []

    def derive_id(self, project: str = "") -> str:
        """Give the id that all duplicates share, or those of one project if its key is given."""
        lines = [line.rstrip() for line in self.code.splitlines() if line.strip()]
        error = " ".join(self.signature) if _errors.is_telling(self.signature) else None
        text = f"{error or _errors.gist(self.error)}\0" + textwrap.dedent("\n".join(lines))
        text += f"\0{project}" if project else ""
        return "p" + hashlib.blake2b(text.encode(), digest_size=6).hexdigest()

    def checked(self) -> Pattern:
        """Give the pattern back, if it may be stored."""
        check_text("code", self.code)
        if self.error:
            check_text("error", self.error)
        for origin in self.origins:
            check_stack(origin.tech_stack)
        return self

    def redacted(self) -> Pattern:
        """Give the pattern without any secret that an earlier release let into it."""
        code, error = redact(self.code), redact(self.error)
        if (code, error) == (self.code, self.error):
            return self
        return attrs.evolve(self, code=code, error=error)

    def rated(self, success: bool) -> Pattern:
        """Take in one piece of feedback."""
        rate = 0.9 * self.success_rate + 0.1 * success
        return attrs.evolve(
            self,
            success_rate=rate,
            successes=self.successes + success,
            failures=self.failures + (not success),
            history=(*self.history, Rating(now(), round(rate, 4)))[-_RATINGS_KEPT:],
        )

    def unrated(self, success: bool) -> Pattern:
        """Take back the last piece of feedback, which had that outcome."""
        if not (self.successes if success else self.failures):
            return self
        return attrs.evolve(
            self,
            success_rate=min(1.0, max(0.0, (self.success_rate - 0.1 * success) / 0.9)),
            successes=self.successes - success,
            failures=self.failures - (not success),
            history=self.history[:-1],
        )

    def merged(self, duplicate: Pattern) -> Pattern:
        """Keep this text, the origins of both, and the feedback of the one that has more."""
        origins: dict[object, Origin] = {}
        for each in (*self.origins, *duplicate.origins):
            origins.setdefault((each.project, *_stacks.parse(each.tech_stack).items()), each)
        return attrs.evolve(
            duplicate if duplicate.votes > self.votes else self,
            code=self.code,
            error=self.error,
            created_at=self.created_at,
            observed=self.observed and duplicate.observed,
            origins=tuple(origins.values()),
        )

    def to_record(self) -> Record:
        """Give the stored form."""
        record = {"format": FORMAT, **_RECORDS.write(self)}
        if not self.observed:
            del record["observed"]  # Only observed fixes, which are never shared, have this key.
        return record

    @classmethod
    def from_record(cls, record: Any) -> Pattern:
        """Read the stored form, or raise a `ValueError` that names the cause."""
        if not isinstance(record, dict):
            raise ValueError("it is not a JSON object")
        fields = dict(record)
        if (found := fields.pop("format", None)) != FORMAT:
            raise ValueError(f"its format is {found!r}, and this release reads {FORMAT}")
        if not (pattern := _RECORDS.read(fields)).origins:
            raise ValueError("'origins' must be a list of one or more")
        return pattern


_RECORDS = RecordFormat(Pattern)


def check_text(name: str, text: str, limit: int = MAX_CHARACTERS, *, stored: bool = True) -> None:
    """Refuse text that is blank or too long, or that would put a secret in the store."""
    if not text.strip():
        raise GuidanceError("INVALID_ARGUMENT", f"'{name}' is blank.")
    if len(text) > limit:
        raise GuidanceError(
            "INVALID_ARGUMENT", f"'{name}' has {len(text):,} characters; the most is {limit:,}."
        )
    if stored:
        refuse_secret(name, text)


def check_stack(text: str) -> _stacks.Parts:
    """Parse a stack, which must name something."""
    check_text("tech_stack", text, MAX_STACK_CHARACTERS)
    if not (parts := _stacks.parse(text)):
        raise GuidanceError(
            "INVALID_ARGUMENT", "'tech_stack' names nothing. Write it as django@5+python."
        )
    return parts
