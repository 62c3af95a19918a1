"""Ties a command's life to that of `run`, on Windows, where a killed process gets no warning."""

from __future__ import annotations

import ctypes
import subprocess
import sys
from ctypes.wintypes import HANDLE
from typing import Any

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_BREAKAWAY_OK, _KILL_ON_JOB_CLOSE = 0x800, 0x2000
_EXTENDED_LIMIT_INFORMATION = 9
_kernel, _native = ctypes.WinDLL("kernel32"), ctypes.WinDLL("ntdll")
_kernel.CreateJobObjectW.restype = HANDLE


class _Limits(ctypes.Structure):
    """Windows' JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("working_set_processes_affinity", ctypes.c_size_t * 4),
        ("priority_scheduling", ctypes.c_uint32 * 2),
        ("transfers", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class Process(subprocess.Popen[bytes]):
    """A command in a job object, which the system kills whole when this process ends.

    Once `wait` has seen the command end, what it left in the background may live on.
    """

    def __init__(self, line: str | list[str], **options: Any) -> None:
        self._job = HANDLE(_kernel.CreateJobObjectW(None, None))
        self._set_flags(_BREAKAWAY_OK | _KILL_ON_JOB_CLOSE)
        # Suspended, it can start no child before it is in the job.
        super().__init__(line, creationflags=_CREATE_SUSPENDED, **options)
        process = HANDLE(vars(self)["_handle"])
        _kernel.AssignProcessToJobObject(self._job, process)  # If a sandbox refuses, it still runs.
        _native.NtResumeProcess(process)

    def wait(self, timeout: float | None = None) -> int:
        """Wait for the command to end, and give its status."""
        status = super().wait(timeout)
        self._set_flags(_BREAKAWAY_OK)
        return status

    def _set_flags(self, flags: int) -> None:
        limits = _Limits(flags=flags)
        _kernel.SetInformationJobObject(
            self._job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
        )
