"""The clients that we know. Another plugin adds its own through the same hook."""

from __future__ import annotations

from pathlib import Path

from ._client import Client, Files, Machine


def _claude_folders(machine: Machine) -> dict[str, Path]:
    return {
        "claude": machine.folder("CLAUDE_CONFIG_DIR", machine.home / ".claude"),
        "claude_state": machine.folder("CLAUDE_CONFIG_DIR", machine.home),
    }


def _desktop_folders(machine: Machine) -> dict[str, Path]:
    # Installed from the Microsoft Store, it sees a folder of its own in place of %APPDATA%.
    local = machine.folder("LOCALAPPDATA", machine.home / "AppData/Local")
    packaged = local.glob("Packages/Claude_*/LocalCache/Roaming")
    return {"desktop": next(packaged, machine.app) / "Claude"}


def _devin_folders(machine: Machine) -> dict[str, Path]:
    base = machine.app if machine.platform == "win32" else machine.home / ".config"
    return {"devin": base / "devin"}


def _cline_folders(machine: Machine) -> dict[str, Path]:
    import platformdirs

    # The system knows where Documents is, as in OneDrive; but only for the real home folder.
    own_home = machine.home == Path.home()
    return {
        "cline": machine.folder("CLINE_DATA_DIR", machine.home / ".cline/data"),
        "documents": platformdirs.user_documents_path() if own_home else machine.home / "Documents",
    }


def _opencode_script() -> str:
    return (Path(__file__).parent / "texts/opencode.js").read_text("utf-8")


_DIALECTS = f"{__package__}._hooks.dialects"
# Codex starts servers with almost no variables. These choose the daemon, or reach the tools.
_FORWARDED = [
    "AGENT_GUIDANCE_HOME",
    "AGENT_GUIDANCE_ROOT",
    "AGENT_PROJECT_ALLOWED_ROOTS",
    "AGENT_EMBEDDING_DAEMON",
    "CONTEXT7_API_KEY",
    "CONTEXT7_API_URL",
    "EVO_KG_HOME",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "HF_HOME",
    "HF_ENDPOINT",
    "HF_HUB_CACHE",
    "HF_HUB_OFFLINE",
    "HF_TOKEN",
    *(f"{scheme}_PROXY" for scheme in ("HTTP", "HTTPS", "ALL", "NO")),
    *(f"{scheme}_proxy" for scheme in ("http", "https", "all", "no")),
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
]
_EXTENSIONS = "{app}/Code/User/globalStorage"
_OLD_CLINE = f"{_EXTENSIONS}/saoudrizwan.claude-dev"
_ROO = f"{_EXTENSIONS}/rooveterinaryinc.roo-cline"
_AGENTS = ("AGENTS.md",)
_OWN_RULES = "rules/agent-guidance.md"

