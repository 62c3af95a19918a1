"""Gives the steps that GitHub Actions runs on a proposed change, with their variables filled in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import attrs

from .._reading import Files, items, mapping, strings
from .shell import join

_MOST_VARIANTS, _DEEPEST_CALL = 12, 2
_LONGEST_VALUE, _LONGEST_SCRIPT = 400, 20_000
_CODE_EVENTS = {"opened", "synchronize"}
_EXPRESSION = re.compile(
    r"\$\{\{ ?((?:matrix|inputs|env)[\w.\[\]'-]++)(?: \|\| '([^'\n]*+)')? ?\}\}"
)
_WORKSPACE = re.compile(
    r"\$\{\{ ?github\.workspace ?\}\}|\$\{GITHUB_WORKSPACE\}|\$GITHUB_WORKSPACE"
)
_SHELL_VARIABLE = re.compile(r"\$(?:\{(\w++)\}|(\w++))")
# Conditions that do not hold for an ordinary change on Linux.
_ELSEWHERE = re.compile(
    r"== 'windows|(?<!!)(?:startswith|contains)\((?:matrix\.os, 'windows|github\.ref, 'refs/tags)"
    r"|event_name == '(?:schedule|release|workflow_dispatch)'"
    r"|(?<!!)contains\(github\.event\.pull_request\.labels|event\.label\.name ==|^false$"
)
_ON_A_PUSH = re.compile(r"event_name (?:== 'push'|!= 'pull_request')")


@attrs.frozen
class Step:
    """A step of a job: a script, or else an action with its inputs.

    Attributes:
        path: The file in which it is written.
        written: The script or the action's name as that file has it, to find its line by.
        is_variant: It runs for only some combinations of the matrix.
    """

    path: str
    written: str
    folder: str
    script: str = ""
    action: str = ""
    inputs: dict[str, Any] = attrs.Factory(dict)
    is_variant: bool = False


@attrs.frozen
class Job:
    """A job, with one combination of its matrix.

    Attributes:
        filters: The path patterns to which its workflow is limited; `!` excludes.
        after_merge: It does not run for a pull request, so a change need not pass it.
        is_variant: It is not the first combination of its matrix.
    """

    steps: tuple[Step, ...]
    filters: tuple[str, ...] = ()
    after_merge: bool = False
    is_variant: bool = False


def jobs(files: Files) -> Iterator[Job]:
    """Give the jobs of each workflow that runs on a pull request or on a push to a branch."""
    for name in files.names_in(".github/workflows"):
        if not name.endswith((".yml", ".yaml")):
            continue
        path = f".github/workflows/{name}"
        on = files.yaml(path).get("on")
        triggers = mapping(on) or dict.fromkeys(strings(on))
        if not (event := _event(triggers)):
            continue
        trigger = mapping(triggers[event])
        filters = [*strings(trigger.get("paths"))]
        if ignored := [f"!{pattern}" for pattern in strings(trigger.get("paths-ignore"))]:
            filters = ["**", *ignored]
        branches = [*strings(trigger.get("branches"))]
        after_merge = event == "push" and bool(branches) and {"*", "**"}.isdisjoint(branches)
        patterns = tuple(each.replace("**.", "**/*.") for each in filters)
        for job in _workflow(files, path, {}, 0):
            yield attrs.evolve(job, filters=patterns, after_merge=after_merge or job.after_merge)


def _event(triggers: dict[str, Any]) -> str | None:
    """Give the event on which a workflow looks at changed code, if there is one."""
    for event in ("pull_request", "pull_request_target"):
        types = {*strings(mapping(triggers.get(event)).get("types"))}
        if event in triggers and (not types or types & _CODE_EVENTS):
            return event
    if "merge_group" in triggers:
        return "merge_group"
    push = mapping(triggers.get("push"))
    is_for_branches = "branches" in push or "branches-ignore" in push or "tags" not in push
    return "push" if "push" in triggers and is_for_branches else None


def _workflow(files: Files, path: str, given: dict[str, Any], depth: int) -> Iterator[Job]:
    """Give a workflow's jobs, following calls of the repository's other workflows."""
    workflow = files.yaml(path)
    inputs = _defaults(mapping(mapping(workflow.get("on")).get("workflow_call"))) | given
    for job in map(mapping, mapping(workflow.get("jobs")).values()):
        if "environment" in job or _is_passed_over(job):  # A job with an environment deploys.
            continue
        env = mapping(workflow.get("env")) | mapping(job.get("env"))
        folder = _folder(job, _folder(workflow, "."))
        called = _local(job) if depth < _DEEPEST_CALL and _local(job) != path else ""
        variants: list[Job] = []
        # In a called workflow one combination is read, or the matrices would multiply.
        for matrix in _combinations(job)[: 1 if depth else None]:
            values = {"matrix": matrix, "inputs": inputs, "env": env}
            if _filled(str(job.get("runs-on", "")), values).startswith("windows"):
                continue
            if called:
                found = [*_workflow(files, called, _inputs(job, values), depth + 1)]
            else:
                found = [Job(tuple(_steps(files, path, job, folder, values, depth)))]
            known = [each.steps for each in variants]
            variants += [
                attrs.evolve(
                    each,
                    is_variant=each.is_variant or bool(known),
                    after_merge=each.after_merge or _holds_only(job, _ON_A_PUSH),
                )
                for each in found
                if each.steps not in known
            ]
        yield from variants


def _steps(
    files: Files, path: str, job: dict[str, Any], default: str, values: dict[str, Any], depth: int
) -> Iterator[Step]:
    """Give the steps of a job or composite action, following the repository's own actions."""
    for step in map(mapping, items(job.get("steps"))):
        own = values | {"env": values["env"] | mapping(step.get("env"))}
        named = next(strings(step.get("working-directory")), default)
        folder = join(".", _filled(named, own))
        if _is_passed_over(step) or _holds_only(step, _ON_A_PUSH) or "$" in folder:
            continue
        if script := next(strings(step.get("run")), ""):
            is_variant = "matrix." in str(step.get("if", ""))
            yield Step(path, script, folder, _filled(script, own), is_variant=is_variant)
        elif (called := _local(step)) and depth < _DEEPEST_CALL:
            for file in (f"{called}/action.yml", f"{called}/action.yaml"):
                action = files.yaml(file)
                inner = own | {"inputs": _defaults(action) | _inputs(step, own)}
                yield from _steps(files, file, mapping(action.get("runs")), ".", inner, depth + 1)
        elif uses := next(strings(step.get("uses")), ""):
            yield Step(path, uses, ".", action=uses.partition("@")[0], inputs=_inputs(step, own))


