"""Ratings: a moving average per skill and topic, which counts for similar tasks only."""

from __future__ import annotations

import hashlib
import math
import threading
from collections.abc import Callable, Collection, Iterable

import attrs
from agent_guidance import Location, Record, Services, Stores, View, redact
from agent_guidance_search import terms

_COLLECTION = "ratings-1"
_NEUTRAL, _RATE = 0.5, 0.3
_SIMILAR, _SAME = 0.4, 0.7
_TOPICS_KEPT, _TERMS_KEPT, _OFFERS_KEPT = 50, 40, 2000


@attrs.define
class _Offers:
    """The task for which each skill was last offered, by caller, project and skill."""

    lock: threading.Lock = attrs.Factory(threading.Lock)
    tasks: dict[object, str] = attrs.Factory(dict)


class Feedback:
    """A user's or token holder's ratings of skills. Of a task, only its word stems are stored."""

    def __init__(self, services: Services) -> None:
        caller = services.caller
        self._store = store = services.get(Stores).open(Location("skill-ratings"), caller.store)
        holder = f"-{hashlib.sha256(caller.owner.encode()).hexdigest()[:16]}"
        self._collection = collection = _COLLECTION + (holder if caller.owner else "")
        self._ratings: View[Record] = services.keep(
            (Feedback, id(store), collection),
            lambda: View(store, collection, lambda _, record: record),
        )
        self._offers = services.keep(_Offers, _Offers)
        self._context = services.caller.owner, services.project and services.project.root

    def offered(self, task: str, skills: Iterable[str]) -> None:
        """Remember the task, for a rating that comes without one."""
        task = redact(task)
        with self._offers.lock:
            if len(self._offers.tasks) > _OFFERS_KEPT:
                self._offers.tasks.clear()
            self._offers.tasks |= {(self._context, skill): task[:2000] for skill in skills}

    def rate(self, skill: str, rating: int, task: str | None) -> tuple[float, str]:
        """Count a rating from 1 to 5; give the new average, from 0 to 1, and its task."""
        task = task or self._offers.tasks.get((self._context, skill)) or skill.replace("-", " ")
        words = _topic(task)
        with self._store.transaction() as write:
            topics = list((write.get(self._collection, skill) or {}).get("topics", ()))
            same = next((each for each in topics if _likeness(words, each["terms"]) >= _SAME), None)
            old: Record = (
                topics.pop(topics.index(same)) if same else {"terms": words, "ema": _NEUTRAL}
            )
            ema = (1 - _RATE) * old["ema"] + _RATE * (rating - 1) / 4
            write.put(
                self._collection, skill, {"topics": [*topics, old | {"ema": ema}][-_TOPICS_KEPT:]}
            )
        return ema, redact(task)

    def lifts(self, task: str) -> Callable[[str], float]:
        """Give the factor, from 0.5 to 1.5, for each skill's score on this task."""
        with self._ratings.reading() as items:
            ratings = dict(items)
        words = _topic(task) if ratings else []

        def lift(skill: str) -> float:
            topics = (ratings.get(skill) or {}).get("topics", ())
            pairs = [(_likeness(words, each["terms"]), each["ema"]) for each in topics]
            near = [likeness * (ema - _NEUTRAL) for likeness, ema in pairs if likeness >= _SIMILAR]
            return 1 + float(sum(near) / len(near)) if near else 1.0

        return lift


def _topic(task: str) -> list[str]:
    return list(dict.fromkeys(terms(redact(task)[:2000])))[:_TERMS_KEPT]


def _likeness(one: Collection[str], other: Collection[str]) -> float:
    return len(set(one).intersection(other)) / (math.sqrt(len(one) * len(other)) or 1)
