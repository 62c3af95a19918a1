"""What the workflow adds to briefings, to `status`, and to the texts that setup installs."""

from __future__ import annotations

from agent_guidance import Section, SectionRequest, Services, counted

from ._session import describe, saved_sessions, title
from ._stages import FIXES_ALLOWED
from ._state import load

_APPROVERS = {
    "agent": "as the agent reports",
    "prompt": "by your prompt",
    "elicitation": "by your answer to the client's question",
    "terminal": "in your terminal",
}
_SESSION_RULE = "Save long work with `session_continuity`; it returns after compaction."
_WORKFLOW_RULE = (
    "For staged work use `workflow_gate`: Context, Plan, Ask_Revise, Build, Test_Recheck, Fix, "
    "Proposal. Only the user approves a plan: pass on their exact words, and never work around a "
    "denied edit."
)
_SKILL = """## The staged workflow

Use it when the user asks for it, or when an edit is denied. Move with
`workflow_gate(action="set_stage", target_stage=…)`.

1. `Context`: get the briefing for your task, which moves on to `Plan`.
2. `Plan`: show the plan and end your turn. `Ask_Revise` is for open questions.
3. Pass the user's answer, word for word, to `workflow_gate(action="check", user_message=…)`.
   Never write that answer yourself. A new plan needs a new approval.
4. `Build`: edit. `Test_Recheck`: run the tests.
5. `Fix` if they fail, at most twice; then stop and ask. `Proposal` if they pass: report.
6. `workflow_gate(action="reset")` ends the workflow.

Every refusal names the next step. Do not edit through the shell to get around one."""


def _stage(_: SectionRequest, services: Services) -> str | None:
    if services.project is None:
        return None
    workflow = load(services)
    said = f"{workflow.standing} {workflow.next_step}"
    if workflow.enforced:
        return f"Edits are denied outside an approved Build or Fix. {said}"
    return said if workflow.stage else None


def _where_things_stand(_: SectionRequest, services: Services) -> str | None:
    """Tell an agent that has no hooks what an earlier session left."""
    if services.project is None:
        return None
    lines, workflow = [], load(services)
    if workflow.stage == "Context":
        workflow = workflow.enter("Plan")  # As this call is about to.
    if workflow.stage:
        lines.append(f"{workflow.standing} {workflow.next_step}")
    if sessions := saved_sessions(services):
        newest, *older = sessions
        more = f" (and {counted(len(older), 'older task')})" if older else ""
        when = newest["saved_at"][:10]
        lines.append(f"Saved on {when} (session_continuity load): {title(newest)}{more}")
    return "\n".join(lines) or None


def _saved_task(_: SectionRequest, services: Services) -> str | None:
    if services.project is None or not (sessions := saved_sessions(services)):
        return None
    newest, *older = sessions
    task, when, *steps = describe(newest, newest["current_step_index"])
    more = f", and names {counted(len(older), 'older task')}" if older else ""
    return "\n".join([task, f"{when}; session_continuity load gives all of it{more}", *steps])


def _status(_: SectionRequest, services: Services) -> str | None:
    """Say in one line, for the person, where the workflow stands."""
    if services.project is None:
        return None
    workflow, sentences = load(services), []
    if workflow.approved and workflow.approver:
        plan = f"is approved {_APPROVERS[workflow.approver]}"
    else:
        plan = "is not approved"
    if workflow.stage:
        sentences.append(f"Stage {workflow.stage}; the plan {plan}.")
    if workflow.fix_attempts:
        sentences.append(f"{workflow.fix_attempts} of {FIXES_ALLOWED} fixes tried.")
    if workflow.enforced:
        sentences.append(f"Enforced: edits are {'allowed' if workflow.may_edit else 'denied'} now.")
    if sessions := saved_sessions(services):
        more = f" (and {counted(len(sessions) - 1, 'older task')})" if sessions[1:] else ""
        sentences.append(f"Saved task: {title(sessions[0])}{more}")
    return " ".join(sentences) or None


SECTIONS = [
    Section("session", "Workflow", _stage, order=50, share=0.5),
    Section("session", "Saved task", _saved_task, order=60, share=1.5),
    Section("briefing", "Workflow", _where_things_stand, order=50, share=0.5),
    Section("diagnose", "Workflow", _stage),
    Section("status", "Workflow", _status, order=50),
    Section("client-rules", "session_continuity", lambda *_: _SESSION_RULE, order=70),
    Section("client-rules", "workflow_gate", lambda *_: _WORKFLOW_RULE, order=80),
    Section("client-skill", "workflow_gate", lambda *_: _SKILL),
]
