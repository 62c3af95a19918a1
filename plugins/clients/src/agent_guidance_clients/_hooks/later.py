"""Tells the daemon of a session's start for which the hook did not wait.

It runs as a process of its own, after the hook has ended. The daemon then loads the project's
indexes while the person types, and holds its answer for the session's next event.
"""

from __future__ import annotations

import contextlib
import json
import subprocess
import sys
import time
from collections.abc import Mapping

from agent_guidance.remote import GuidanceError, Remote

_PATIENCE_SECONDS, _RETRY_SECONDS = 20, 0.05


def tell_later(who: Mapping[str, str], arguments: Mapping[str, object]) -> None:
    """Start the process, with the caller's details and the arguments of `client_event`."""
    message = json.dumps([who, {**arguments, "hold": True}])
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, message],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    child.returncode = 0  # It outlives us; this keeps Popen from warning of that.


def _deliver(message: str) -> None:
    who, arguments = json.loads(message)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        # The hook has started a daemon. One that the person stops meanwhile stays stopped.
        with contextlib.suppress(GuidanceError):
            with Remote("hook", _PATIENCE_SECONDS, attach=True, **who) as remote:
                remote.call("client_event", arguments)
            return
        time.sleep(_RETRY_SECONDS)


if __name__ == "__main__":
    _deliver(sys.argv[1])
