"""The `[sessions]` table."""

from __future__ import annotations

import attrs
from agent_guidance import setting, settings


def _switch(doc: str) -> bool:
    # A cloned repository must not turn on what the user has turned off.
    on: bool = setting(True, doc, project=False)
    return on


@settings("sessions", strict=True)
@attrs.frozen
class Settings:
    """What hooks record, and what they add to an agent's context unasked."""

    record: bool = _switch("Keep a record of sessions in your data folder.")
    days: float = setting(14.0, "How long the record keeps anything.", project=False)
    brief: bool = _switch("Add a short briefing to a prompt that states a task.")
    subagents: bool = _switch("Tell a subagent the task at hand.")
    edits: bool = _switch("Name the rules and memories of a file at its first edit.")
    resume: bool = _switch("Tell a new or compacted session where the work stands.")
    learn: bool = _switch("Keep what mended a failed command, as an observed fix.")
    rate: bool = _switch("Count what follows an offered fix as its feedback.")
    seconds: float = setting(
        0.11, "How long a prompt or an edit waits for what is added to it.", project=False
    )
