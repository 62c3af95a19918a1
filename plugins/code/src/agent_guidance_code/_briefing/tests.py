"""Finds the tests that reach a definition."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable

from .._index.documents import stem
from .._index.files import Files, is_code, is_test
from .._index.graph import Graph
from .values import LikelyDefinition

_MOST_READ, _MOST_HELPERS = 6, 4
_TEST_AFFIX = re.compile(r"^test[_-]?|[._-]?(?:tests?|spec)$")


def tests_reaching(definition: LikelyDefinition, graph: Graph, reader: Files) -> list[str]:
    """Give the test files that reach a definition, in the most direct way that any does.

    A test may call it; name it, if it imports its file or is named after it; call a function of
    that file that calls it; or name its class.
    """
    path, name = definition.path, definition.name
    if is_test(path):
        return []
    subject = stem(path).lower().strip("_")

    def best_first(paths: Iterable[str]) -> list[str]:
        tests = set(filter(_holds_tests, paths))
        folders = set(path.split("/")[:-1])
        return sorted(
            tests,
            key=lambda t: (_subject(t) != subject, -len(folders & set(t.split("/"))), len(t), t),
        )

    if callers := best_first(graph.calling(path, name)):
        return callers
    starts = subject, f"test_{subject}", f"test-{subject}", f"test{subject}"
    namesakes = [t for start in starts for t in graph.starting(start) if _subject(t) == subject]
    near = best_first([*graph.importers(path), *namesakes])[:_MOST_READ]
    texts = {test: reader.read(test) or b"" for test in near}
    owner, _, own_name = name.rpartition(".")
    owner = owner.rpartition(".")[2]
    with_owner = [test for test in near if not owner or _names(texts[test], owner)]
    if naming := [test for test in with_owner if _names(texts[test], own_name)]:
        return naming
    sites = (each for each in graph.uses(own_name) if each.source == each.path == path)
    inside = list(dict.fromkeys(each.caller for each in sites if each.target == name))
    through = (test for each in inside[:_MOST_HELPERS] for test in graph.calling(path, each))
    return best_first(through) or (with_owner if owner else [])


def _names(text: bytes, name: str) -> bool:
    word = re.escape(name.encode())
    # The word comes first in the pattern, which lets the search skip to it.
    return bool(re.search(word + rb"(?<![\w$]" + word + rb")(?![\w$])", text))


def _subject(test: str) -> str:
    return _TEST_AFFIX.sub("", stem(test).lower()).strip("_")


def _holds_tests(path: str) -> bool:
    """Tell tests from their helpers and fixtures, where names allow."""
    named = is_test(posixpath.basename(path)) and not path.endswith("conftest.py")
    return is_code(path) and (named or (is_test(path) and not path.endswith(".py")))
