"""Writes the reply of `check_changes`: a verdict, then every plugin's section."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs
from agent_guidance import GuidanceError, Project, Reply, SectionRequest, Services, counted
from agent_guidance_code import Code, family_of
from agent_guidance_pipeline import gather

from ._broken.findings import find_broken
from ._broken.values import Finding, Findings
from ._change import Change, parse_change, staged_change, work_tree_contents
from ._git import find_base

if TYPE_CHECKING:
    from agent_guidance_code import IndexedCode

_BUDGET, _SECTION_SECONDS, _HISTORY_SECONDS = 6_500, 20.0, 10.0
_TESTS, _COMPANIONS, _MOST_IN_A_COMMAND = 5, 5, 20


@attrs.frozen
class Review:
    """What this plugin's sections go by. There is no `index` if it was not ready in time."""

    change: Change
    index: IndexedCode | None
    findings: Findings


def check(services: Services, base: str, *, seconds: float, tree: str = "") -> Reply:
    """Check the work tree, or else a git tree, against a base, waiting so long for the index."""
    project, code = services.get(Project), services.get(Code)
    commit, base_note = find_base(project, base.strip())
    if tree:
        change = staged_change(project, code, commit, tree)
    else:
        change = parse_change(project, code, work_tree_contents(project, commit))
    scope = f"since {base.strip()}" if base.strip() else "staged" if tree else "uncommitted"
    data = {"base": commit, "changed": list(change.files), "checked": True, "ok": True}
    if not change.files:
        hint = "" if base.strip() else " To check commits too, give a base, such as main."
        return Reply(f"No changes ({scope}).{hint}", data | {"notes": [], "sections": {}})
    review = _review(change, services, seconds)
    notes = [*filter(None, [base_note]), *review.findings.notes]
    options = {"paths": list(change.files), "base": commit, "review": review}
    head = "\n".join(
        [f"{counted(len(change.files), 'file')} changed ({scope}). {_verdict(review)}", *notes]
    )
    budget = _BUDGET - min(len(head.encode(errors="replace")), 2_000)
    page = gather("check", "", options, services, budget=budget, seconds=_SECTION_SECONDS)
    data |= {"checked": review.index is not None, "notes": notes}
    data |= {"ok": review.index is not None and not review.findings.broken}
    data |= {
        "sections": page.data["sections"],
        "late": page.data["late"],
        "failed": page.data["broken"],
    }
    return attrs.evolve(page, text=f"{head}\n\n{page.text}".strip(), data=data)


def _review(change: Change, services: Services, seconds: float) -> Review:
    try:
        index = services.get(Code).indexed(seconds)
    except GuidanceError as error:
        if error.code != "INDEXING":
            raise
        return Review(change, None, Findings())
    return Review(change, index, find_broken(change, index, services.check_cancelled))


def _verdict(review: Review) -> str:
    if review.index is None:
        return (
            "NOT CHECKED for broken code or tests: the code index is not ready. Ask again shortly."
        )
    if broken := review.findings.broken:
        return f"Broken: {counted(len(broken), 'line')}."
    return (
        "Nothing is certainly broken." if review.findings.possible else "No broken use was found."
    )


def broken(request: SectionRequest, _services: Services) -> Reply | None:
    """List each line that is certainly broken."""
    found = request.options["review"].findings.broken
    return Reply("\n".join(map(str, found)), [e._asdict() for e in found]) if found else None


def possible(request: SectionRequest, _services: Services) -> Reply | None:
    """List the lines that may be broken."""
    return _grouped(request.options["review"].findings.possible)


def named(request: SectionRequest, _services: Services) -> Reply | None:
    """List the docs, rules and comments that name what is gone."""
    return _grouped(request.options["review"].findings.named)


def _grouped(found: Sequence[Finding]) -> Reply | None:
    """Give a line to each file and problem, so that one common name cannot fill the section."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for each in found:
        groups.setdefault((each.path, each.problem), []).append(each)
    lines = []
    for first, *others in groups.values():
        also = ", ".join(str(each.line) for each in others)
        lines.append(f"{first}\n  also at {also}" if others else str(first))
    return Reply("\n".join(lines), [each._asdict() for each in found]) if found else None


def tests(request: SectionRequest, services: Services) -> Reply | None:
    """List the changed tests and those that reach the change, and one command that runs them."""
    review: Review = request.options["review"]
    if not (index := review.index):
        return None
    files = review.change.files.values()
    note = _history_note(index, request)
    edits = [each.edit for each in files]
    ranked = index.tests(edits, _TESTS)
    listed = {
        each.path: "changed" for each in files if not each.is_gone and index.has_tests(each.path)
    }
    listed |= {each.path: each.reason for each in ranked}
    # As in Rust, where a file's unit tests are a module inside it.
    inline = (
        e.path for e in files if any(s.kind == "module" for s in e.new.symbols.get("tests", ()))
    )
    listed |= {path: "has tests of its own" for path in inline if path not in listed}
    commands = _commands(list(listed), services)
    # The commands come first, so that they are not what a long list loses.
    lines = [*(f"Run: {each}" for each in commands), *(f"- {p} {r}" for p, r in listed.items())]
    data = {"tests": [{"path": p, "reason": r} for p, r in listed.items()], "commands": commands}
    return Reply("\n".join([*lines, note]), data)


def _commands(paths: Sequence[str], services: Services) -> list[str]:
    """Give a command for the tests of each language. For very many, Run has the whole suite's."""
    if len(paths) > _MOST_IN_A_COMMAND or not services.app.registry.is_enabled("rules"):
        return []
    from agent_guidance_rules import Rules

    groups = (
        [p for p in paths if family_of(p) == each] for each in dict.fromkeys(map(family_of, paths))
    )
    return list(dict.fromkeys(filter(None, map(services.get(Rules).test_command, groups))))


def companions(request: SectionRequest, _services: Services) -> Reply | None:
    """List the untouched files that usually change with the changed ones."""
    review: Review = request.options["review"]
    if not review.index:
        return None
    note = _history_note(review.index, request)
    found = review.index.companions(review.change.files)[:_COMPANIONS]
    lines = [f"- {each.path} {each.evidence}" for each in found]
    return Reply("\n".join([*lines, note]), [each._asdict() for each in found])


def _history_note(index: IndexedCode, request: SectionRequest) -> str:
    seconds = min(request.deadline - time.monotonic(), _HISTORY_SECONDS)
    return "" if index.wait_for_history(seconds) else "The history is still being read."
