"""`setup` on the system at hand. The sample homes of `test_setup.py` are Linux's."""

from pathlib import Path

from agent_guidance.testing import write_files

THEIRS = b'{\r\n  "mcpServers": {"db": {"command": "db-mcp"}}\r\n}\r\n'


def test_what_setup_registers_starts_and_uninstall_takes_it_back(make_cli):
    cli = make_cli("clients", "workflow")
    home = write_files(Path(cli.env["HOME"]), {".claude.json": THEIRS})
    done = cli("setup", "--clients", "claude-code,codex")
    assert done.returncode == 0, done.stderr
    report = cli("doctor")
    assert (report.returncode, report.stdout.count("starts, with")) == (0, 2), report.stdout
    assert cli("uninstall", "--clients", "claude-code,codex").returncode == 0
    assert (home / ".claude.json").read_bytes() == THEIRS
    assert not (home / ".codex/config.toml").exists()
