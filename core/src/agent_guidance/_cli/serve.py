"""`agent-guidance serve`, which over stdio must start without click."""

from __future__ import annotations


def main(argv: list[str]) -> int:
    """Run the relay, or hand options over to the full command."""
    if argv:
        from .http import serve

        serve.main(argv, "agent-guidance serve")
    from .._transport.relay import relay

    relay()
    return 0
