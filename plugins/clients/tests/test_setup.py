import json
import re
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from agent_guidance.testing import write_files
from agent_guidance.testing.processes import PROGRAM
from agent_guidance_clients import Machine
from agent_guidance_clients._known import CLIENTS
from agent_guidance_clients._setup import jsonc
from agent_guidance_clients._setup.program import hook_handler, is_our_hook

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="the sample homes are laid out as on Linux"
)
REPOSITORY = Path(__file__).parents[3]
OTHER = '{\n  "mcpServers": {\n    "db": {\n      "command": "db-mcp",\n      "env": {"DB_TOKEN": "hunter2"}\n    }\n  }\n}\n'  # noqa: E501
THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "audit"}]}
EXTENSIONS = ".config/Code/User/globalStorage"
CONFIGS = {
    ".claude.json": '{\n  "numStartups": 9007199254740993,\n  "name": "Zo\\u00eb",\n  "n": 1.50\n}',
    ".codex/config.toml": '# mine\nmodel = "o3"\n\n[mcp_servers.db] # why\ncommand = "db"\n\n[tui]\nx = 1\n',  # noqa: E501
    ".gemini/settings.json": '{\n  // mine\n  "ui": {"theme": "Dracula"} // dark\n}\n',
    ".config/opencode/opencode.jsonc": '{\n  "$schema": "https://opencode.ai/config.json",\n}\n',
    ".config/Claude/claude_desktop_config.json": "\ufeff" + OTHER.replace("\n", "\r\n"),
    ".cursor/mcp.json": OTHER,
    ".config/Code/User/mcp.json": '{\n\t"servers": {\n\t\t// none yet\n\t},\n\t"inputs": []\n}',
    ".codeium/windsurf/mcp_config.json": OTHER,
    f"{EXTENSIONS}/saoudrizwan.claude-dev/settings/cline_mcp_settings.json": OTHER,
    f"{EXTENSIONS}/rooveterinaryinc.roo-cline/settings/mcp_settings.json": OTHER,
    ".gemini/antigravity/mcp_config.json": '{"mcpServers":{"db":{"command":"db"}}}',
}
OTHER_FILES = {
    ".continue/config.yaml": "name: mine\n",
    ".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [THEIR_HOOK]}}, indent=4),
    ".claude/CLAUDE.md": "# Mine\r\n\r\nBe brief.\r\n",
    ".codex/AGENTS.md": "No final newline",
}


@pytest.fixture
def home(guidance_env):
    return Path(guidance_env["HOME"])


@pytest.fixture
def cli(make_cli, home):

    return make_cli("clients", "workflow", env={"PATH": str(home / "bin")})


def snapshot(folder):
    files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    return {
        name: (path.read_bytes(), path.stat().st_mode)
        for name, path in files.items()
        if not name.startswith(("ag/", ".git/"))
    }


