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
from .._library.service import Library, Match, Matches, is_foreign
from .candidates import SEARCHED, Candidate, candidates, measure, query_for
from .vocabulary import vocabulary

# A small edit needs no skill, whatever file or subject it mentions.
_CHORE = re.compile(
    r"\b(typos?|misspel\w+|spelling|wording|reword|rename|unused|whitespace|copyright)\b"
    r"|\b(text|label|title|message|colou?r)\b.{0,100} (from|to) |^(re-?run|run|print|move|delete) ",
    re.IGNORECASE,
)
_CHORE_CHARACTERS, _PHRASE_WORDS, _REPORT_WORDS = 100, 8, 15
# In log odds: the bonus of the category in focus, and how far an offer may trail the best.
_FOR_THE_FOCUS, _FAR_BEHIND = 0.5, 4.0


def offer(
    services: Services, task: str, limit: int, focus: str = "general", *, asked: bool = True
) -> Matches:
    """Give the skills that are for this task, the project's own first; often none.

    A few words need less evidence if the agent `asked` for advice.
    """
    read, library = read_task(task), services.get(Library)
    found, note = candidates(library, services.get(Stack), vocabulary(services), read)
    weights = _weights_for(found)
    if asked:
        weights = weights | {"phrase_threshold": weights["sentence_threshold"]}
    chosen = choose(read, found, weights, focus)[:limit]
    Feedback(services).offered(read.gist, (match.entry.id for match in chosen))
    return Matches(chosen, note)


def about(services: Services, query: str, limit: int) -> Matches:
    """Give the skills and documents that a search of everything is clearly about.

    An entry passes the test that a briefing has for a phrase; or the whole query is in its id, or
    in its description and in no other's.
    """
    read, stack = read_task(query), services.get(Stack)
    ranked = services.get(Library).rank(query_for(read), SEARCHED)
    named, wanted = mentioned(query), set(terms(query))
    usable = [match for match in ranked.found if not is_foreign(match.entry, stack.names, named)]
    found = list(measure(attrs.evolve(ranked, found=usable), stack, vocabulary(services), read))
    weights = _weights_for(found)
    holding = [m.entry for m in ranked.found if wanted <= set(terms(m.entry.description))]
    chosen = []
    for each in found:
        entry, odds = each.match.entry, _log_odds(each, weights, "general")
        is_named = bool(wanted) and (wanted <= set(terms(entry.id)) or holding == [entry])
        if is_named or odds >= weights["phrase_threshold"]:
            chosen.append(_explained(each, odds))
    return Matches(sorted(chosen, key=lambda match: -match.relevance)[:limit], ranked.note)


def _weights_for(found: Sequence[Candidate]) -> dict[str, float]:
    by_meaning = any(each.match.hit.cosine is not None for each in found)
    return fitted()["hybrid" if by_meaning else "keywords"]


def choose(
    task: Task, found: Sequence[Candidate], weights: Mapping[str, float], focus: str = "general"
) -> list[Match]:
    """Pick among the candidates. A match's relevance is then the chance that it is on topic.

    Args:
        task: What the candidates were found for.
        found: Best first.
        weights: Those of the features, and the log odds that an offer needs: a threshold for each
            form of task (see `form_of`), and the lower `own_threshold` for the project's skills.
        focus: A category to favour.
    """
    is_chore = len(task.text) < _CHORE_CHARACTERS and bool(_CHORE.search(task.title))
    usable = [each for each in found if not is_chore or len(each.words) > 1]
    odds = {each.match.entry.id: _log_odds(each, weights, focus) for each in usable}
    least = max(weights[f"{form_of(task)}_threshold"], max(odds.values(), default=0) - _FAR_BEHIND)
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


def form_of(task: Task) -> str:
    """Say whether a task is a `phrase`, a `sentence` or a `report`.

    A phrase on a skill's subject nearly always names it, so a loose match is chance. A sentence may
    only describe a symptom. A report has a body, as an issue does, and is mostly about the project.
    """
    if task.code or task.frames or len(task.prose.split()) > _REPORT_WORDS:
        return "report"
    return "phrase" if len(task.gist.split()) <= _PHRASE_WORDS else "sentence"


def _of_named_frameworks(
    task: Task, found: Sequence[Candidate], chosen: Sequence[Match]
) -> list[Match]:
    """Give a skill for each framework that the title names and no chosen skill covers.

    Of a framework's several skills, one must share another word with the title. In a report, a
    framework is more often the setting than the subject. There it brings a skill only if no other
    is named, and if it has just one.
    """
    covered = {name for match in chosen for name in match.entry.frameworks}
    named = {name for each in found for name in each.named if not language_named(name)}
    brought = []
    for name in sorted(named - covered):
        its = [each for each in found if name in each.named and _is_for(each, name)]
        if form_of(task) == "report" and not len(its) == len(mentioned(task.title)) == 1:
            continue
        if len(its) > 1:
            its = [each for each in its if any(name not in mentioned(w) for w in each.words)]
        if its:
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
