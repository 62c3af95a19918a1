"""The briefing's section: where a task will land, and which tests cover that."""

from __future__ import annotations

import collections
import math
import posixpath
import re
import time
from collections.abc import Sequence

from agent_guidance import SectionRequest, Services

from .._facts import CALLABLES, Symbol, last_part
from .._index.documents import ROLE_WEIGHTS, stem
from .._index.files import Files, is_code, is_test
from .._index.graph import Graph
from .._index.history import open_history
from .._index.index import open_index, search_indexes
from .._index.ranking import Found, rank
from .._operations.lines import stems
from .._operations.search import locate, scanned
from .landing import MOST_FILES, landing, subject_of
from .values import Landing, LikelyDefinition, LikelyFile

_TESTED = 3
_SIGNATURE = 110
_SCAN_SECONDS = 0.35
_HISTORY_SECONDS = 0.05
_ALIKE = 0.9
_USUAL_LINES = 30
_IN_NAME = 0.5
_OWNER = 0.5
_FEW_TESTS = 3
_INLINE_TEST = re.compile(r"(?:^|\.)(?:tests?(?:\.|$)|test_)")
_TEST_AFFIX = re.compile(r"^test[_-]?|[._-]?(?:tests?|spec)$")


def briefing(request: SectionRequest, services: Services) -> str | None:
    """List the files, each with the definition that best fits the task."""
    task = str(request.options.get("code_query") or request.task).strip()[:4_000]
    if not task or not (services.project and services.project.readable):
        return None
    query = subject_of(task)
    count = min(MOST_FILES, int(request.options.get("limit") or MOST_FILES))
    index, history = open_index(services), open_history(services)
    left = min(request.deadline - time.monotonic(), 20)
    if not (mark := index.catch_up(left - _SCAN_SECONDS, links=False, impatient=True)):
        places, note = scanned(services, query, request.deadline - _SCAN_SECONDS / 2)
        return "\n".join([note, *map(str, places[:count])])
    graph, files = index.graph, Files(index.project.root)
    ranked = rank(query, graph, *search_indexes(services), count)
    commits = history.similar(query, _HISTORY_SECONDS)
    found = landing(task, ranked, commits, graph)[:count]
    lines, listed = [], {each.path for each in found}
    for number, each in enumerate(found):
        if symbol := _best_definition(graph, files, each, query):
            lines.append(_line(each.path, symbol))
        else:
            [place] = locate(graph, files, [each], query)
            lines.append(f"- {place.path}:{place.line} {place.snippet[:_SIGNATURE]}")
        tests = _tests(graph, each.path, symbol) if number < _TESTED else []
        if tests := [test for test in tests if test not in listed][:2]:
            lines.append(f"  tests: {', '.join(tests)}")
            listed.update(tests)
    if found and commits and commits[0].relevance >= _ALIKE:
        subject, paths, _ = commits[0].data
        if found[0].path in paths:
            lines.append(f"A similar commit: {commits[0].id[:10]} {subject[:_SIGNATURE]}")
    index.confirm(mark)
    return "\n".join(lines) or None


def find_landing(services: Services, task: str, seconds: float) -> Landing:
    """Rank the files for a task, each with the definition that fits best."""
    query, index = subject_of(task[:4_000]), open_index(services)
    if not (mark := index.catch_up(seconds, links=False, impatient=True)):
        return Landing(ready=False)
    graph, files = index.graph, Files(index.project.root)
    ranked = rank(query, graph, *search_indexes(services), MOST_FILES)
    found = landing(task, ranked, open_history(services).similar(query, _HISTORY_SECONDS), graph)
    whole = sum(each.score**3 for each in found)
    likely = [LikelyFile(each.path, each.score**3 / whole) for each in found]
    definitions = [
        LikelyDefinition(file.path, s.name, s.kind, s.line, s.end_line, s.signature, file.chance)
        for each, file in zip(found, likely, strict=True)
        if (s := _best_definition(graph, files, each, query))
    ]
    index.confirm(mark)
    return Landing(likely, definitions, sure=bool(likely) and likely[0].chance > 0.7)


