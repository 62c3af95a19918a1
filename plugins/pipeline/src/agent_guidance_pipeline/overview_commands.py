"""`agent-guidance status` and `agent-guidance search`. They import little, to start quickly."""

from __future__ import annotations

import argparse
import os
import sys

from agent_guidance.remote import call

# A terminal would obey these if a project's text held them.
_CONTROLS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if chr(code) not in "\t\n"}
_CONTROLS[ord("\r")] = ""


def status(argv: list[str]) -> int:
    """Print where the work stands."""
    about = "Show the branch, the work in hand, stale memories, and whether all is in order."
    return _show("status_page", {}, as_json=_parser("status", about).parse_args(argv).json)


def search(argv: list[str]) -> int:
    """Print what each plugin finds for a query."""
    parser = _parser("search", "Search code, rules, memories, tasks, fixes and skills together.")
    parser.add_argument("query", nargs="+", metavar="QUERY", help="words, a name or an error")
    parser.add_argument("--limit", type=int, default=5, metavar="N", help="hits of each kind (5)")
    # Options may stand between the words, unless `--` has ended them.
    chosen = parser.parse_args(argv) if "--" in argv else parser.parse_intermixed_args(argv)
    arguments = {"query": " ".join(chosen.query), "limit": chosen.limit}
    return _show("search_page", arguments, as_json=chosen.json)


def complete_status(_words: list[str]) -> list[str]:
    """Give the words that a shell may offer after `status`."""
    return ["--json", "--help"]


def complete_search(_words: list[str]) -> list[str]:
    """Give the words that a shell may offer after `search`."""
    return ["--limit", "--json", "--help"]


def _parser(name: str, about: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"agent-guidance {name}", description=about)
    parser.add_argument("--json", action="store_true", help="print each section's text and data")
    return parser


def _show(tool: str, arguments: dict[str, object], *, as_json: bool) -> int:
    answer = call(tool, arguments, data=as_json)
    lines = answer.text.translate(_CONTROLS).split("\n")
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        lines = [f"\x1b[1m{line[3:]}\x1b[0m" if line.startswith("## ") else line for line in lines]
    answer.text = "\n".join(lines)
    return answer.show(as_json=as_json)
