"""Parses a file, runs its language's query, and puts the results together as `Facts`."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from .._facts import DEFAULT, Facts, Symbol
from . import grammars
from .declarations import ROLES, TOO_DEEP, Declarations
from .references import REFERENCE_ROLES, References
from .routes import read_routes
from .symbols import file_doc
from .syntax import Syntax

if TYPE_CHECKING:
    from tree_sitter import Node

T = TypeVar("T")
_EVENT = operator.itemgetter(0, 4, 5, 6)
_RANKS = {role: rank for rank, role in enumerate((*ROLES, *REFERENCE_ROLES))}


def extract(language: str, syntax: Syntax, text: str) -> Facts:
    """Give the facts of a file, or raise `UnreadableError`."""
    if not syntax.embedded:
        return _extract(language, syntax, text)
    numbered = list(syntax.embedded(text)) or [(1, "")]
    facts = _extract(language, syntax, "\n".join(line for _, line in numbered))
    facts = _renumbered(facts, [number for number, _ in numbered])
    if syntax.open_objects:
        # A component is its file's default export, whether or not its script says so.
        own = Symbol(DEFAULT, "function", 1, 1, 1, 1, f"{language} component", "")
        facts = facts._replace(symbols=[own, *facts.symbols])
    return facts


def _parse(syntax: Syntax, text: str) -> tuple[Node, bytes]:
    parser = grammars.parser(syntax.grammar)
    repaired = syntax.repair(text) if syntax.repair else text
    root = parser.parse(source := repaired.encode()).root_node
    if root.has_error and repaired != text:
        original = parser.parse(unchanged := text.encode()).root_node
        if not original.has_error:
            return original, unchanged
    return root, source


def _extract(language: str, syntax: Syntax, text: str) -> Facts:
    root, source = _parse(syntax, text)
    query = grammars.query(syntax.grammar, syntax.queries)
    declaring: list[tuple[int, int, int, int, str, Node, grammars.Captures]] = []
    referring: dict[str, list[grammars.Captures]] = {role: [] for role in REFERENCE_ROLES}
    uses: list[Node] = []
    for _, captures in _draining(grammars.matches(query, root)):
        # Over half of all matches are these.
        if "use" in captures:
            uses.append(captures["use"][0])
            continue
        rank, role = _role(*captures)
        if role in referring:
            referring[role].append(captures)
        elif role:
            node = captures[role][0]
            order = len(declaring)
            declaring.append((node.start_byte, -node.end_byte, rank, order, role, node, captures))
    declaring.sort()
    declared = Declarations(syntax, source)
    declared.read(map(_EVENT, _draining(declaring)))
    events = {role: _draining(each) for role, each in referring.items()}
    package, *others = declared.packages.names
    settings = {"everywhere": declared.everywhere, "other_packages": others}
    facts = Facts(
        language,
        declared.describer.redacted(declared.symbols),
        file_doc(source),
        _syntax_error(root) or (TOO_DEEP if grammars.is_too_deep(root) else ""),
        package,
        list(declared.imports.statements),
        References(syntax, source, declared).read(events, _draining(uses)),
        declared.imports.stars,
        declared.meanings.read(),
        read_routes(syntax, root, source, declared),
        " ".join(sorted(declared.local_names)),
        {key: value for key, value in settings.items() if value},
    )
    declared.release()
    return facts


def _draining(items: list[T]) -> Iterator[T]:
    """Empty a list in order. An item is freed far faster just after its use than at the end."""
    items.reverse()
    return itertools.starmap(items.pop, itertools.repeat((), len(items)))


@functools.cache
def _role(*captures: str) -> tuple[int, str]:
    """Give the capture that says what a match is, after its place in the order of handling."""
    return min(((_RANKS[name], name) for name in captures if name in _RANKS), default=(0, ""))


def _syntax_error(node: Node) -> str:
    if not node.has_error:
        return ""
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return f"syntax error at line {node.start_point[0] + 1}"


def _renumbered(facts: Facts, numbers: Sequence[int]) -> Facts:
    """Turn the lines of embedded code into those of the file around it."""

    def true(line: int) -> int:
        return numbers[min(line, len(numbers)) - 1]

    def symbol(old: Symbol) -> Symbol:
        first, line, head, end = sorted(map(true, (old.first_line, *old[2:4], old.head_line)))
        return old._replace(first_line=first, line=line, head_line=head, end_line=end)

    cause, at, line = facts.problem.partition(" at line ")
    return facts._replace(
        symbols=[*map(symbol, facts.symbols)],
        problem=f"{cause}{at}{true(int(line))}" if at else cause,
        imports=[(true(first), true(last), each) for first, last, each in facts.imports],
        references=[
            each._replace(sites=[(caller, true(line)) for caller, line in each.sites])
            for each in facts.references
        ],
        routes=[each._replace(line=true(each.line)) for each in facts.routes],
    )
