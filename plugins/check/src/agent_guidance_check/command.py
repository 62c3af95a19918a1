"""`agent-guidance check`."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys

from agent_guidance.remote import GuidanceError, call

_BROKEN, _NOT_CHECKED = 1, 2


def main(argv: list[str]) -> int:
    """Print the check, and give the exit status."""
    parser = argparse.ArgumentParser(
        "agent-guidance check",
        description="Tell what the uncommitted work left undone: uses of what is gone, calls that "
        "no longer fit, the tests and checks to run, and files that usually change too.",
        epilog="Exits with 1 if something is certainly broken, and with 2 if it could not check.",
        allow_abbrev=False,
    )
    parser.add_argument("--base", metavar="REF", help="check everything since HEAD left REF")
    parser.add_argument(
        "--staged", action="store_true", help="check only what is staged, as in a commit hook"
    )
    parser.add_argument("--json", action="store_true", help="print each section's text and data")
    options = parser.parse_args(argv)
    if options.base is not None and not options.base.strip():
        parser.error("--base is empty. Is its variable set?")
    try:
        # Git sets this for the hooks of a commit.
        tree = _staged_tree() if options.staged or "GIT_INDEX_FILE" in os.environ else ""
        answer = call("check_in_full", {"base": options.base or "", "tree": tree}, data=True)
    except GuidanceError as error:
        print(error, file=sys.stderr)
        return _NOT_CHECKED
    if answer.show(as_json=options.json and not answer.error) or not answer.data["checked"]:
        return _NOT_CHECKED
    return 0 if answer.data["ok"] else _BROKEN


def _staged_tree() -> str:
    """Give the tree that a commit would get. Only this process knows which index a hook means."""
    from pathlib import Path

    from agent_guidance import git_command

    argv, env = git_command(Path.cwd(), "write-tree")
    if index := os.environ.get("GIT_INDEX_FILE"):
        env["GIT_INDEX_FILE"] = index
    done = subprocess.run(argv, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise GuidanceError("GIT_FAILED", f"What is staged cannot be read: {done.stderr.strip()}")
    return done.stdout.strip()


def complete(_words: list[str]) -> list[str]:
    """Give the words that a shell may offer."""
    return ["--base", "--staged", "--json", "--help"]
