"""Turns records into attrs objects and back, and finds the secrets in a record."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, Literal, TypeVar, get_args, get_origin

import attrs
import cattrs
from cattrs.cols import homogenous_tuple_structure_factory
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from .._convert import in_camel_case
from .._secrets import find_secret, redact
from .protocol import Record

T = TypeVar("T")
_LONGEST_CREDENTIAL = 500


@attrs.frozen
class Rule:
    """A condition on a field: `Annotated[int, Rule("an even number", lambda n: n % 2 == 0)]`.

    Attributes:
        description: Completes the message "'count' must be …".
        holds: Whether a value of the right type is allowed.
    """

    description: str
    holds: Callable[[Any], object]


class RecordFormat(Generic[T]):
    """Reads and writes the records of one attrs class, strictly and with plain messages.

    Fields may be text, numbers, booleans, `datetime`, `Literal`, `dict[str, Any]`,
    `tuple[X, ...]` and other attrs classes, each optional or with a `Rule`. An unknown key is an
    error, so that a record from a newer release is never written back without it.

    Args:
        kind: The class.
        camel_case: Store the attribute `parent_id` under the key `parentId`.

    Attributes:
        keys: The record's key for each attribute.
    """

    def __init__(self, kind: type[T], *, camel_case: bool = False) -> None:
        self._kind: Any = kind
        self._camel_case = camel_case
        self.keys = self._keys(kind)

    def read(self, record: Record) -> T:
        """Give the object, or raise a `ValueError` that names the key. Null is taken as absent."""
        given = {key: value for key, value in record.items() if value is not None}
        item: T = self._structure(given, self._kind, "")
        return item

    def read_field(self, attribute: str, value: object) -> Any:
        """Convert and check the value of one field, as `read` would."""
        kind = attrs.fields_dict(attrs.resolve_types(self._kind))[attribute].type
        return self._structure(value, kind, self.keys[attribute])

    def write(self, item: T) -> Record:
        """Give the record, with every field."""
        record: Record = self._converter.unstructure(item)
        return record

    def _structure(self, value: object, kind: Any, key: str) -> Any:
        try:
            return self._converter.structure(value, kind)
        except (cattrs.BaseValidationError, ValueError) as error:
            raise ValueError(_explain(error, repr(key) if key else "it", self.keys)) from None

    def _keys(self, kind: Any) -> dict[str, str]:
        names = attrs.fields_dict(kind)
        return {name: in_camel_case(name) if self._camel_case else name for name in names}

    @functools.cached_property
    def _converter(self) -> cattrs.Converter:
        """Built on first use, since generating its functions would slow every start."""
        converter = cattrs.Converter(
            forbid_extra_keys=True, unstruct_collection_overrides={tuple: list}
        )

        def renames(kind: Any) -> dict[str, Any]:
            return {name: override(rename=key) for name, key in self._keys(kind).items()}

        def read_object(kind: Any) -> Callable[[Any, Any], Any]:
            read = make_dict_structure_fn(kind, converter, **renames(kind))
            return lambda value, _: read(_of_type(dict, "an object", value), kind)

        def read_list(kind: Any) -> Callable[[Any, Any], Any]:
            read = homogenous_tuple_structure_factory(kind, converter)
            return lambda value, _: read(_of_type((list, tuple), "a list", value), kind)

        def read_ruled(kind: Any) -> Callable[[Any, Any], Any]:
            inner, rule = get_args(kind)
            return functools.partial(_ruled, converter.get_structure_hook(inner), inner, rule)

        converter.register_structure_hook_factory(attrs.has, read_object)
        converter.register_structure_hook_factory(_is(tuple), read_list)
        converter.register_structure_hook_factory(_is(Annotated), read_ruled)
        converter.register_structure_hook_func(_is(Literal), _choice)
        converter.register_structure_hook_func(
            _is(dict), lambda value, _: _of_type(dict, "an object", value)
        )
        converter.register_structure_hook(str, lambda value, _: _of_type(str, "text", value))
        converter.register_structure_hook(bool, lambda it, _: _of_type(bool, "true or false", it))
        converter.register_structure_hook(int, _whole_number)
        converter.register_structure_hook(float, _number)
        converter.register_structure_hook(datetime, _time)
        converter.register_unstructure_hook(datetime, _stamp)
        converter.register_unstructure_hook_factory(
            attrs.has, lambda kind: make_dict_unstructure_fn(kind, converter, **renames(kind))
        )
        return converter


def secrets_in(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Give each text of a JSON value that holds a secret, after its key, such as `metadata.db`."""
    if isinstance(value, str):
        if find_secret(text := _with_name(key.rpartition(".")[2], value)):
            yield key, text
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from secrets_in(item, f"{key}.{name}" if key else name)
            if key:
                yield from secrets_in(name, f"{key}.")
    elif isinstance(value, list | tuple):
        for item in value:
            yield from secrets_in(item, key)


