"""Derives repositories, seams, plans and bindings from a harness's YAML items.

Reading is lenient: a value of the wrong type costs that value, and is counted as an issue.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .._config import yaml_file
from .._config.harness import locate, problems
from .._config.schemas import SHAPES
from .._graph import mentions
from .._graph.mentions import Identifiers
from .._graph.model import WHOLE, Ref, Spot, Unit, number

Entry = Mapping[str, Any]


def derive(unit: Unit, kind: str, text: str, identifiers: Identifiers) -> None:
    """Add what an item of one of the kinds in `SHAPES` declares."""
    parsed = yaml_file.parse(text)
    if parsed.data is None and not parsed.fault:
        return
    found = problems(parsed, SHAPES[kind], decisive=False)
    unit.issues += [locate(unit.item, parsed, each) for each in found if each.severity == "error"]
    if kind == "binding" and unit.issues:
        unit.bindings.append({"fault": unit.issues[0]})
    elif isinstance(parsed.data, dict):
        reading = _Declarations(unit, parsed, identifiers)
        if kind == "plan":
            reading.plan(text)
        elif kind == "contracts":
            reading.contracts()
        elif kind == "manifest":
            reading.manifest()
        else:
            reading.bindings()


def repo(unit: Unit, name: str, about: Entry, spot: Spot = WHOLE) -> int:
    """Derive a repository; with nothing `about` it, in passing."""
    props = {key: _text(about.get(key)) or None for key in ("role", "default_branch")}
    text = _text(about.get("note"))
    n = unit.node(f"repo:{name}", "Repo", name, props, spot, text=text, passing=not about)
    unit.name(n, "name", name)
    return n


def step_ids(steps: list[Any]) -> list[str]:
    """Give each step's id, which is by default its position."""
    return [
        (_text(step.get("id")) if isinstance(step, dict) else "") or str(place)
        for place, step in enumerate(steps, 1)
    ]


class _Declarations:
    """Adds to a unit what one YAML file declares."""

    def __init__(self, unit: Unit, parsed: yaml_file.Parsed, identifiers: Identifiers) -> None:
        self._unit, self._parsed, self._identifiers = unit, parsed, identifiers
        self._data: Entry = parsed.data
        self._file = number(unit.item)

    def manifest(self) -> None:
        for spot, entry in self._entries("repos", "name"):
            n = repo(self._unit, _text(entry["name"]), entry, spot)
            self._unit.edge(self._file, "declares", n, spot)
        if self._unit.repo:
            self._unit.edge(self._file, "declares", repo(self._unit, self._unit.repo, {}))

    def contracts(self) -> None:
        unit = self._unit
        for spot, seam in self._entries("seams", "name"):
            name, owner = _text(seam["name"]), _text(seam.get("owner"))
            said = _joined(seam, "notes verify")
            props = _props(seam, "kind owner status")
            n = unit.node(f"seam:{name}", "Seam", name, props, spot, text=said)
            unit.name(n, "name", name)
            unit.edge(self._file, "declares", n, spot)
            self._to_repos(n, "owned_by", [owner], spot)
            self._to_repos(n, "consumed_by", _list(seam.get("consumers")), spot)
            for place in _list(seam.get("source")):
                where = place if isinstance(place, dict) else {"path": place}
                if path := _text(where.get("path")).removeprefix("./").rstrip("/"):
                    ref = Ref("path", path, _text(where.get("repo")) or owner)
                    unit.refer(n, "defined_in", ref, spot)
            mentions.note(unit, f"seam:{name}", said, spot, self._identifiers)

    def plan(self, text: str) -> None:
        unit, plan = self._unit, self._data
        if not (name := _text(plan.get("id"))):
            return
        steps, id_ = _list(plan.get("steps")), f"plan:{name}"
        done = sum(isinstance(step, dict) and step.get("status") == "done" for step in steps)
        props = _props(plan, "goal status") | {"steps": len(steps), "done": done}
        title = _text(plan.get("title")) or name
        n = unit.node(id_, "Plan", title, props, text=text)
        unit.name(n, "name", name)
        unit.name(n, "title", title)
        unit.edge(n, "defined_in", self._file)
        self._to_repos(n, "touches", _list(plan.get("repos")), WHOLE)
        for seam in _list(plan.get("seams_touched")):
            if seam_name := _text(seam.get("name") if isinstance(seam, dict) else seam):
                unit.refer(n, "touches", Ref("id", f"seam:{seam_name}"))
        mentions.note(unit, id_, _joined(plan, "goal context"), WHOLE, self._identifiers)
        ids = step_ids(steps)
        targets = {own: number(f"{id_}/step:{own}") for own in ids}
        for place, (own, step) in enumerate(zip(ids, steps, strict=True)):
            entry = step if isinstance(step, dict) else {"what": step}
            spot = self._spot("steps", place)
            made = self._step(f"{id_}/step:{own}", own, entry, spot)
            unit.edge(n, "has_step", made, spot)
            for other in map(_text, _list(entry.get("depends_on"))):
                if other in targets:
                    unit.edge(made, "depends_on", targets[other], spot)
            for other in map(_text, _list(entry.get("blocks"))):
                if other in targets:
                    unit.edge(targets[other], "depends_on", made, spot)

    def bindings(self) -> None:
        for place, entry in enumerate(self._data.get("bindings") or ()):
            written = entry.get("same_as") or [entry["from"], entry["to"]]
            ends = [mentions.readings(text.strip()) for text in written]
            binding = {"same_as": ends} if "same_as" in entry else {"link": ends}
            about = {"rel": entry.get("rel"), "written": written}
            self._unit.bindings.append(binding | about | {"spot": self._spot("bindings", place)})

    def _step(self, id_: str, own: str, step: Entry, spot: Spot) -> int:
        unit = self._unit
        said = _joined(step, "title what why note verify evidence scope")
        name = _text(step.get("title")) or _text(step.get("what")) or own
        props = _props(step, "status repo") | {"number": int(own) if _small(own) else own}
        n = unit.node(id_, "PlanStep", name, props, spot, text=said)
        unit.name(n, "title", name)
        self._to_repos(n, "in_repo", [step.get("repo")], spot)
        mentions.note(unit, id_, said, spot, self._identifiers)
        for sha in mentions.bare_shas(_text(step.get("evidence"))):
            mentions.commit(unit, n, Ref("commit", sha, _text(step.get("repo"))), spot)
        return n

    def _to_repos(self, src: int, rel: str, repos: list[Any], spot: Spot) -> None:
        for each in repos:
            if name := _text(each.get("repo") if isinstance(each, dict) else each):
                self._unit.refer(src, rel, Ref("id", f"repo:{name}"), spot)

    def _entries(self, key: str, needed: str) -> Iterator[tuple[Spot, Entry]]:
        for place, entry in enumerate(_list(self._data.get(key))):
            if isinstance(entry, dict) and _text(entry.get(needed)):
                yield self._spot(key, place), entry

    def _spot(self, key: str, place: int) -> Spot:
        return Spot("", f"line {self._parsed.line((key, place))}")


def _small(text: str) -> bool:
    return text.isdecimal() and len(text) < 10


def _text(value: object) -> str:
    return str(value).strip() if type(value) in (str, int, float) else ""


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _joined(entry: Entry, keys: str) -> str:
    return "\n".join(_text(each) for key in keys.split() for each in _list(entry.get(key)))


def _props(entry: Entry, keys: str) -> dict[str, Any]:
    return {key: _text(entry.get(key))[:300] or None for key in keys.split()}
