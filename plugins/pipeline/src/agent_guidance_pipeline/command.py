"""`agent-guidance brief`."""

from __future__ import annotations

import sys

from agent_guidance.remote import call

_HELP = """Usage: agent-guidance brief TASK [key=value]... [--explain] [--json]

  Print the briefing that an agent gets from task_pipeline. With - as the
  task, read it from standard input.
  The keys are those of `agent-guidance call task_pipeline --help`.

Options:
  --explain  Say why each item is there.
  --json     Print each section's text and data as JSON."""
_KEYS = "project_path", "focus", "code_query", "include_tree", "include_ui", "limit", "timeout"
_FLAGS = "--explain", "--json", "--help"


def main(argv: list[str]) -> int:
    """Print a briefing."""
    end = argv.index("--") if "--" in argv else len(argv)
    flags = {word for word in argv[:end] if word in _FLAGS}
    if "--help" in flags or not argv:
        print(_HELP)
        return 0 if argv else 2
    arguments, words = {}, []
    for word in argv[:end]:
        key, equals, value = word.partition("=")
        if equals and key in _KEYS:
            arguments[key] = value
        elif word not in flags:
            words.append(word)
    task = " ".join([*words, *argv[end + 1 :]])
    if task == "-":
        task = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
    tool = "explain_briefing" if "--explain" in flags else "task_pipeline"
    as_json = "--json" in flags
    return call(tool, {**arguments, "task": task}, data=as_json).show(as_json=as_json)


def complete(_words: list[str]) -> list[str]:
    """Give the words that a shell may offer."""
    return [*_FLAGS, *(f"{key}=" for key in _KEYS)]
