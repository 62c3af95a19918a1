"""Which skills are worth an agent's attention when it did not ask."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

import attrs
from agent_guidance import Services
from agent_guidance_search import Task, read_task, terms
from agent_guidance_stack import Stack, language_named, mentioned

from .._library.feedback import Feedback
from .._library.fitted import fitted
from .._library.service import Library, Match, Matches
from .candidates import Candidate, candidates

# A small edit needs no skill, whatever file or subject it mentions.
_CHORE = re.compile(
    r"\b(typos?|misspel\w+|spelling|wording|reword|rename|unused|whitespace|copyright)\b"
    r"|\b(text|label|title|message|colou?r)\b.{0,100} (from|to) |^(re-?run|run|print|move|delete) ",
    re.IGNORECASE,
)
_CHORE_CHARACTERS, _REPORT_WORDS = 100, 15
# In log odds: the bonus of the category in focus, and how far an offer may trail the best.
_FOR_THE_FOCUS, _FAR_BEHIND = 0.5, 4.0


def offer(services: Services, task: str, limit: int, focus: str = "general") -> Matches:
    """Give the skills that are for this task, the project's own first; often none."""
    read = read_task(task)
    found, note = candidates(services.get(Library), services.get(Stack), read)
    by_meaning = any(each.match.by_meaning for each in found)
    weights = fitted()["hybrid" if by_meaning else "keywords"]
    chosen = choose(read, found, weights, focus)[:limit]
    Feedback(services).offered(read.gist, (match.entry.id for match in chosen))
    return Matches(chosen, note)


def choose(
    task: Task, found: Sequence[Candidate], weights: Mapping[str, float], focus: str = "general"
) -> list[Match]:
    """Pick among the candidates. A match's relevance is then the chance that it is on topic.

    Args:
        task: What the candidates were found for.
        found: Best first.
        weights: Those of the features, and the log odds that an offer needs: `threshold`; the
            higher `report_threshold`; and the lower `own_threshold` for the project's skills.
        focus: A category to favour.
    """
    is_chore = len(task.text) < _CHORE_CHARACTERS and bool(_CHORE.search(task.title))
    usual = "report_threshold" if is_report(task) else "threshold"
    usable = [each for each in found if not is_chore or len(each.words) > 1]
    odds = {each.match.entry.id: _log_odds(each, weights, focus) for each in usable}
    least = max(weights[usual], max(odds.values(), default=0) - _FAR_BEHIND)
    likely = [each for each in usable if odds[each.match.entry.id] >= least]
    others = [each.match.entry.id for each in likely if each.match.entry.origin != "project"]
    subjects = set(terms(" ".join(others[:1])))

    def is_own_and_near(each: Candidate) -> bool:
        """The project's skill needs less evidence; on the best other offer's subject, none."""
        entry = each.match.entry
        if entry.origin != "project" or not each.words:
            return False
        shares_subject = not subjects.isdisjoint(terms(" ".join(each.words)))
        return each.opens or shares_subject or odds[entry.id] >= weights["own_threshold"]

    chosen = {
        each.match.entry.id: _explained(each, odds[each.match.entry.id])
        for each in (*likely, *filter(is_own_and_near, usable))
    }
    ranked = sorted(chosen.values(), key=lambda m: (m.entry.origin != "project", -m.relevance))
    if is_chore:
        return ranked
    brought = _of_named_frameworks(task, found, ranked)
    # It stands before the weaker offers, so that a limit does not cut it.
    return [*ranked[:2], *brought, *ranked[2:]]


def _log_odds(candidate: Candidate, weights: Mapping[str, float], focus: str) -> float:
    odds = sum(weights[name] * value for name, value in candidate.features.items())
    return odds + _FOR_THE_FOCUS if candidate.match.entry.category == focus else odds


def is_report(task: Task) -> bool:
    """Whether a task has a body, as an issue does. Most are about the project's own code."""
    return bool(task.code or task.frames) or len(task.prose.split()) > _REPORT_WORDS


def _of_named_frameworks(
    task: Task, found: Sequence[Candidate], chosen: Sequence[Match]
) -> list[Match]:
    """Give a skill for each framework that the title names and no chosen skill covers.

    In a report, a framework is more often the setting than the subject. There it brings a skill
    only if no other is named, and if there is no doubt which of its skills is meant.
    """
    covered = {name for match in chosen for name in match.entry.frameworks}
    named = {name for each in found for name in each.named if not language_named(name)}
    brought = []
    for name in sorted(named - covered):
        its = [each for each in found if name in each.named and _is_for(each, name)]
        if its and (not is_report(task) or len(its) == len(mentioned(task.title)) == 1):
            brought.append(attrs.evolve(its[0].match, relevance=0, reason=f"the task names {name}"))
    return list({match.entry.id: match for match in brought}.values())


def _is_for(candidate: Candidate, framework: str) -> bool:
    """Whether the framework is a skill's subject, and not just one that it can be used with."""
    entry = candidate.match.entry
    return framework == entry.frameworks[0] or framework in mentioned(entry.id)


def _explained(candidate: Candidate, odds: float) -> Match:
    match = candidate.match
    words, mark, rating = match.reason.partition(";")
    if candidate.words:
        words = f"matches {', '.join(candidate.words[:3])}"
    return attrs.evolve(match, relevance=1 / (1 + math.exp(-odds)), reason=words + mark + rating)
