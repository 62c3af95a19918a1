"""Registers the server, rules and hooks with coding clients.

To add a client, return a `Client` from the hook `guidance_clients`, and subclass `Dialect` if it
runs hooks. Names load on first use, because every hook process imports this package.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._client import Client as Client
    from ._client import Files as Files
    from ._client import Machine as Machine
    from ._enforcement import is_enforced as is_enforced
    from ._hooks.command import answer_hook as answer_hook
    from ._hooks.dialect import Dialect as Dialect
else:
    _HOMES = {
        "Client": "_client",
        "Files": "_client",
        "Machine": "_client",
        "is_enforced": "_enforcement",
        "answer_hook": "_hooks.command",
        "Dialect": "_hooks.dialect",
    }
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)
