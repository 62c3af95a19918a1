"""The command lines that start us, and how to know one again in a client's files."""

from __future__ import annotations

import os
import pkgutil
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from typing import Any

from agent_guidance import GuidanceError

from .._client import Client
from .._hooks.dialect import Dialect

NAME = "agent-guidance"
_HOOK = re.compile(r"""agent[-_]guidance(?:\.exe)?["']? hook --client""", re.IGNORECASE)


def program(env: Mapping[str, str], *, portable: bool = False) -> list[str]:
    """Give this installation's command; if `portable`, by name alone where the PATH has it."""
    if "archive-v" in sys.prefix and os.path.exists(f"{sys.prefix}/../../CACHEDIR.TAG"):
        raise GuidanceError(
            "NOT_INSTALLED",
            "This copy lies in uv's cache, which is emptied from time to time. Install it with "
            "`uv tool install`, and run setup from there.",
        )
    # Not `shutil.which`, which on Windows tries the current folder first.
    file = f"{NAME}.exe" if sys.platform == "win32" else NAME
    script = os.path.join(sysconfig.get_path("scripts"), file)
    if not os.path.isfile(script):
        # -P keeps a project's own files from standing in for our modules.
        return [sys.executable, "-P", "-m", "agent_guidance"]
    found = shutil.which(NAME, path=env.get("PATH")) if portable else None
    return [NAME if found and os.path.samefile(found, script) else script]


def hook_handler(
    words: Sequence[str], client: Client, *, shared: bool, platform: str = sys.platform
) -> dict[str, object]:
    """Give the `command` of a hook. A `shared` one is committed, and runs for teammates too."""
    if platform == "win32":
        words = [word.replace("\\", "/") for word in words]
    line = shlex.join(words)
    plain = line == " ".join(words)
    if shared and plain:
        # This means the same to sh and to PowerShell. A teammate may lack the program, and Copilot
        # CLI, which reads Claude Code's file, denies a tool whose hook fails.
        return {"command": line if dialect_of(client).silence_blocks else f"{line}; exit 0"}
    if platform != "win32":
        # Should the program go missing, the client says so and goes on. Status 2 would block.
        return {"command": f"{line} || exit 1"}
    if plain:
        return {"command": line}
    if client.hook_arguments:
        # Claude Code uses Git Bash if it is there and otherwise PowerShell, which quote unalike.
        return {"command": words[0], "args": list(words[1:])}
    quoted = (word if shlex.quote(word) == word else _powershell_quote(word) for word in words)
    return {"command": f"& {' '.join(quoted)}"}


def dialect_of(client: Client) -> type[Dialect]:
    """Import a client's hook format."""
    dialect: type[Dialect] = pkgutil.resolve_name(client.dialect)
    return dialect


def command_of(entry: Mapping[str, Any]) -> list[str]:
    """Give the words of a server's or a hook's entry, whether its `command` is a list or not."""
    parts = [entry.get("command") or [], entry.get("args") or []]
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def _powershell_quote(word: str) -> str:
    return "'" + word.replace("'", "''") + "'"


def is_our_hook(handler: object) -> bool:
    """Whether an entry of a list of hooks is ours, from whatever installation."""
    return isinstance(handler, dict) and bool(_HOOK.search(" ".join(command_of(handler))))


def our_arguments(words: Sequence[object]) -> list[str] | None:
    """Give what follows our program in a command line; None if it starts something else."""
    texts = [str(word) for word in words]
    for index, word in reversed(list(enumerate(texts[:6]))):
        name = re.split(r"[\\/]", word)[-1].lower().removesuffix(".exe")
        module = word == "agent_guidance" and texts[index - 1] == "-m"
        if module or (name == NAME and (index == 0 or texts[index + 1 : index + 2] == ["serve"])):
            return texts[index + 1 :]
    return None