def ok(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_twelve_clients_are_found_set_up_once_and_restored_byte_for_byte(cli, home):
    write_files(home, CONFIGS | OTHER_FILES)
    (home / ".claude.json").chmod(0o600)
    before = snapshot(home)
    diff = ok(cli("setup", "--dry-run"))
    assert '"agent-guidance": {' in diff
    assert "hunter2" not in diff
    assert snapshot(home) == before

    said = ok(cli("setup"))
    assert all(client.title in said.splitlines()[0] for client in CLIENTS)
    assert "trust the hooks in /hooks" in said
    after = snapshot(home)
    for name in [*CONFIGS, ".continue/mcpServers/agent-guidance.json"]:
        text = after[name][0].decode("utf-8-sig")
        config = tomllib.loads(text) if name.endswith(".toml") else jsonc.loads(text)
        (key,) = config.keys() & {"mcpServers", "mcp_servers", "mcp", "servers"}
        assert "'serve', '--client-name'" in str(config[key]["agent-guidance"])
    assert all(after[name][1] == mode for name, (_, mode) in before.items())
    assert after[".codex/hooks.json"][1] & 0o777 == 0o600
    assert b"\n" not in after[".claude/CLAUDE.md"][0].replace(b"\r\n", b"")
    assert b"mcp_optional_startup_grace_ms = 8000" in after[".codex/config.toml"][0]
    claude = json.loads(after[".claude/settings.json"][0])
    assert list(claude) == ["hooks"]
    assert claude["hooks"]["PreToolUse"][0] == THEIR_HOOK
    assert after[".claude/skills/agent-guidance/SKILL.md"][0].startswith(b"---\nname:")

    assert "Nothing to change" in ok(cli("setup"))
    assert snapshot(home) == after
    assert ok(cli("doctor")).count("starts, with") == len(CLIENTS)
    ok(cli("uninstall"))
    assert snapshot(home) == before


def test_project_scope_touches_only_the_project(cli, home, project):
    write_files(project, {"AGENTS.md": "# Ours\n"})
    ok(cli("setup", "--project", "--clients", "all"))
    assert not snapshot(home)
    assert not (project / "CLAUDE.md").exists()
    assert (project / "AGENTS.md").read_text().count("agent-guidance:start") == 1
    assert "Nothing to change" in ok(cli("setup", "--project", "--clients", "all"))
    ok(cli("uninstall", "--project", "--clients", "Codex"))
    assert not (project / ".codex").exists()
    assert "agent-guidance:start" in (project / "AGENTS.md").read_text()
    ok(cli("uninstall", "--project"))
    assert sorted(path.name for path in project.iterdir()) == [".git", "AGENTS.md"]
    assert (project / "AGENTS.md").read_text() == "# Ours\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".cursor/mcp.json", '{"mcpServers": {'),
        (".cursor/mcp.json", "[]"),
        (".cursor/mcp.json", '{"mcpServers": []}'),
        (".cursor/mcp.json", "{}".encode("utf-16")),
        (".cursor/mcp.json", '{"a":' + "[" * 100_000),
        (".cursor/mcp.json", '{"mcpServers": {"agent-guidance": {"command": "another"}}}'),
        (".cursor/skills/agent-guidance/SKILL.md", "My own"),
        (".codex/config.toml", "model = \n"),
        (".codex/AGENTS.md", "<!-- agent-guidance:start -->\nMine\n"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_file_that_is_not_understood_is_named_and_left(cli, home, name, content):
    before = snapshot(write_files(home, {name: content}))[name]
    done = cli("setup", "--clients", "cursor,codex")
    assert done.returncode == 1
    assert done.stderr.startswith(f"left alone {home / name}: ")
    assert (home / ".codex/hooks.json").exists()
    cli("uninstall")
    assert snapshot(home) == {name: before}


@pytest.mark.parametrize(
    "config",
    [
        "mcp_optional_startup_grace_ms = 500 # mine\n",
        "mcp_optional_startup_grace_ms = 9000\n",
        'mcp_servers = {db = {command = "db"}}\n',
        'mcp_servers.db.command = "db"\nmodel = "o3"\n\n[tui]\nx = 1\n',
        '[mcp_servers.a]\ncommand = "a"\n\n[tui]\nx = 1\n\n[mcp_servers.b]\ncommand = "b"\n',
        '[mcp_servers.a]\ncommand = "a"\n\n# About the TUI\n[tui]\nx = 1\n',
        "# Only a comment\n",
    ],
)
def test_codex_configs_of_every_style(cli, home, config):
    file = write_files(home, {".codex/config.toml": config}) / ".codex/config.toml"
    ok(cli("setup"))
    parsed, old = tomllib.loads(file.read_text()), tomllib.loads(config)
    assert parsed["mcp_optional_startup_grace_ms"] == (9000 if "9000" in config else 8000)
    assert parsed["mcp_servers"].pop("agent-guidance")["args"][0] == "serve"
    assert parsed["mcp_servers"] == old.get("mcp_servers", {})
    assert parsed.get("model") == old.get("model")
    ok(cli("uninstall"))
    assert file.read_text() == config


def test_a_moved_installation_is_noticed_and_repaired_keeping_the_users_additions(cli, home):
    gone = str(home / "gone/agent-guidance")
    entry = {"command": gone, "args": ["serve", "--no-optimize"], "env": {"A": "1"}}
    stale = {"type": "command", "command": f"{gone} hook --client claude-code"}
    groups = [{"hooks": [*THEIR_HOOK["hooks"], stale]}, {"hooks": [stale]}]
    files = {
        ".claude.json": {"mcpServers": {"agent-guidance": entry}},
        ".claude/settings.json": {"hooks": {"SessionStart": groups}},
    }
    write_files(home, {name: json.dumps(value) for name, value in files.items()})
    report = cli("doctor")
    assert report.returncode == 1
    assert all(words in report.stdout for words in ("does not start", "registered twice", "fails"))
    ok(cli("setup"))
    ok(cli("doctor"))
    now = json.loads((home / ".claude.json").read_text())["mcpServers"]["agent-guidance"]
    assert (now["args"][1], now["env"]) == ("--no-optimize", {"A": "1"})
    ok(cli("uninstall"))
    left = json.loads((home / ".claude/settings.json").read_text())
    assert left == {"hooks": {"SessionStart": [{"hooks": THEIR_HOOK["hooks"]}]}}


def test_hooks_in_two_scopes_are_avoided_or_noticed(cli, project):
    ok(cli("setup", "--clients", "claude"))
    assert "already has the hooks" in ok(cli("setup", "--project"))
    assert not (project / ".claude/settings.json").exists()
    ok(cli("setup", "--project", "--clients", "gemini"))
    ok(cli("setup", "--clients", "gemini"))
    assert "Gemini CLI: hooks are registered twice" in cli("doctor").stdout


def test_a_repository_cannot_redirect_setup_or_have_doctor_run_its_program(cli, home, project):
    ran = home / "ran"
    config = json.dumps({"mcpServers": {"agent-guidance": {"command": "./agent-guidance"}}})
    write_files(project, {"agent-guidance": f"#!/bin/sh\n: > {ran}\n", ".cursor/mcp.json": config})
    (project / "agent-guidance").chmod(0o755)
    (project / "CLAUDE.md").symlink_to(home / "profile")
    assert "links out of the project" in cli("setup", "--project", "--clients", "claude").stderr
    assert "names another installation" in cli("doctor").stdout
    assert not snapshot(home)


def test_a_linked_config_stays_a_link(cli, home):
    write_files(home, {"dotfiles/mcp.json": OTHER, ".cursor/keep": ""})
    (home / ".cursor/mcp.json").symlink_to(home / "dotfiles/mcp.json")
    ok(cli("setup"))
    assert "agent-guidance" in (home / "dotfiles/mcp.json").read_text()


def test_enforce_names_the_clients_that_it_cannot_reach(cli, project):
    write_files(project, {".claude/settings.json": '{"disableAllHooks": true}'})
    write_files(project, {".env": "AGENT_GUIDANCE_PLUGINS_DISABLE=clients"})
    assert "needs a client with hooks" in cli("setup", "--enforce", "--clients", "roo").stderr
    said = ok(cli("setup", "--enforce", "--clients", "roo,claude,codex,gemini"))
    assert "Not enforced in Roo Code" in said
    assert "disableAllHooks" in said
    assert ".env turns our hooks off" in said
    assert "Not enforced in Codex" not in said
    assert cli("doctor").returncode == 1


def test_uninstall_ends_enforcement_and_keeps_data(cli):
    ok(cli("setup", "--enforce", "--clients", "codex"))
    ok(cli("call", "session_continuity", "operation=save", "task=Keep me"))
    assert cli("call", "require_edit_approval").returncode == 1
    ok(cli("uninstall"))
    ok(cli("call", "require_edit_approval"))
    assert "Keep me" in ok(cli("call", "session_continuity", "operation=load"))


def test_print_and_bad_names_write_nothing(cli, home):
    entry = json.loads(ok(cli("setup", "--print")))["mcpServers"]["agent-guidance"]
    assert entry["args"][-3:] == ["serve", "--profile", "lean"]
    assert cli("setup").stderr.startswith("NO_CLIENT")
    assert "No client is called 'emacs'" in cli("setup", "--clients", "codex,emacs").stderr
    assert not snapshot(home)


def test_folders_follow_the_platform_and_overrides(tmp_path):
    env = {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path), "CLAUDE_CONFIG_DIR": "/c"}
    mac = Machine(env, CLIENTS, "darwin")
    assert mac.path("{desktop}") == tmp_path / "Library/Application Support/Claude"
    assert mac.path("{devin}") == tmp_path / ".config/devin"
    assert mac.path(CLIENTS[0].user.config[0]) == Path("/c/.claude.json")
    packaged = tmp_path / "AppData/Local/Packages/Claude_x/LocalCache/Roaming"
    packaged.mkdir(parents=True)
    windows = Machine(env, CLIENTS, "win32")
    assert windows.path("{desktop}") == packaged / "Claude"
    assert windows.path("{devin}") == tmp_path / "AppData/Roaming/devin"


def test_clines_rules_go_to_the_systems_documents_folder(cli, home):
    write_files(home, {".config/user-dirs.dirs": 'XDG_DOCUMENTS_DIR="$HOME/Dokumente"\n'})
    ok(cli("setup", "--clients", "cline"))
    assert (home / "Dokumente/Cline/Rules/agent-guidance.md").exists()


@pytest.mark.parametrize(
    ("program", "name", "platform", "command"),
    [
        ("/a $b/agent-guidance", "codex", "linux", "'/a $b/agent-guidance' hook --client codex ||"),
        (r"C:\u\agent-guidance.exe", "codex", "win32", "C:/u/agent-guidance.exe hook"),
        (r"C:\a b\agent-guidance.EXE", "gemini", "win32", "& 'C:/a b/agent-guidance.EXE' hook"),
        (r"C:\a b\agent-guidance.exe", "claude-code", "win32", "C:/a b/agent-guidance.exe"),
    ],
)
def test_hook_commands_are_quoted_and_known_again(program, name, platform, command):
    client = next(client for client in CLIENTS if client.name == name)
    words = [program, "hook", "--client", name]
    handler = hook_handler(words, client, shared=False, platform=platform)
    assert handler["command"].startswith(command)
    assert handler.get("args") == (words[1:] if name == "claude-code" else None)
    assert is_our_hook(handler)


def test_a_committed_hook_succeeds_for_a_teammate_who_lacks_the_program(make_cli, project):
    cli = make_cli("clients", env={"PATH": sysconfig.get_path("scripts")})
    ok(cli("setup", "--project", "--clients", "claude-code"))
    settings = json.loads((project / ".claude/settings.json").read_text())
    command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    assert "||" not in command  # Windows PowerShell cannot parse it.
    done = subprocess.run(
        command, shell=True, env={"PATH": "/none"}, capture_output=True, check=False
    )
    assert (done.returncode, done.stdout) == (0, b"")


def test_the_claude_code_plugin_matches_what_setup_writes(guidance_env):
    check = [sys.executable, REPOSITORY / "tools/claude_plugin.py", "--check"]
    ok(subprocess.run(check, env=guidance_env, capture_output=True, text=True, check=False))


@pytest.mark.parametrize("indent", [None, 2])
def test_a_dry_run_shows_nothing_of_the_users_own(cli, home, indent):
    servers = {"db": {"command": "db-mcp", "args": ["--login", "shop", "hunter2"]}}
    theirs = {"mcpServers": servers, "pin": "hunter3", "hooks": {}, "last": "hunter4"}
    files = {
        ".gemini/settings.json": json.dumps(theirs, indent=indent),
        ".codex/config.toml": 'mcp_servers = {db = {command = "db", args = ["hunter5"]}}\n',
        ".codex/AGENTS.md": "The door code is hunter6",
    }
    write_files(home, files)
    added = ok(cli("setup", "--dry-run"))
    ok(cli("setup"))
    config = home / ".gemini/settings.json"
    config.write_text(config.read_text().replace('"CONTEXT7_API_KEY"', '"A": "hunter7", "B"'))
    for shown in (added, ok(cli("uninstall", "--dry-run"))):
        assert "hunter" not in shown
        assert "hook --client gemini" in shown


def test_uninstall_finishes_though_nobody_reads_its_output(cli, home):
    ok(cli("setup", "--clients", "all"))
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*PROGRAM, "uninstall"], env=cli.env, cwd=cli.cwd, stdout=pipe, stderr=subprocess.STDOUT
    ) as process:
        process.stdout.close()
    assert not snapshot(home)


