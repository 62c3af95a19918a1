"""Light commands, which start without loading click or any plugin.

Finding out which commands are light takes loading every plugin. So the answer is kept in a file,
until the installation or the settings change.
"""

from __future__ import annotations

import marshal
import os
import sys

from .. import _address as address
from .._errors import GuidanceError

# A shell sets this when it asks for completions. click fixes the name.
COMPLETION_VARIABLE = "_AGENT_GUIDANCE_COMPLETE"


def run_light(target: str, words: list[str]) -> int:
    """Import `module:name` and run it. The first word is the command's name."""
    module, _, name = target.partition(":")
    command = getattr(__import__(module, fromlist=[name]), name)
    if hasattr(command, "main"):  # A click command, which ends by exiting.
        command.main(words[1:], f"agent-guidance {words[0]}")
    status: int = command(words[1:])
    sys.stdout.flush()
    return status


def remember_light_commands(targets: dict[str, str], settings_file: str) -> None:
    """Keep each light command's target for the next start."""
    try:
        path = f"{address.base()}.commands"
        with open(draft := f"{path}.{os.getpid()}", "wb") as file:
            marshal.dump((settings_file, _stamp(settings_file), targets), file)
        os.replace(draft, path)
    except (OSError, GuidanceError):
        pass


def light_commands() -> dict[str, str]:
    """Give each light command's target; nothing if they are not known, or may have changed."""
    try:
        with open(f"{address.base()}.commands", "rb") as file:
            settings_file, stamp, targets = marshal.load(file)
    except (OSError, EOFError, ValueError, GuidanceError):
        return {}
    return dict(targets) if stamp == _stamp(settings_file) else {}


def _stamp(settings_file: str) -> list[int]:
    return [address.modified(settings_file), *address.installation_stamp()]