def _is_passed_over(part: dict[str, Any]) -> bool:
    """Whether a job or step may fail, or does not run for a change on Linux."""
    return part.get("continue-on-error") == "true" or _holds_only(part, _ELSEWHERE)


def _holds_only(part: dict[str, Any], case: re.Pattern[str]) -> bool:
    """Whether each alternative of a job's or step's condition is of one kind."""
    return all(map(case.search, str(part.get("if", "")).lower().split("||")))


def _local(part: dict[str, Any]) -> str:
    """Give the path of the repository's own workflow or action that a job or step uses."""
    uses = next(strings(part.get("uses")), "")
    return join(".", uses) if uses.startswith("./") else ""


def _inputs(part: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    given = mapping(part.get("with")).items()
    return {key: _filled(text, values) for key, text in given if isinstance(text, str)}


def _defaults(called: dict[str, Any]) -> dict[str, Any]:
    declared = mapping(called.get("inputs")).items()
    return {key: mapping(each).get("default", "") for key, each in declared}


def _folder(part: dict[str, Any], otherwise: str) -> str:
    run = mapping(mapping(part.get("defaults")).get("run"))
    return next(strings(run.get("working-directory")), otherwise)


def _combinations(job: dict[str, Any]) -> list[dict[str, Any]]:
    """Give the matrix's first combination, then that with one value or `include` entry changed."""
    matrix = dict(mapping(mapping(job.get("strategy")).get("matrix")))
    included = [mapping(each) for each in items(matrix.pop("include", None))]
    matrix.pop("exclude", None)
    first = {key: next(iter(items(values)), "") for key, values in matrix.items()}
    others = [{key: each} for key in matrix for each in items(matrix[key])[1:]]
    changes: list[dict[str, Any]] = [{}] if first or not included else []
    changes += [*others[:_MOST_VARIANTS], *included[:_MOST_VARIANTS]]
    return [first | each for each in changes]


def _filled(text: str, values: dict[str, Any]) -> str:
    """Put in the values of variables. One that is unknown stays, unless it has a default."""

    def of_expression(found: re.Match[str]) -> str:
        value: Any = values
        for key in re.findall(r"[\w-]++", found[1]):
            value = mapping(value).get(key)
        if found[2] is not None and not value:
            return found[2]
        return str(value) if _is_short(value) else found[0]

    def of_variable(found: re.Match[str]) -> str:
        value = values["env"].get(found[1] or found[2])
        return str(value) if _is_short(value) else found[0]

    text = text[:_LONGEST_SCRIPT]
    # The second pass is for values that name others, as in `TARGET: ${{ matrix.target }}`.
    for _ in range(2):
        text = _EXPRESSION.sub(of_expression, _SHELL_VARIABLE.sub(of_variable, text))[
            :_LONGEST_SCRIPT
        ]
    return _WORKSPACE.sub(".", text)


def _is_short(value: object) -> bool:
    return isinstance(value, str) and len(value) <= _LONGEST_VALUE
