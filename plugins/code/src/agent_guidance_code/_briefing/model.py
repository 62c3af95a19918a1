"""The fitted model: a weighted sum of named measures."""

from __future__ import annotations

import functools
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs
import cattrs
import numpy as np
from agent_guidance import GuidanceError, describe
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Measures = dict[str, Floats]
"""Each measure's value for each of some files or definitions."""

WEIGHTS = Path(__file__).with_name("weights.json")
# With this many commits, the weights that use history and those that do not count the same.
_HALF_TRUSTED = 20
_WORTH_SAYING = 0.3
# What to tell a person of the measures whose names start so. The first that fits counts.
_REASONS = {
    "it is in the traceback": ("frame", "any_frame"),
    "the task gives its path, line or route": ("path", "given_line"),
    "the task names its class": ("named_owner",),
    "the task names it or something in it": ("named_",),
    "the task is about a dependency": ("manifest",),
    "the task asks for this kind of file": ("role_asked",),
    "its path has the task's words": ("stem", "folder"),
    "its name has the task's words": ("name_", "own_name", "owner"),
    "definitions in it have the task's words": ("definition_", "names", "docs"),
    "its text has the task's words": ("text", "chunk", "title_share", "body", "local"),
    "commits with similar messages changed it": ("history_similar", "history_message"),
    "it changes with tests that match the task": ("history_tests",),
    "it changes often": ("history_",),
    "it is close in meaning": ("meaning",),
    "files beside it match": ("neighbours",),
    "it holds much logic": ("function_", "lines", "length"),
}


@attrs.frozen
class Model:
    """The weights of the measures, by name.

    Attributes:
        files_alone: For a project with no history, such as a shallow clone. Only these use
            the embedding model, which adds nothing where there is a history.
        definitions: For the definitions of one file.
        topic: Their sum is positive if a task is about the project at all.
    """

    files: Mapping[str, float] = attrs.field(factory=dict)
    files_alone: Mapping[str, float] = attrs.field(factory=dict)
    definitions: Mapping[str, float] = attrs.field(factory=dict)
    topic: Mapping[str, float] = attrs.field(factory=dict)

    def is_on_topic(self, measures: Mapping[str, float]) -> bool:
        """Whether a task with these measures is about the project."""
        return sum(self.topic.get(name, 0) * value for name, value in measures.items()) >= 0

    def file_weights(self, commits: int) -> dict[str, float]:
        """Give the weights for a project whose history holds so many commits."""
        trust = commits / (commits + _HALF_TRUSTED)
        return {
            name: trust * self.files.get(name, 0) + (1 - trust) * self.files_alone.get(name, 0)
            for name in {*self.files, *self.files_alone}
        }


@functools.lru_cache(4)
def load_model(file: Path = WEIGHTS) -> Model:
    """Read a file that `nox -s fit -- briefing` wrote."""
    try:
        return cattrs.structure(json.loads(file.read_bytes()), Model)
    except (OSError, ValueError, TypeError, cattrs.BaseValidationError) as error:
        raise GuidanceError(
            "INVALID_CONFIG",
            f"The weights in {file} cannot be read ({describe(error)}). "
            "Correct or remove the setting code.briefing_weights.",
        ) from error


class Weighed:
    """Files, or the definitions of one file, of which the task is taken to change one."""

    def __init__(self, measures: Measures, weights: Mapping[str, float]) -> None:
        self._names = list(measures)
        self._values = np.column_stack(list(measures.values()))
        self._weights = np.array([weights.get(name, 0.0) for name in measures])
        self._usual = self._values.mean(axis=0)
        scores = self._values @ self._weights
        raised = np.exp(scores - scores.max())
        self._chances = raised / raised.sum()

    def chance(self, place: int) -> float:
        """Give the chance that it is this one."""
        return float(self._chances[place])

    def order(self, first: Sequence[int] = ()) -> list[int]:
        """Give the places, likeliest first, after those that must come first."""
        return list(dict.fromkeys([*first, *np.argsort(-self._chances, kind="stable").tolist()]))

    def reasons(self, place: int) -> tuple[str, ...]:
        """Say what lifts one most above the others."""
        lifts = (self._values[place] - self._usual) * self._weights.clip(0)
        totals: Counter[str] = Counter()
        for name, lift in zip(self._names, lifts.tolist(), strict=True):
            totals[_reason(name)] += lift
        del totals[""]
        return tuple(reason for reason, lift in totals.most_common(3) if lift > _WORTH_SAYING)


@functools.cache
def _reason(measure: str) -> str:
    return next((text for text, starts in _REASONS.items() if measure.startswith(starts)), "")


def relative(scores: Floats) -> Floats:
    """Scale scores so that the best is 1, which makes them comparable between tasks."""
    best = scores.max(initial=0)
    return scores / best if best > 0 else scores
