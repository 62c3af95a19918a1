"""Finds the requirements, plan steps, contracts and documents that a task touches."""

from __future__ import annotations

import re
from collections.abc import Iterator

from agent_guidance_search import Search, Task, terms

from .._graph import mentions
from .._graph.model import STRUCTURAL_KINDS, Ref, number
from .answer import Answer
from .search import Finder

_PLANNED = ("PlanStep", "Plan", "Seam")
_PROSE = ("Section", "Document")
_SPEAKS_OF = ("mentions", "defines", "defined_in", "implements", "verifies", "schedules")
_LONGEST = 5_000
_LEADING = 4
_FOLLOWED = 8
_CANDIDATES = 10
_BY_WORDS = 3
_PATH = re.compile(r"(?<!\S)\S*/\S*")
_CODE_NAME = re.compile(r"(?<![\w/.])(?=[\w.]*?(?:[a-z][A-Z]|[^\W_]_\w))\w+(?:\.\w+)*")


def touched(answer: Answer, finder: Finder, task: Task) -> dict[int, str]:
    """Give the nodes for a task's briefing, best first, each with the reason that it is there."""
    view = answer.view
    named = _named(answer, "\n".join([task.text[:_LONGEST], *(path for path, _ in task.paths)]))
    nodes = answer.load(named)
    files = [n for n in named if nodes[n].kind == "File"]
    inside = [ends[2] for ends in view.edges(files, into=False, rels=["defines"])]
    found = _fitting(answer, finder, _PATH.sub(" ", task.gist[:_LONGEST]))
    speaking = {ends[0] for ends in view.edges([*named, *inside], out=False, rels=_SPEAKS_OF)}
    nodes = answer.load(speaking)
    about = sorted(
        (n for n in speaking if nodes[n].kind not in ("File", "Symbol")),
        key=lambda n: (nodes[n].kind not in _PLANNED, n not in found, nodes[n].id),
    )
    near = view.edges([*about[:_FOLLOWED], *found], into=False, rels=_SPEAKS_OF)
    codes = [ends[2] for ends in sorted(near)]
    nodes = answer.load(codes)

    def is_identifier(n: int) -> bool:
        return nodes[n].kind not in STRUCTURAL_KINDS

    speaks = "it speaks of something that the task names"
    reasons: dict[int, str] = {}
    for numbers, reason in (
        (named, "the task names it"),
        (about[:_LEADING], speaks),
        (found, "it fits the task's words"),
        (list(filter(is_identifier, codes)), "another of these refers to it"),
        (about[_LEADING:], speaks),
    ):
        for n in numbers:
            if is_identifier(n) or nodes[n].kind in (*_PLANNED, *_PROSE):
                reasons.setdefault(n, reason)
    return reasons


def _named(answer: Answer, task: str) -> list[int]:
    view, codes = answer.view, mentions.codes(task, answer.harness.identifiers)
    named = [number(f"{kind.lower()}:{code}") for kind, code in codes]
    meanings = map(view.resolver.resolve, _references(task))
    named += [each.targets[0] for each in meanings if len(each.targets) == 1]
    nodes = answer.load(named := list(map(view.canonical, named)))
    return [n for n in named if n in nodes and nodes[n].kind != "Repo"]


def _references(task: str) -> Iterator[Ref]:
    """People type `parseURL` and `parse_url` into a task with no backticks."""
    yield from mentions.scan(task)
    yield from map(mentions.name_ref, sorted(mentions.words(task)))
    yield from (Ref("symbol", name) for name in dict.fromkeys(_CODE_NAME.findall(task)))


def _fitting(answer: Answer, finder: Finder, task: str) -> list[int]:
    """Some page shares a word or two with any task, so a weak hit must also fit by its title."""
    asked, found = set(terms(task)), []
    for kinds, sure, share in ((_PLANNED, 0.6, 0.0), (_PROSE, 0.95, 0.6)):
        hits = finder.by_words(task, [kind.lower() for kind in kinds], _CANDIDATES)
        nodes = answer.load(hit.n for hit in hits)
        for hit in hits:
            title = set(terms(nodes[hit.n].name))
            titled = len(title & asked) >= max(2, share * len(title))
            strong = hit.relevance >= sure and len(asked) > 2
            if strong or (titled and hit.relevance >= Search.FITS):
                found.append(hit)
    answer.labels.update(hit.label for hit in found[:_BY_WORDS])
    return [hit.n for hit in found[:_BY_WORDS]]
