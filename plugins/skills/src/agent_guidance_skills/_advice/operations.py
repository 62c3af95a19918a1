"""`guidance` reason, precode and verify. What they know is in `advice.toml`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from agent_guidance import GuidanceError, Reply, Services
from agent_guidance_rules import EVERYDAY
from agent_guidance_search import terms
from agent_guidance_stack import Stack, mentioned

from .._briefing.offer import offer
from .._find import not_blank
from .._library.lines import line
from .._library.service import Library, Match
from .._reading.entry import Entry
from .project import changed_paths, commands, rule_lines, table

_WIDTH = 110
_PATHS_READ, _TEXT_READ = 40, 20_000


def reason(query: str, services: Services) -> Reply:
    """how to think a problem through"""
    frameworks = table("advice")["reason"]
    name = _best(frameworks, not_blank(query)) or "general"
    questions = [*frameworks[name]["questions"], *_topical(query, "ask")]
    steps = frameworks[name]["steps"]
    probes = _for_stack(services, query, frameworks[name].get("tools", {}))
    matches = offer(services, query, 3).found
    lines = [
        f"Framework: {name}",
        *stack_lines(services),
        *(f"{number}. {step}" for number, step in enumerate(steps, 1)),
        *_block("Answer first", questions),
        *_block("For evidence", probes),
        *skill_lines("Skills", matches),
    ]
    data = {"framework": name, "steps": steps, "questions": questions, "tools": probes}
    return Reply("\n".join(lines), data | {"skills": _ids(matches)})


def precode(query: str, services: Services) -> Reply:
    """what to heed before writing the code"""
    library, stack = services.get(Library), services.get(Stack)
    aspects = table("advice")["precode"]
    chosen: dict[str, list[Match]] = {name: [] for name in aspects}
    for match in offer(services, not_blank(query), 8).found:
        chosen[_aspect(match.entry, aspects)].append(match)
    # This stack's own skills bear on any code, so they need less of a likeness to the task.
    near = [m for m in library.recommend(query, 10).found if stack.names & {*m.entry.frameworks}]
    for match in (*near, *_on_testing(services)):
        name = _aspect(match.entry, aspects)
        chosen[name] = chosen[name] or [match]
    rules = [*_topical(query, "rule"), *_for_stack(services, query, table("advice")["rules"])]
    documents = _documents(library, _topical(query, "standard") or ["coding-standard"])
    lines = [*rule_lines(services, query), *stack_lines(services), *_block("Heed", rules)]
    for name, matches in chosen.items():
        lines += skill_lines(name.capitalize(), matches[:3])
    lines += _document_lines(documents)
    data = {
        "frameworks": sorted(stack.names),
        "rules": rules,
        "skills": {name: _ids(matches[:3]) for name, matches in chosen.items()},
        "documents": [entry.id for entry in documents],
    }
    return Reply("\n".join(lines) or "Nothing particular applies to this task.", data)


def verify(services: Services, query: str = "", kind: str | None = None) -> Reply:
    """how to check the changes in query, or else the uncommitted ones"""
    kinds, paths = table("advice")["verify"], changed_paths(services.project)
    subject = query.strip() or " ".join(paths[:_PATHS_READ])
    if not subject:
        raise GuidanceError(
            "INVALID_ARGUMENT", "Nothing is uncommitted. Say in 'query' what changed."
        )
    name = (kind or "").strip().lower() or _best(kinds, subject) or "test"
    if name not in kinds:
        raise GuidanceError("INVALID_ARGUMENT", f"'kind' must be one of {', '.join(kinds)}.")
    chosen, library = kinds[name], services.get(Library)
    matches = list(offer(services, query, 4).found) if query.strip() else []
    if name == "test" and not any(match.entry.category == "testing" for match in matches):
        matches[3:] = _on_testing(services)
    proofs = [*_topical(subject, "prove"), *chosen["prove"]]
    documents = _documents(library, [chosen["standard"], *_topical(subject, "standard")])
    paths = _named_paths(query) or paths
    checks = commands(services, [*EVERYDAY, *chosen["checks"]], paths)
    lines = [
        f"Kind: {name}",
        *_command_lines(checks),
        *rule_lines(services, query, paths[:_PATHS_READ]),
        *_block("Show that", proofs),
        *skill_lines("Skills", matches),
        *_document_lines(documents),
        f"suggested_next: {chosen['next']}",
    ]
    data = {"kind": name, "commands": checks, "proofs": proofs, "skills": _ids(matches)}
    data |= {"documents": [entry.id for entry in documents], "suggested_next": chosen["next"]}
    return Reply("\n".join(lines), data)


def stack_lines(services: Services) -> list[str]:
    """Name the project's stack, if it has one."""
    return [f"Stack: {stack}"] if (stack := str(services.get(Stack))) else []


