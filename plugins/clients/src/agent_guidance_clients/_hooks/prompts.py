"""Finds the person's own words in what a client reports as a prompt."""

from __future__ import annotations

# Clients send these as prompts, though no person wrote any part of them.
_NOTICES = (
    "<task-notification",
    "<teammate-message",
    "<channel ",
    "<subagent_notification",
    "<hook_prompt",
)
# Editors and hooks put these elements beside what the person typed.
_WRAPPERS = (
    "hook_context",
    "ide_selection",
    "ide_opened_file",
    "ide_diagnostics",
    "system-reminder",
)
_CODEX_REQUEST = "## My request for Codex:"


def own_words(prompt: str) -> str:
    """Give what the person typed; nothing if a program wrote the whole prompt."""
    for tag in _WRAPPERS:
        # Up to the last closing tag, since a selected file may itself hold one.
        start, end = prompt.find(f"<{tag}>"), prompt.rfind(f"</{tag}>")
        if 0 <= start < end:
            prompt = prompt[:start] + prompt[end + len(f"</{tag}>") :]
    if prompt.lstrip().startswith(_NOTICES):
        return ""
    return prompt.rpartition(_CODEX_REQUEST)[2].strip()


def as_hook_text(text: str) -> str:
    """Mark text that the client will send as a prompt, so that it is not taken for the person's."""
    return f"<hook_context>\n{text}\n</hook_context>"
