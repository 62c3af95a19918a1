"""The entry point. Light commands start from here without loading click or any plugin."""

from __future__ import annotations

import errno
import gc
import io
import os
import sys

from .._errors import GuidanceError
from .light import COMPLETION_VARIABLE, light_commands, run_light

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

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
            _outlive_reader(stream)
    try:
        if instruction := os.environ.get(COMPLETION_VARIABLE):
            from .group import complete

            return complete(instruction)
        words = _take_flags(sys.argv[1:] if argv is None else argv)
        words = words or (["--help"] if os.isatty(0) else ["serve"])
        if words[0].startswith("--") and words[0] not in ("--help", "--version"):
            words[:1] = _SPELLINGS.get(words[0], [words[0][2:]])
        target = _SERVE if words[0] == "serve" else light_commands().get(words[0])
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


def _outlive_reader(stream: io.TextIOWrapper) -> None:
    """Drop text that nobody reads any more, so that `uninstall | head` still does all its work.

    Bytes written to `stream.buffer` raise as usual. That is how a command which only passes data
    on, perhaps without end, learns to stop.
    """

    def forgiving(method: Callable[..., object]) -> Callable[..., object]:
        def attempt(*arguments: object) -> object:
            try:
                return method(*arguments)
            except BrokenPipeError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
                return method(*arguments)

        return attempt

    vars(stream).update(write=forgiving(stream.write), flush=forgiving(stream.flush))
    if sys.platform == "win32":
        below = stream.buffer
        vars(below).update(write=_as_on_posix(below.write), flush=_as_on_posix(below.flush))


def _as_on_posix(method: Callable[..., object]) -> Callable[..., object]:
    """Raise `BrokenPipeError` for a closed pipe, which Windows reports as an invalid argument."""

    def attempt(*arguments: object) -> object:
        try:
            return method(*arguments)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, "Broken pipe") from error
            raise

    return attempt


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
