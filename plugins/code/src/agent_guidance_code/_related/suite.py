"""A project's test files, and the ways to look them up."""

from __future__ import annotations

import functools
import posixpath
import re
import threading
import weakref
from collections import defaultdict
from collections.abc import Mapping, Sequence

from agent_guidance_search import terms

from .._index.documents import stem
from .._index.files import is_code, is_test
from .._index.index import CodeIndex
from .._index.words import Filters

_TEST_AFFIX = re.compile(r"^test[_-]?|[._-]?(?:tests?|spec)$")
_FIXTURES = re.compile(r"(?i)(?:^|/)(?:_{0,2}fixtures?_{0,2}|testdata|node_modules)/")


def is_named_as_test(path: str) -> bool:
    """Whether a file's own name, and not only its folder, says that it is a test."""
    return is_test(posixpath.basename(path)) and not path.endswith("conftest.py")


def holds_tests(path: str) -> bool:
    """Tell tests from their helpers and fixtures, as far as names allow."""
    if not is_code(path) or not is_test(path):
        return False
    return is_named_as_test(path) or not (path.endswith(".py") or _FIXTURES.search(path))


def subject(path: str) -> str:
    """Give what a file is about by its name: `cart` for `cart.py` and for `CartTest.java`."""
    name = stem(path).lower()
    if is_test(path):
        name = _TEST_AFFIX.sub("", name) or posixpath.basename(posixpath.dirname(path)).lower()
    return name.replace("_", "").replace("-", "")


def path_terms(path: str) -> frozenset[str]:
    """Give the stems of the words of a path."""
    return frozenset(terms(posixpath.splitext(path)[0].replace("/", " ").replace(".", " ")))


class Suite:
    """The test files of a project.

    Attributes:
        sizes: The bytes of each.
    """

    def __init__(self, sizes: Mapping[str, int], words: Mapping[str, bytes]) -> None:
        self.sizes, self.words = sizes, words

    @functools.cached_property
    def filters(self) -> Filters:
        """Tells which tests hold a word."""
        return Filters(self.words)

    @functools.cached_property
    def by_subject(self) -> Mapping[str, Sequence[str]]:
        """The tests of each `subject`."""
        found = defaultdict(list)
        for path in self.sizes:
            found[subject(path)].append(path)
        return dict(found)

    @functools.cached_property
    def by_term(self) -> Mapping[str, Sequence[str]]:
        """The tests whose path has each stem."""
        found = defaultdict(list)
        for path in self.sizes:
            for term in path_terms(path):
                found[term].append(path)
        return dict(found)


class _Keeper:
    """Keeps one index's suite, and makes again only the parts that a change has outdated."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._source: object = None
        self._holds_tests: dict[str, bool] = {}
        self._suite = Suite({}, {})

    def current(self, index: CodeIndex) -> Suite:
        listing = index.listing()
        with self._lock:
            if self._source != (source := (listing, index.version)):
                self._source, self._suite = source, self._renewed(index, listing.files)
            return self._suite

    def _renewed(self, index: CodeIndex, files: Mapping[str, Sequence[int]]) -> Suite:
        if self._holds_tests.keys() != files.keys():
            known = self._holds_tests
            self._holds_tests = {p: known[p] if p in known else holds_tests(p) for p in files}
        sizes = {path: files[path][0] for path, holds in self._holds_tests.items() if holds}
        read = ((path, index.known.get(path)) for path in sizes)
        old, new = self._suite, Suite(sizes, {p: e.words for p, e in read if e and e.words})
        if new.words == old.words:
            new.filters = old.filters
        if sizes.keys() == old.sizes.keys():
            new.by_subject, new.by_term = old.by_subject, old.by_term
        return new


_KEEPERS: weakref.WeakKeyDictionary[CodeIndex, _Keeper] = weakref.WeakKeyDictionary()
_LOCK = threading.Lock()


def suite_of(index: CodeIndex) -> Suite:
    """Give the test files that the index's project has now."""
    with _LOCK:
        keeper = _KEEPERS.setdefault(index, _Keeper())
    return keeper.current(index)
