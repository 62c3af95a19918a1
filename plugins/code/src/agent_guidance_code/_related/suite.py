"""A project's test files, and the ways to look them up."""

from __future__ import annotations

import functools
import posixpath
import re
import threading
import weakref
from collections.abc import Collection

from agent_guidance import Listing
from agent_guidance_search import terms

from .._index.documents import stem
from .._index.files import Files, is_code, is_test
from .._index.index import CodeIndex

_KEPT_PATHS = 10_000
_TEST_AFFIX = re.compile(r"^test[_-]?|[._-]?(?:tests?|spec)$")
# How test frameworks open a case: by a call or block, an attribute, or a function's name.
_TEST_CASE = re.compile(
    rb"""(?m)^[ \t]*+(?:(?:\w++\.)?(?:it|test|describe|suite|should|specify)(?:\.\w++)*+ ?[("'`<]"""
    rb"|#\[[\w:]*test|@\w*Test\b|\[(?:Fact|Theory|Test\w*+)\b|TEST\w*+\(|\w*test\w*+!)"
    rb"|\b(?:def|func|function|fun|void) (?i:test)|\b(?:assert\w*+|expect\w*+)[ .(!<]"
)
_FIXTURES = re.compile(r"(?i)(?:^|/)(?:_{0,2}fixtures?_{0,2}|testdata|node_modules)/")


def is_named_as_test(path: str) -> bool:
    """Whether a file's own name, and not only its folder, says that it is a test."""
    return is_test(posixpath.basename(path)) and not path.endswith("conftest.py")


@functools.lru_cache(_KEPT_PATHS)
def holds_tests(path: str) -> bool:
    """Tell tests from their helpers and fixtures, as far as names allow."""
    if not is_code(path) or not is_test(path):
        return False
    return is_named_as_test(path) or not (
        path.endswith((".py", ".h", ".hpp")) or _FIXTURES.search(path)
    )


def has_tests(path: str, reader: Files) -> bool:
    """Like `holds_tests`, but look inside a file that only its folder marks as a test."""
    if not holds_tests(path):
        return False
    return is_named_as_test(path) or bool(_TEST_CASE.search(reader.read(path) or b""))


def subject(path: str) -> str:
    """Give what a file is about by its name: `cart` for `cart.py` and for `CartTest.java`."""
    name = stem(path).lower()
    if is_test(path):
        name = _TEST_AFFIX.sub("", name) or posixpath.basename(posixpath.dirname(path)).lower()
    return name.replace("_", "").replace("-", "")


@functools.lru_cache(_KEPT_PATHS)
def path_terms(path: str) -> frozenset[str]:
    """Give the stems of the words of a path."""
    return frozenset(terms(posixpath.splitext(path)[0].replace("/", " ").replace(".", " ")))


class Suite:
    """The test files among a project's files.

    Attributes:
        paths: Those for which `holds_tests` is true.
        by_subject: The tests of each `subject`.
        by_term: The tests whose path has each stem.
    """

    def __init__(self, files: Collection[str]) -> None:
        self.paths = frozenset(filter(holds_tests, files))
        self.by_subject: dict[str, list[str]] = {}
        self.by_term: dict[str, list[str]] = {}
        for path in self.paths:
            self.by_subject.setdefault(subject(path), []).append(path)
            for term in path_terms(path):
                self.by_term.setdefault(term, []).append(path)


_SUITES: weakref.WeakKeyDictionary[CodeIndex, tuple[Listing, Suite]] = weakref.WeakKeyDictionary()
_LOCK = threading.Lock()


def suite_of(index: CodeIndex) -> Suite:
    """Give the tests that the index's project has now. They are kept until files come or go."""
    listing = index.listing()
    with _LOCK:
        known, suite = _SUITES.get(index, (None, None))
        if not (
            known and suite and (known is listing or known.files.keys() == listing.files.keys())
        ):
            suite = Suite(listing.files)
        _SUITES[index] = listing, suite
        return suite