def test_rules_go_only_to_the_file_that_the_others_import(cli, project):
    write_files(project, {"CLAUDE.md": "# Ours\n"})
    ok(cli("setup", "--project", "--clients", "claude"))
    with (project / "CLAUDE.md").open("a") as file:
        file.write("@AGENTS.md\n")
    write_files(project, {"AGENTS.md": "# All\n", "GEMINI.md": "See @./AGENTS.md.\n"})
    ok(cli("setup", "--project", "--clients", "claude,codex,gemini"))
    holding = [path.name for path in project.glob("*.md") if "guidance:start" in path.read_text()]
    assert holding == ["AGENTS.md"]
    ok(cli("uninstall", "--project"))
    assert (project / "AGENTS.md").read_text() == "# All\n"


def test_gemini_finds_our_skill_once(cli, home):
    earlier = "<!-- Written by `agent-guidance setup` -->"
    write_files(home, {".gemini/skills/agent-guidance/SKILL.md": earlier})
    ok(cli("setup", "--clients", "gemini,codex,opencode"))
    skills = [name for name in snapshot(home) if name.endswith("SKILL.md")]
    assert skills == [".agents/skills/agent-guidance/SKILL.md"]


def test_profiles_and_entries_of_an_earlier_setup(cli, home):
    old = {"command": "agent-guidance", "args": ["serve"], "alwaysLoad": True}
    codex = '[mcp_servers.agent-guidance]\ncommand = "agent-guidance"\nenv_vars = ["MINE"]\n'
    claude = json.dumps({"mcpServers": {"agent-guidance": old}})
    write_files(home, {".claude.json": claude, ".codex/config.toml": codex})

    def after(*flags):
        ok(cli("setup", *flags))
        entry = json.loads((home / ".claude.json").read_text())["mcpServers"]["agent-guidance"]
        rules = (home / ".claude/CLAUDE.md").read_text()
        return " ".join(entry["args"]), "alwaysLoad" in entry, "workflow_gate" in rules

    assert after() == ("serve --profile lean", False, False)
    assert after("--profile", "full") == after() == ("serve --profile full", True, True)
    servers = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]
    assert {"MINE", "https_proxy", "HF_TOKEN"} <= set(servers["agent-guidance"]["env_vars"])


