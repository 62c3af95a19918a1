"""The entry point. Light commands start from here without loading click or any plugin."""

from __future__ import annotations

import gc
import io
import marshal
import os
import sys

from .. import _address as address
from .._errors import GuidanceError

# Flags that any command takes. Each becomes a variable, which is how it reaches the daemon.
_VALUE_FLAGS = {"--project-path": "AGENT_PROJECT_ROOT", "--client-name": "AGENT_CLIENT_NAME"}
_SWITCHES = {"--no-optimize": ("AGENT_GUIDANCE_FILTERS_ENABLED", "false")}
_SPELLINGS = {"--embed-daemon": ["daemon", "run"]}
_SERVE = "agent_guidance._cli.serve:main"


def main(argv: list[str] | None = None) -> int:
    """Run the command line."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        words = _take_flags(sys.argv[1:] if argv is None else argv)
        words = words or (["--help"] if os.isatty(0) else ["serve"])
        if words[0].startswith("--") and words[0] not in ("--help", "--version"):
            words[:1] = _SPELLINGS.get(words[0], [words[0][2:]])
        target = _SERVE if words[0] == "serve" else _light_commands().get(words[0])
        if target:
            return run_light(target, words)
        # Loading makes no garbage, and looking for some, then and at exit, takes a tenth longer.
        gc.disable()
        from .group import run

        return run(words)
    except GuidanceError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 141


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
    """Save finding them again, which takes 200 ms, until the installation or settings change."""
    try:
        path = f"{address.base()}.commands"
        with open(draft := f"{path}.{os.getpid()}", "wb") as file:
            marshal.dump((settings_file, _stamp(settings_file), targets), file)
        os.replace(draft, path)
    except (OSError, GuidanceError):
        pass


def _light_commands() -> dict[str, str]:
    try:
        with open(f"{address.base()}.commands", "rb") as file:
            settings_file, stamp, targets = marshal.load(file)
    except (OSError, EOFError, ValueError, GuidanceError):
        return {}
    return dict(targets) if stamp == _stamp(settings_file) else {}


def _stamp(settings_file: str) -> list[int]:
    return [address.modified(settings_file), *address.installation_stamp()]


def _take_flags(argv: list[str]) -> list[str]:
    """Move the shared flags, wherever they stand before `--`, into the environment."""
    words: list[str] = []
    rest = iter(argv)
    for word in rest:
        flag, equals, value = word.partition("=")
        if word == "--":
            return [*words, word, *rest]
        if word in _SWITCHES:
            os.environ.update([_SWITCHES[word]])
        elif flag in _VALUE_FLAGS:
            if not (value := value if equals else next(rest, "")):
                raise GuidanceError("INVALID_ARGUMENT", f"{flag} needs a value.")
            os.environ[_VALUE_FLAGS[flag]] = value
        else:
            words.append(word)
    return words