CLIENTS = (
    Client(
        "claude-code",
        "Claude Code",
        Files(
            ("{claude_state}/.claude.json",),
            ("{claude}/CLAUDE.md",),
            "{claude}/skills",
            "{claude}/settings.json",
        ),
        # A new CLAUDE.md would stop it from reading AGENTS.md.
        Files(
            (".mcp.json",),
            ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "CLAUDE.md"),
            ".claude/skills",
            ".claude/settings.json",
        ),
        aliases=("claude",),
        programs=("claude",),
        signs=("{claude}", "{claude_state}/.claude.json"),
        folders=_claude_folders,
        entry={"type": "stdio"},
        # With the lean profile, the server itself marks the tools to load.
        full_entry={"alwaysLoad": True},
        dialect=f"{_DIALECTS}:ClaudeCode",
        hook_arguments=True,
        switches=(".claude/settings.json", ".claude/settings.local.json"),
        project_to_do="accept the project's server when it asks",
    ),
    Client(
        "codex",
        "Codex",
        Files(
            ("{codex}/config.toml",),
            ("{codex}/AGENTS.override.md", "{codex}/AGENTS.md"),
            "{home}/.agents/skills",
            "{codex}/hooks.json",
        ),
        Files((".codex/config.toml",), _AGENTS, ".agents/skills", ".codex/hooks.json"),
        programs=("codex",),
        signs=("{codex}",),
        key="mcp_servers",
        folders=lambda machine: {"codex": machine.folder("CODEX_HOME", machine.home / ".codex")},
        entry={"env_vars": _FORWARDED},
        approves_whole_tools=True,
        dialect=f"{_DIALECTS}:Codex",
        switches=(".codex/config.toml",),
        to_do="trust the hooks in /hooks, or it skips them in silence",
        project_to_do="trust the project",
    ),
    Client(
        "gemini",
        "Gemini CLI",
        Files(
            ("{gemini}/.gemini/settings.json",),
            ("{gemini}/.gemini/GEMINI.md",),
            "{gemini}/.agents/skills",
            "{gemini}/.gemini/settings.json",
            other_skills=("{gemini}/.gemini/skills",),
        ),
        Files(
            (".gemini/settings.json",), ("GEMINI.md",), ".agents/skills", ".gemini/settings.json"
        ),
        programs=("gemini",),
        signs=("{gemini}/.gemini/settings.json",),
        folders=lambda machine: {"gemini": machine.folder("GEMINI_CLI_HOME", machine.home)},
        entry={"env": {"CONTEXT7_API_KEY": "$CONTEXT7_API_KEY"}},
        dialect=f"{_DIALECTS}:Gemini",
        hook_timeout=30_000,
        switches=(".gemini/settings.json", ".gemini/.env", ".env"),
        project_to_do="trust the folder",
    ),
    Client(
        "opencode",
        "OpenCode",
        # A new AGENTS.md would stop it from reading CLAUDE.md.
        Files(
            ("{xdg}/opencode/opencode.jsonc", "{xdg}/opencode/opencode.json"),
            ("{xdg}/opencode/AGENTS.md", "{home}/.claude/CLAUDE.md", "{xdg}/opencode/AGENTS.md"),
            "{home}/.agents/skills",
            "{xdg}/opencode/plugins/agent-guidance.js",
        ),
        Files(
            ("opencode.jsonc", "opencode.json"),
            ("AGENTS.md", "CLAUDE.md", "AGENTS.md"),
            ".agents/skills",
            ".opencode/plugins/agent-guidance.js",
        ),
        programs=("opencode",),
        signs=("{xdg}/opencode",),
        key="mcp",
        entry={"type": "local"},
        joined=True,
        dialect=f"{_DIALECTS}:OpenCode",
        hook_style="script",
        hook_script=_opencode_script,
    ),
    Client(
        "claude-desktop",
        "Claude Desktop",
        Files(("{desktop}/claude_desktop_config.json",)),
        signs=("{desktop}",),
        folders=_desktop_folders,
    ),
    Client(
        "cursor",
        "Cursor",
        Files(
            ("{home}/.cursor/mcp.json",), (), "{home}/.cursor/skills", "{home}/.cursor/hooks.json"
        ),
        Files((".cursor/mcp.json",), _AGENTS, ".agents/skills", ".cursor/hooks.json"),
        programs=("cursor", "cursor-agent"),
        signs=("{home}/.cursor",),
        flags=("--project-path", "${workspaceFolder}"),
        dialect=f"{_DIALECTS}:Cursor",
        hook_style="flat",
    ),
    Client(
        "vscode",
        "VS Code",
        Files(("{app}/Code/User/mcp.json",), (), "{home}/.copilot/skills"),
        Files((".vscode/mcp.json",), _AGENTS, ".agents/skills"),
        aliases=("copilot",),
        programs=("code",),
        signs=("{app}/Code/User",),
        key="servers",
        entry={"type": "stdio"},
    ),
    Client(
        "windsurf",
        "Windsurf",
        Files(
            ("{devin}/mcp_config.json", "{home}/.codeium/windsurf/mcp_config.json"),
            (),
            "{home}/.codeium/windsurf/skills",
        ),
        Files((".devin/mcp_config.json",), _AGENTS, ".windsurf/skills"),
        aliases=("devin",),
        programs=("windsurf",),
        signs=("{home}/.codeium/windsurf", "{devin}"),
        folders=_devin_folders,
    ),
    Client(
        "cline",
        "Cline",
        Files(
            (
                "{cline}/settings/cline_mcp_settings.json",
                f"{_OLD_CLINE}/settings/cline_mcp_settings.json",
                "{cline}/settings/cline_mcp_settings.json",
            ),
            ("{documents}/Cline/Rules/agent-guidance.md",),
            "{home}/.cline/skills",
        ),
        Files((), _AGENTS, ".cline/skills"),
        programs=("cline",),
        signs=("{cline}", _OLD_CLINE),
        folders=_cline_folders,
    ),
    Client(
        "roo",
        "Roo Code",
        Files(
            (f"{_ROO}/settings/mcp_settings.json",),
            (f"{{home}}/.roo/{_OWN_RULES}",),
            "{home}/.roo/skills",
        ),
        Files((".roo/mcp.json",), (f".roo/{_OWN_RULES}",), ".roo/skills"),
        signs=(_ROO,),
    ),
    Client(
        "continue",
        "Continue",
        Files(
            ("{home}/.continue/mcpServers/agent-guidance.json",),
            (f"{{home}}/.continue/{_OWN_RULES}",),
            "{home}/.continue/skills",
        ),
        Files(
            (".continue/mcpServers/agent-guidance.json",),
            (f".continue/{_OWN_RULES}",),
            ".continue/skills",
        ),
        signs=("{home}/.continue",),
    ),
    Client(
        "antigravity",
        "Antigravity",
        Files(
            (
                "{home}/.gemini/config/mcp_config.json",
                "{home}/.gemini/antigravity/mcp_config.json",
                "{home}/.gemini/config/mcp_config.json",
            ),
            ("{home}/.gemini/GEMINI.md",),
            "{home}/.gemini/config/skills",
        ),
        Files((".agents/mcp_config.json",), _AGENTS, ".agents/skills"),
        programs=("antigravity",),
        signs=("{home}/.gemini/antigravity", "{home}/.gemini/config/mcp_config.json"),
    ),
)
