"""Takes a command's output, of any size and encoding, through the filters."""

from __future__ import annotations

import contextlib
import json
import re
import subprocess
import sys
from pathlib import Path

from agent_guidance import Reply, Services

from .._limits import HUGE_BYTES, HUGE_LINES, SHORT_BYTES
from .current import CurrentOutput
from .output import Output

_NOT_TEXT = re.compile(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_SAMPLE_BYTES = 8_192
# Enough to fill any reply, for output of which only the start is shown.
_START_BYTES = 200_000
_CANCEL_CHECK_SECONDS = 0.5


def shrink(
    original: bytes | Path,
    command: str,
    exit_code: int | None,
    services: Services,
    *,
    failed: bool = False,
) -> str | None:
    """Give the text that stands for the output, or None if the original is to be shown."""
    size = len(original) if isinstance(original, bytes) else original.stat().st_size
    if size <= SHORT_BYTES:
        return None
    if isinstance(original, Path):
        with original.open("rb") as file:
            start = file.read(HUGE_BYTES)
        original = start if size <= HUGE_BYTES else original
    else:
        start = original[:HUGE_BYTES]
    text = start.decode(errors="backslashreplace")
    output = Output(original, text, command, exit_code, services, failed=failed)
    if _is_binary(start[:_SAMPLE_BYTES]):
        text, output.sifted = f"({size:,} bytes of binary data)\n", True
    elif size > HUGE_BYTES or start.count(b"\n") > HUGE_LINES:
        if output.off:
            return None
        text, output.sifted = _sift(output, start, size, services), True
    output.changed = output.sifted
    reply = Reply(text, kind="output", facts={"command": command, "exit_code": exit_code})
    current = services.get(CurrentOutput)
    current.output, current.given = output, True
    filtered = services.app.filter(reply, services).text
    if output.broken or (output.changed and len(filtered.encode()) >= size):
        # Others' filters still apply: one of them may be hiding secrets.
        output.off = True
        filtered = services.app.filter(reply, services).text
    current.given = False
    return None if filtered == text or (output.off and output.sifted) else filtered


def _is_binary(sample: bytes) -> bool:
    text = sample.decode(errors="replace")
    controls = len(_NOT_TEXT.findall(text))
    return controls > 0.3 * len(text) or (controls > 0.02 * len(text) and "\ufffd" in text[:-1])


def _sift(output: Output, start: bytes, size: int, services: Services) -> str:
    """Reduce a huge original to a text that the stages can take."""
    pager = output.pager
    is_json = start.lstrip()[:1] in (b"[", b"{")
    if output.layout and not (output.layout == "source" and is_json):
        end = start.rfind(b"\n", 0, _START_BYTES) + 1
        output.left_out["bytes at the end"] = size - end
        return start[:end].decode(errors="backslashreplace")
    # In a process of its own, or it would hold the interpreter against other clients' calls.
    argv = [sys.executable, "-P", "-m", f"{__package__}.sieve", str(output.most_bytes)]
    if isinstance(output.original, Path):
        answer = _run_until_cancelled([*argv, str(output.original)], services)
    else:
        answer = subprocess.check_output(argv, input=output.original)
    lines = []
    for piece in json.loads(answer):
        if isinstance(piece, str):
            lines.append(piece)
        else:
            lines.append(pager.marker(piece[0], pager.span(output.handle, *piece[1:])))
    return "\n".join(lines) + "\n"


def _run_until_cancelled(argv: list[str], services: Services) -> bytes:
    """Give what a program prints. It is ended if the call is cancelled."""
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        answer = None
        try:
            while answer is None:
                services.check_cancelled()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    answer = process.communicate(timeout=_CANCEL_CHECK_SECONDS)[0]
        finally:
            process.kill()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, argv)
    return answer
