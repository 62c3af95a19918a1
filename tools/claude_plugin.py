"""Writes `claude_plugin/` from what `setup --project` gives Claude Code; `--check` compares."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PLUGIN = Path(__file__).parents[1] / "claude_plugin"
SKILL = "skills/agent-guidance/SKILL.md"


def wanted() -> dict[str, str]:
    """Run setup in an empty project and home, and give the plugin's files by name."""
    with tempfile.TemporaryDirectory() as scratch:
        home, project = Path(scratch, "home"), Path(scratch, "project")
        project.mkdir()
        folders = dict.fromkeys(("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR"), str(home))
        env = {"AGENT_GUIDANCE_HOME": str(home / "ag"), "PATH": sysconfig.get_path("scripts")}
        setup = [sys.executable, "-m", "agent_guidance", "setup", "--project", "--clients=claude"]
        subprocess.run(
            setup, cwd=project, env=os.environ | folders | env, check=True, capture_output=True
        )
        entry = json.loads((project / ".mcp.json").read_text("utf-8"))["mcpServers"].popitem()[1]
        skill = (project / ".claude" / SKILL).read_text("utf-8").splitlines(keepends=True)
        return {
            # A short name, as Claude Code puts the plugin's own before it in every tool's name.
            ".mcp.json": json.dumps({"mcpServers": {"ag": entry}}, indent=2) + "\n",
            "hooks/hooks.json": (project / ".claude/settings.json").read_text("utf-8"),
            SKILL: "".join(line for line in skill if "Written by" not in line),
        }


def main() -> str | None:
    """Write each file that differs, or with `--check` name the first."""
    for name, text in wanted().items():
        if (PLUGIN / name).read_text("utf-8") != text:
            if "--check" in sys.argv:
                return f"claude_plugin/{name} is out of date. Run `python tools/claude_plugin.py`."
            (PLUGIN / name).write_text(text, "utf-8", newline="\n")
    return None


if __name__ == "__main__":
    sys.exit(main())