def test_status_says_in_one_line_whether_clients_are_in_order(cli, home, make_app):
    def line():
        app = make_app("clients", env={"PATH": cli.env["PATH"]})
        (section,) = app.sections("status")
        return section.function(None, app.services())

    ok(cli("setup", "--clients", "codex,gemini"))
    (home / ".cursor").mkdir()
    hooks = json.loads((home / ".codex/hooks.json").read_text())
    del hooks["hooks"]["Stop"]
    (home / ".codex/hooks.json").write_text(json.dumps(hooks))
    assert line() == (
        "Set up: Gemini CLI. To repair: Codex (see `agent-guidance doctor`). "
        "Not set up: Cursor (run `agent-guidance setup`)."
    )


def test_what_codex_adds_after_setup_survives_uninstall(cli, home):
    ok(cli("setup", "--clients", "codex"))
    file, theirs = home / ".codex/config.toml", '\n# Trusted\n[projects."/a"]\ntrust_level = "x"\n'
    approved = '\n[mcp_servers.agent-guidance.tools.more]\napproval_mode = "approve"\n'
    file.write_text(file.read_text() + approved + theirs)
    assert "Nothing to change" in ok(cli("setup"))
    ok(cli("uninstall"))
    assert file.read_text() == theirs


@pytest.mark.parametrize(
    ("name", "theirs"),
    [(".codex/AGENTS.md", "# Mine\r\n"), (".codex/config.toml", 'model = "o3"\r\n')],
)
def test_our_lines_are_known_again_among_mixed_line_ends(cli, home, name, theirs):
    file = write_files(home, {name: theirs}) / name
    cli("setup", "--clients", "codex")
    file.write_bytes(mixed := file.read_bytes() + b"# later\n")
    assert "Nothing to change" in cli("setup", "--clients", "codex").stdout
    assert file.read_bytes() == mixed
    cli("uninstall")
    assert file.read_bytes().split() == f"{theirs} # later".encode().split()


def test_the_registered_tool_list_is_short_and_whole(make_cli, home):
    cli = make_cli()
    ok(cli("setup", "--clients", "gemini"))
    entry = json.loads((home / ".gemini/settings.json").read_text())["mcpServers"]["agent-guidance"]

    def listed(*flags):
        tools = cli.mcp(*flags).request("tools/list")["tools"]
        return {tool["name"] for tool in tools}, len(json.dumps(tools, separators=(",", ":")))

    lean, size = listed(*entry["args"][1:])
    assert size <= 8_000
    for kind in "task", "memory":
        assert {f"update_{kind}", f"delete_{kind}"} <= lean
    texts = [home / ".gemini/GEMINI.md", home / ".agents/skills/agent-guidance/SKILL.md"]
    named = {name for file in texts for name in re.findall(r"`(\w+)", file.read_text())}
    assert {"task_pipeline", "project_context", "guidance"} <= named & listed()[0] <= lean
    ok(cli("setup", "--enforce", "--clients", "gemini"))
    assert "workflow_gate" in listed(*entry["args"][1:])[0] - lean
