"""`workflow_gate` and `require_edit_approval`."""

from __future__ import annotations

import json
from typing import Any, Literal

import attrs
from agent_guidance import GuidanceError, Project, Reply, Services

from ._stages import FIXES_ALLOWED, PLANNING, Approver, Workflow, stage_named
from ._state import load, renew, update


def workflow_gate(
    action: Literal["status", "check", "set_stage", "reset"],
    services: Services,
    user_message: str | None = None,
    target_stage: str | None = None,
) -> Reply:
    """Run a staged workflow. set_stage starts or moves it, check says whether the user's answer
    approves the plan, and reset ends it.

    Args:
        user_message: The user's answer, verbatim
        target_stage: Context, Plan, Ask_Revise, Build, Test_Recheck, Fix or Proposal
    """
    if action == "check":
        return _check(_needed(user_message, "user_message"), services)
    if action == "set_stage":
        return _set_stage(stage_named(_needed(target_stage, "target_stage")), services)
    return _report(update(services, Workflow.ended)[1] if action == "reset" else load(services))


def require_edit_approval(services: Services) -> Reply:
    """Ask whether the workflow allows edits now."""
    verdict = edit_allowed(services)
    if not verdict["allowed"]:
        code = "WORKFLOW_STAGE_BLOCKED" if verdict["plan_approved"] else "PLAN_NOT_APPROVED"
        raise GuidanceError(code, f"Edits are not allowed. {verdict['reason']}")
    renew(services)
    return Reply(_lines({k: v for k, v in verdict.items() if k != "reason"}), verdict)


def edit_allowed(services: Services) -> dict[str, Any]:
    """Whether the workflow allows edits now, and why."""
    workflow = load(services)
    return {
        "allowed": workflow.may_edit,
        "stage": workflow.stage,
        "plan_approved": workflow.approved,
        "reason": f"{workflow.standing} {workflow.next_step}",
    }


def approve(services: Services, plan: int, approver: Approver | None) -> Workflow:
    """Give or, with None, withdraw approval, provided that this plan still awaits an answer."""

    def change(workflow: Workflow) -> Workflow:
        current = workflow.plan == plan and workflow.stage in PLANNING
        return attrs.evolve(workflow, approver=approver) if current else workflow

    return update(services, change)[1]


def hear(services: Services, workflow: Workflow, answer: str, source: Approver) -> Workflow:
    """Apply the answer to a plan.

    A no withdraws any approval. An unclear answer withdraws only one that came the same way: a
    later prompt outdates an earlier one, but not a yes given in the terminal.
    """
    if workflow.stage not in PLANNING:
        return workflow
    if answer == "yes":
        return workflow if workflow.approved else approve(services, workflow.plan, source)
    if workflow.approver and (answer == "no" or workflow.approver == source):
        return approve(services, workflow.plan, None)
    return workflow


def _check(message: str, services: Services) -> Reply:
    from ._approval import read_answer

    answer, workflow = read_answer(message), load(services)
    if answer == "yes" and workflow.enforced:
        workflow = _ask_person(workflow, services)
    else:
        workflow = hear(services, workflow, answer, "agent")
    note = ""
    if workflow.stage not in PLANNING:
        note = "An answer counts only in Plan or Ask_Revise."
    elif not workflow.approved:
        note = (
            "Here approval must come from the user directly; a report of it does not count."
            if answer == "yes"
            else 'That is no plain yes. Settle what it raises, and ask for one, such as "go ahead".'
        )
    return _report(workflow, note, user_approved_detected=answer == "yes")


def _set_stage(target: str, services: Services) -> Reply:
    if target == "Build" and (workflow := load(services)).enforced:
        _ask_person(workflow, services)
    before, after = update(services, lambda workflow: workflow.enter(target))
    if after.stage != target:
        raise GuidanceError(
            "CIRCUIT_BREAKER_TRIGGERED",
            f"{FIXES_ALLOWED} fixes have failed, so stop editing and tell the user what was "
            f"tried. {after.standing} {after.next_step}",
        )
    return _report(after, old_stage=before.stage, new_stage=after.stage)


def _ask_person(workflow: Workflow, services: Services) -> Workflow:
    if workflow.approved or workflow.stage not in PLANNING:
        return workflow
    root = services.get(Project).root
    if services.caller.ask(
        f"Approve the agent's plan (no. {workflow.plan}) and let it edit {root}?"
    ):
        return approve(services, workflow.plan, "elicitation")
    return workflow


def _needed(value: str | None, name: str) -> str:
    if value is None:
        raise GuidanceError("INVALID_ARGUMENT", f"missing '{name}'.")
    return value


def _report(workflow: Workflow, note: str = "", **more: object) -> Reply:
    data = {
        **more,
        "current_stage": workflow.stage,
        "plan_approved": workflow.approved,
        "fix_attempts": workflow.fix_attempts,
        "enforced": workflow.enforced,
    }
    idle = workflow.standing if workflow.stage is None else ""
    advice = " ".join(filter(None, [idle, note, workflow.next_step]))
    shown = dict(data)
    if not workflow.enforced:
        del shown["enforced"]
    if "new_stage" in more:
        del shown["current_stage"]
    return Reply(f"{_lines(shown)}\n{advice}", data | {"next": advice})


def _lines(data: dict[str, Any]) -> str:
    return "\n".join(f"{k}: {v if isinstance(v, str) else json.dumps(v)}" for k, v in data.items())
