"""`agent-guidance serve`, which over stdio must start without click."""

from __future__ import annotations

import os

from .light import run_light

PROFILE_VARIABLE = "AGENT_GUIDANCE_TOOLS_PROFILE"


def main(argv: list[str]) -> int:
    """Run the relay, or hand options over to the full command."""
    words = [part for word in argv for part in word.split("=", 1)]
    if words in (["--profile", "lean"], ["--profile", "full"]):
        os.environ[PROFILE_VARIABLE] = words[1]
    elif argv:
        run_light(f"{__package__}.http:serve", ["serve", *argv])
    from .._transport.relay import relay

    relay()
    return 0
