"""The seven stages, and the rules for moving between them."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Literal

import attrs
from agent_guidance import Call, Deny, GuidanceError

Approver = Literal["agent", "prompt", "elicitation", "terminal"]
PLANNING = ("Plan", "Ask_Revise")
FIXES_ALLOWED = 2
_ALWAYS_REACHABLE = ("Context", *PLANNING)


@attrs.frozen
class Stage:
    """One stage.

    Attributes:
        next: Where it leads, besides the stages that are always reachable.
        step: What the agent should do to get on.
        blocks: It refuses the gated tools and operations that have any of these tags.
        edits: Whether the project's files may be changed in it.
    """

    next: tuple[str, ...]
    step: str
    blocks: Collection[str] = ()
    edits: bool = False


STAGES = {
    "Context": Stage((), "call task_pipeline, which moves to Plan", {"gated"}),
    "Plan": Stage(("Build",), "set_stage Build", {"changes", "architecture"}),
    "Ask_Revise": Stage(
        ("Build",), "set_stage Build", {"source", "outline", "changes", "precode", "verify"}
    ),
    "Build": Stage(("Build", "Test_Recheck"), "edit, then set_stage Test_Recheck", edits=True),
    "Test_Recheck": Stage(
        ("Test_Recheck", "Fix", "Proposal"),
        "run the tests, then set_stage Fix if they fail or Proposal if they pass",
        {"precode"},
    ),
    "Fix": Stage(("Test_Recheck", "Fix"), "edit, then set_stage Test_Recheck", edits=True),
    "Proposal": Stage(
        ("Proposal",),
        "report to the user, then action=reset, or set_stage Plan for more work",
        {"changes", "outline"},
    ),
}


def stage_named(text: str) -> str:
    """Give a stage's name, whatever its letter case and separators."""
    names = {name.replace("_", "").lower(): name for name in STAGES}
    if name := names.get(re.sub(r"[\W_]", "", text).lower()):
        return name
    raise GuidanceError(
        "INVALID_STAGE", f"No stage is called {text[:40]!r}. Use one of {', '.join(STAGES)}."
    )


@attrs.frozen(kw_only=True)
class Workflow:
    """Where a workflow stands.

    Attributes:
        stage: None when no workflow runs.
        approver: Who approved the current plan, if anyone.
        plan: Counts the plans, so that an answer about one never approves the next.
        enforced: The hooks deny edits, and the agent's report of an approval does not count.
    """

    stage: str | None = attrs.field(default=None, validator=attrs.validators.in_((None, *STAGES)))
    approver: Approver | None = None
    fix_attempts: int = 0
    plan: int = 0
    enforced: bool = False

    @property
    def approved(self) -> bool:
        """Whether the current plan has an approval that counts."""
        return self.approver is not None and not (self.enforced and self.approver == "agent")

    @property
    def may_edit(self) -> bool:
        """Whether the project's files may be changed now."""
        if self.stage is None:
            return not self.enforced
        return STAGES[self.stage].edits and self.approved

    @property
    def next_step(self) -> str:
        """What the agent should do, as a sentence."""
        if self.stage is None:
            step = "set_stage Plan" + (", then show the plan" if self.enforced else " starts one")
        elif self.approved or self.stage in ("Context", "Proposal"):
            step = STAGES[self.stage].step
        elif self.stage not in PLANNING:
            step = "set_stage Plan, and get the user's approval"
        elif self.enforced:
            step = (
                "show the plan and end your turn. Once the user answers with a plain yes (or runs "
                "`agent-guidance approve` in their own terminal), set_stage Build"
            )
        else:
            step = "show the plan, pass the user's answer verbatim to check, then set_stage Build"
        return f"Next (workflow_gate): {step}."

    @property
    def standing(self) -> str:
        """The stage and its approval, as a sentence."""
        if self.stage is None:
            return "No workflow is running."
        plan = "approved" if self.approved else "not approved"
        return f"The stage is {self.stage}, and the plan is {plan}."

    def ended(self) -> Workflow:
        """Give the state with no workflow running."""
        return Workflow(plan=self.plan, enforced=self.enforced)

    def enter(self, target: str) -> Workflow:
        """Move, or raise. One Fix too many trips the breaker and leads to Ask_Revise instead."""
        if target in _ALWAYS_REACHABLE:
            fixes = 0 if target == "Plan" else self.fix_attempts
            return attrs.evolve(
                self, stage=target, approver=None, fix_attempts=fixes, plan=self.plan + 1
            )
        if target == "Build" and not self.approved:
            raise GuidanceError("PLAN_NOT_APPROVED", f"{self.standing} {self.next_step}")
        if self.stage is None or target not in STAGES[self.stage].next:
            raise GuidanceError(
                "INVALID_STAGE", f"{target} cannot come now. {self.standing} {self.next_step}"
            )
        if target == "Fix" and self.fix_attempts >= FIXES_ALLOWED:
            return attrs.evolve(self.enter("Ask_Revise"), fix_attempts=0)
        fixes = {"Proposal": 0, "Fix": self.fix_attempts + 1}.get(target, self.fix_attempts)
        return attrs.evolve(self, stage=target, fix_attempts=fixes)

    def blocks(self, call: Call) -> Deny | None:
        """Refuse a call of ours that does not belong in this stage."""
        if self.stage is None:
            return None
        name = f"{call.tool}.{call.operation}" if call.operation else call.tool
        listed = not call.tags.isdisjoint(STAGES[self.stage].blocks)
        if not listed and (self.stage != "Build" or self.approved):
            return None
        return Deny(
            f"{name} is blocked. {self.standing} {self.next_step} action=reset ends the workflow.",
            "WORKFLOW_STAGE_BLOCKED",
        )
