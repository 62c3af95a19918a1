"""Reads YAML as JSON values, within limits, and finds the line of any key."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from .shapes import Problem, Where

MAX_BYTES = 2 << 20
MAX_DEPTH = 64
MAX_VALUES = 500_000
_TAG = "tag:yaml.org,2002:"


class _Loader(yaml.CSafeLoader):
    """Dates stay text, and what JSON cannot hold is refused."""


for _name in ("timestamp", "value"):
    _Loader.add_constructor(_TAG + _name, _Loader.construct_yaml_str)  # type: ignore[type-var]
for _name in ("binary", "set", "omap", "pairs"):
    _Loader.add_constructor(_TAG + _name, _Loader.construct_undefined)  # type: ignore[type-var]


class Parsed(NamedTuple):
    """A YAML text.

    Attributes:
        fault: Why it could not be read, and on which line.
        repeats: The keys that stand twice in one mapping.
    """

    data: Any = None
    tree: yaml.Node | None = None
    fault: tuple[Problem, int] | None = None
    repeats: tuple[Where, ...] = ()

    def line(self, where: Where) -> int:
        """Give the line of a place, or of the nearest place above it that exists."""
        node, line = self.tree, self.fault[1] if self.fault else 1
        for part in where:
            if isinstance(node, yaml.MappingNode):
                found = [pair for pair in node.value if pair[0].value == str(part)]
            elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
                found = [(each, each) for each in node.value[part : part + 1]]
            else:
                found = []
            if not found:
                break
            key, node = found[-1]
            line = key.start_mark.line + 1
        return line


def read(path: Path) -> Parsed:
    """Parse a file."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            return Parsed(fault=(Problem((), f"is not a file of at most {MAX_BYTES:,} bytes"), 1))
        return parse(path.read_bytes())
    except OSError as error:
        return Parsed(fault=(Problem((), f"cannot be read: {error.strerror}"), 1))


def parse(text: str | bytes) -> Parsed:
    """Parse one document."""
    trail: list[_OpenCollection] = []
    try:
        repeats = tuple(_check_events(text, trail))
        loader = _Loader(text)
        tree = loader.get_single_node()
        data = None if tree is None else loader.construct_document(tree)
        return Parsed(data, tree, None, repeats)
    except (yaml.YAMLError, ValueError, LookupError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or " ".join(str(error).split())
        problem = Problem(_place(trail), f"bad YAML: {cause}")
        return Parsed(fault=(problem, mark.line + 1 if mark else 1))


class _OpenCollection:
    """A list or mapping whose end has not come yet."""

    def __init__(self, event: Any, before: int) -> None:
        self.is_mapping = isinstance(event, yaml.MappingStartEvent)
        self.anchor, self.before = event.anchor, before
        self.count = 0
        self.keys: set[str] = set()
        self.at: str | int | None = None


def _place(trail: list[_OpenCollection]) -> Where:
    return tuple(each.at for each in trail if each.at is not None)


def _check_events(text: str | bytes, trail: list[_OpenCollection]) -> Iterator[Where]:
    """Give repeated keys, and refuse what would overflow libyaml's stack or expand without end."""
    sizes: dict[str | None, int] = {}
    values = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionEndEvent):
            ended = trail.pop()
            sizes[ended.anchor] = values - ended.before
        if not isinstance(event, yaml.NodeEvent):
            continue
        if trail:
            parent = trail[-1]
            if not parent.is_mapping:
                parent.at = parent.count
            elif parent.count % 2 == 0:
                parent.at = key = getattr(event, "value", "?")
                if key in parent.keys and key != "<<":
                    yield _place(trail)
                parent.keys.add(key)
            parent.count += 1
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            trail.append(_OpenCollection(event, values))
            sizes[event.anchor] = MAX_VALUES  # An alias inside its own anchor never ends.
        if len(trail) > MAX_DEPTH or values > MAX_VALUES:
            del trail[4:]
            limits = f"over {MAX_DEPTH} levels deep or {MAX_VALUES:,} values"
            mark: Any = event.start_mark
            raise yaml.MarkedYAMLError(problem=limits, problem_mark=mark)