def _best_definition(graph: Graph, files: Files, found: Found, query: str) -> Symbol | None:
    """Give the definition that the query names, or else the one that holds most of its words.

    Words count for less the more of the file's definitions hold them.
    """
    facts = graph.facts(found.path)
    if not facts or not facts.symbols:
        return None
    if (named := found.definition) and named.kind in CALLABLES:
        return next((each for each in facts.symbols if each.name == named.name), None)
    lines = (files.read(found.path) or b"").lower().split(b"\n")
    texts = _own_texts(facts.symbols, lines)
    scores = dict.fromkeys(texts, 0.0)
    for word in stems(query):
        counts = {each: count for each, text in texts.items() if (count := text.count(word))}
        rarity = math.log1p(len(texts) / (len(counts) or 1)) * min(len(word), 6)
        for each, count in counts.items():
            damping = 0.6 + 0.3 * texts[each].count(b"\n") / _USUAL_LINES
            in_name = word in last_part(each.name).lower().encode()
            scores[each] += rarity * (count / (count + damping) + _IN_NAME * in_name)
    owners = {each.name.rpartition(".")[0] for each in texts}
    for each in scores:
        # Most changes are made in functions, and few in the shortest. A method shows its owner.
        standing = 1 if each.kind in CALLABLES else _OWNER if each.name in owners else 0.7
        scores[each] *= standing * _extent(each) ** 0.12
        if _INLINE_TEST.search(each.name) and not is_test(found.path):
            scores[each] *= ROLE_WEIGHTS["test"]
    return max(scores, key=lambda each: (scores[each], _extent(each)))


def _extent(symbol: Symbol) -> int:
    return min(symbol.end_line - symbol.line + 1, 100)


def _own_texts(symbols: Sequence[Symbol], lines: list[bytes]) -> dict[Symbol, bytes]:
    """Give each definition's text: a function's with all inside it, a type's without members."""
    texts: dict[Symbol, bytes] = {}
    outer, end = [], 0
    for each in symbols:
        if each.line > end:
            outer.append(each)
            end = each.end_line if each.kind in CALLABLES else end
    for each in reversed(outer):
        span = slice(each.first_line - 1, each.end_line)
        texts[each] = b"\n".join(filter(None, lines[span]))
        lines[span] = [b""] * len(lines[span])
    return dict(reversed(texts.items()))


def _line(path: str, symbol: Symbol) -> str:
    owner = symbol.name.rpartition(".")[0]
    # Go's signatures name their receiver.
    prefix = f"{owner}: " if owner and f"{owner})" not in symbol.signature else ""
    signature = symbol.signature[:_SIGNATURE] + "…" * (len(symbol.signature) > _SIGNATURE)
    return f"- {path}:{symbol.line} {prefix}{signature}"


def _tests(graph: Graph, path: str, symbol: Symbol | None) -> list[str]:
    """Give the tests that bear a file's name and belong to it, or else the few that use it."""
    if is_test(path) or not is_code(path):
        return []
    own, folder = stem(path).lower().strip("_"), posixpath.dirname(path)
    users = set(filter(_holds_tests, graph.importers(path)))
    callers = set(filter(_holds_tests, graph.calling(path, symbol.name))) if symbol else set()
    starts = (own, f"test_{own}", f"test-{own}", f"test{own}", "index.")
    folders = set(folder.lower().split("/")) - {"src", "lib"}
    scores = collections.Counter(callers if len(callers) <= _FEW_TESTS else ())
    scores.update(test for test in users if own in test.lower())
    for test in {each for start in starts for each in graph.starting(start)}:
        subject = _TEST_AFFIX.sub("", stem(test).lower()).strip("_")
        at = posixpath.dirname(test)
        if not (subject == own or (subject == "index" and at == folder)) or not _holds_tests(test):
            continue
        # A test outside a folder of tests is about the file beside it.
        apart = is_test(f"{at}/") and (
            test.count("/") < 2 or not folders.isdisjoint(re.split("[/_]", at.lower())[1:])
        )
        scores[test] += 3 * (at == folder or test in users or apart)
    scores = +scores or collections.Counter(users if len(users) <= _FEW_TESTS else ())
    return sorted(scores, key=lambda test: (-scores[test], test not in callers, len(test), test))


def _holds_tests(path: str) -> bool:
    """Tell tests from their helpers and fixtures, where names allow."""
    named = is_test(posixpath.basename(path)) and not path.endswith("conftest.py")
    return is_code(path) and (named or (is_test(path) and not path.endswith(".py")))
