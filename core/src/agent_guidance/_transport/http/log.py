"""The server's log, on standard error. It never holds arguments, replies or tokens."""

from __future__ import annotations

import logging
import os
import time
import traceback

import attrs

log = logging.getLogger("agent_guidance.http")


@attrs.define
class Entry:
    """What is logged of one request. Every value is of our own making, never the client's."""

    address: str
    holder: str = "-"
    request: str = "-"
    tool: str = ""
    result: str = ""
    status: int = 0
    started: float = attrs.Factory(time.perf_counter)

    def write(self) -> None:
        """Write the line."""
        fields = {
            "from": self.address,
            "token": self.holder,
            "request": self.request,
            "tool": self.tool,
            "status": self.status,
            "result": self.result,
            "ms": f"{(time.perf_counter() - self.started) * 1000:.1f}",
        }
        log.info(" ".join(f"{key}={value}" for key, value in fields.items() if value))


class _WithoutContent(logging.Formatter):
    """Tells where other modules' warnings arose. Their messages may quote a request."""

    def format(self, record: logging.LogRecord) -> str:
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        if record.name == log.name:
            return f"{when} {record.getMessage()}"
        line = f"{when} {record.levelname.lower()} in {record.name}:{record.lineno}"
        if record.exc_info and record.exc_info[0]:
            frames = list(traceback.walk_tb(record.exc_info[2]))[-3:]
            places = (f"{os.path.basename(at.f_code.co_filename)}:{n}" for at, n in frames)
            line += f": {record.exc_info[0].__name__} at {' > '.join(places)}"
        return line


def start_log() -> None:
    """Send the process's log to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutContent())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    log.setLevel(logging.INFO)
