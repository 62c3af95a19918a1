"""Finds the files, lines and definitions of the project that a task names outright."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import attrs
from agent_guidance_search import Task

from .._index.files import is_test
from .._index.graph import Graph
from .._operations.routes import find_routes

_MOST_NAMES, _MOST_PATHS, _MOST_FRAMES = 25, 20, 80
_OTHER_FOLDER = 0.3
_PLAIN_WORD = re.compile(r"\b[A-Za-z_]\w{2,}")
_INSTALLED = re.compile(r"/(?:site-packages|dist-packages|node_modules|vendor|python\d[\d.]*)/")


class Spot(NamedTuple):
    """A place that a task points at. `line` is 0 and `function` empty where it does not say.

    Attributes:
        weight: 1 for a plain case; less for an outer frame, or where several files fit.
    """

    path: str
    line: int
    function: str
    weight: float


@attrs.frozen
class Mentions:
    """What a task names.

    Attributes:
        paths: The files and lines that it gives, and the handlers of a route in its title.
        frames: Those of its tracebacks that are in the project, innermost first.
        names: For `title`, `prose`, `code` and `word` (a plain word of the title): the path and
            name of each definition so named, with 1 divided by the number of files that have one.
    """

    paths: list[Spot]
    frames: list[Spot]
    names: dict[str, dict[tuple[str, str], float]]


def find_mentions(task: Task, graph: Graph) -> Mentions:
    """Look a task's paths, frames and identifiers up in the index."""
    paths = []
    for path, line in task.paths[:_MOST_PATHS]:
        files, is_same = _files_like(graph, path)
        paths += [Spot(f, line, "", (1 if is_same else _OTHER_FOLDER) / len(files)) for f in files]
    handlers = [*filter(None, (graph.at(each.handler) for each in find_routes(graph, task.title)))]
    paths += [Spot(each.path, each.line, "", 1 / len(handlers)) for each in handlers]
    frames, depth = [], 0
    for frame in task.frames[:_MOST_FRAMES]:
        files, is_same = _files_like(graph, frame.path)
        if files and is_same:
            depth += 1
            frames += [Spot(f, frame.line, frame.function, 1 / depth / len(files)) for f in files]
    in_title = [name for name in task.names if name.rpartition(".")[2] in task.title]
    names = {
        "title": in_title,
        "prose": [name for name in task.names if name not in in_title],
        "code": list(task.code_names),
        "word": [word for word in _PLAIN_WORD.findall(task.title) if word not in in_title],
    }
    found = {kind: dict(_definitions(graph, each[:_MOST_NAMES])) for kind, each in names.items()}
    return Mentions(paths, frames, found)


def _files_like(graph: Graph, path: str) -> tuple[list[str], bool]:
    """Give the files whose paths share the longest ending with one from another machine.

    Also say whether they seem to be that very file, and not just another of its name.
    """
    parts = path.split("/")[::-1]
    by_shared = defaultdict(list)
    for each in graph.ending(parts[0]):
        alike = map(str.__eq__, reversed(each.split("/")), parts)
        by_shared[sum(itertools.takewhile(bool, alike))].append(each)
    shared = max(by_shared, default=0)
    files = by_shared[shared]
    if shared > 1 or len(parts) == 1:
        return [each for each in files if each == path] or files, True
    at_top = [each for each in files if "/" not in each and not _INSTALLED.search(path)]
    return at_top or files, bool(at_top)


def _definitions(graph: Graph, names: Iterable[str]) -> Iterator[tuple[tuple[str, str], float]]:
    """For `a.Cart.total`, give the definitions of `Cart`, and those of `total` in it if any."""
    for name in names:
        parts = name.split(".")
        for place in range(len(parts))[-2:]:
            every = [each for each in graph.definitions(parts[place]) if not is_test(each.path)]
            qualified = ".".join(parts[max(place - 1, 0) : place + 1])
            chosen = [each for each in every if each.name.endswith(qualified)] or every
            files = len({each.path for each in chosen})
            yield from (((each.path, each.name), 1 / files) for each in chosen)