def redact_record(value: T, key: str = "") -> T:
    """Give a copy of a JSON value with each secret replaced, as `redact` does for text."""
    copy: Any = value
    if isinstance(value, str):
        copy = redact(value)
        named = _with_name(key, value)
        if copy == value and named != value and (found := find_secret(named)):
            copy = f"[redacted:{found[0]}]"
    elif isinstance(value, dict):
        copy = {redact(name): redact_record(item, name) for name, item in value.items()}
    elif isinstance(value, list | tuple):
        copy = type(value)(redact_record(item, key) for item in value)
    result: T = copy
    return result


def _with_name(key: str, text: str) -> str:
    """A value such as a password is a secret only because of the key that it is stored under."""
    one_word = len(text) < _LONGEST_CREDENTIAL and len(text.split()) == 1
    return f'"{key}": "{text}"' if key and one_word else text


def _explain(error: BaseException, subject: str, keys: dict[str, str]) -> str:
    """Put the first of cattrs's nested errors into a sentence."""
    while isinstance(error, cattrs.BaseValidationError):
        error = error.exceptions[0]
        for note in () if isinstance(error, KeyError) else getattr(error, "__notes__", ()):
            if isinstance(note, cattrs.IterableValidationNote):
                subject = f"an item of {subject}"
            elif isinstance(note, cattrs.AttributeValidationNote):
                subject = repr(keys.get(note.name, note.name))
    if isinstance(error, KeyError):
        return f"{subject} lacks {error}"
    if isinstance(error, cattrs.ForbiddenExtraKeysError):
        return f"{subject} has the unknown key {min(error.extra_fields)[:60]!r}"
    return f"{subject} must be {error}"


def _is(origin: Any) -> Callable[[Any], bool]:
    return lambda kind: get_origin(kind) is origin


def _of_type(kind: Any, description: str, value: Any) -> Any:
    if not isinstance(value, kind):
        raise ValueError(description)
    return value


def _ruled(read: Callable[[Any, Any], Any], kind: Any, rule: Rule, value: Any, _: Any) -> Any:
    try:
        if rule.holds(converted := read(value, kind)):
            return converted
    except (cattrs.BaseValidationError, ValueError):
        pass
    raise ValueError(rule.description)


def _choice(value: object, kind: Any) -> object:
    choices = get_args(kind)
    wanted = value.strip().lower() if isinstance(value, str) else value
    if wanted not in choices:
        raise ValueError(f"one of {', '.join(map(str, choices))}")
    return choices[choices.index(wanted)]


def _number(value: Any, _: object) -> Any:
    if not (type(value) is int or (type(value) is float and math.isfinite(value))):
        raise ValueError("a number")
    return value


def _whole_number(value: Any, _: object) -> int:
    if not (type(value) is int or (type(value) is float and value.is_integer())):
        raise ValueError("a whole number")
    return int(value)


def _time(value: Any, _: object) -> datetime:
    """A time with no zone is in UTC."""
    try:
        time = datetime.fromisoformat(value)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        raise ValueError("an ISO 8601 time") from None


def _stamp(time: datetime) -> str:
    precision = "microseconds" if time.microsecond % 1000 else "milliseconds"
    return time.isoformat(timespec=precision).replace("+00:00", "Z")