def check_lines(services: Services, purposes: Collection[str], subject: str) -> list[str]:
    """List the project's commands for these purposes."""
    return _command_lines(commands(services, purposes, _named_paths(subject)))


def skill_lines(title: str, matches: Sequence[Match]) -> list[str]:
    """List skills under a title, if there are any."""
    return [f"{title}:", *(line(match.entry, width=_WIDTH) for match in matches)] if matches else []


def _on_testing(services: Services) -> list[Match]:
    """Give the skill on writing tests with what this project uses."""
    library, used = services.get(Library), services.get(Stack).names
    found = library.search(
        f"write unit tests {' '.join(sorted(used))}", 10, "testing", "skill"
    ).found
    return [m for m in found if used.intersection(m.entry.frameworks) and not m.entry.manual][:1]


def _cues(item: Mapping[str, Any], text: str) -> int:
    """Count the item's cues in a text. Endings do not matter, and `_` joins a phrase's words."""
    stems = f" {' '.join(terms(text[:_TEXT_READ]))} "
    cues = {" ".join(terms(cue.replace("_", " "))) for cue in item.get("cues", "").split()}
    phrased = "pattern" in item and re.search(item["pattern"], text[:_TEXT_READ], re.IGNORECASE)
    return sum(f" {cue} " in stems for cue in cues if cue) + 2 * bool(phrased)


def _best(choices: Mapping[str, Mapping[str, Any]], text: str) -> str | None:
    scores = {name: _cues(each, text) * each.get("weight", 1) for name, each in choices.items()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def _topical(text: str, key: str) -> list[str]:
    """Give what the three topics that a text touches most have under a key."""
    scored = [(_cues(topic, text), topic) for topic in table("advice")["topics"].values()]
    scored.sort(key=lambda pair: -pair[0])
    return [topic[key] for score, topic in scored[:3] if score and key in topic]


def _for_stack(services: Services, task: str, notes: Mapping[str, str]) -> list[str]:
    """Give the notes on the project's stack: first on what the task names, then on the rest."""
    stack = services.get(Stack)
    # "React to a signal" in a Go tool names no framework, so a project's own stack decides.
    named = sorted(mentioned(task) & stack.names if stack.names else mentioned(task))
    names = [*named, *(each.name for each in stack.frameworks), *stack.languages]
    return [f"{name}: {notes[name]}" for name in dict.fromkeys(names) if name in notes][:3]


def _aspect(entry: Entry, aspects: Mapping[str, Mapping[str, str]]) -> str:
    by_category = (n for n, each in aspects.items() if entry.category in each["categories"].split())
    by_phase = (n for n, each in aspects.items() if entry.phase in each["phases"].split())
    return next(by_category, None) or next(by_phase)


def _named_paths(text: str) -> list[str]:
    return re.findall(r"(?<![\w.@-])[\w.@-]+(?:/[\w.@-]+)+", text[:_TEXT_READ])


def _documents(library: Library, ids: Iterable[str]) -> list[Entry]:
    return list(filter(None, map(library.find, dict.fromkeys(ids))))[:3]


def _document_lines(documents: Sequence[Entry]) -> list[str]:
    return ["Standards:", *(line(entry, width=_WIDTH) for entry in documents)] if documents else []


def _command_lines(checks: Sequence[str]) -> list[str]:
    return _block("Run", checks) or ["No check command was found: see the README and CI files."]


def _block(title: str, items: Sequence[str]) -> list[str]:
    return [f"{title}:", *(f"  {item}" for item in items)] if items else []


def _ids(matches: Iterable[Match]) -> list[str]:
    return [match.entry.id for match in matches]
