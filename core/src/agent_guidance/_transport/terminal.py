"""Tells a person at a terminal from a script or an agent."""

from __future__ import annotations

import os
import sys


def at_terminal() -> bool:
    """Whether both the input and the output of this process are a terminal."""
    # Output first: asking for a pipe's name waits for any read that is under way on it.
    return all(os.isatty(each) or _is_git_bash_window(each) for each in (1, 0))


def _is_git_bash_window(descriptor: int) -> bool:
    """Git Bash gives Windows programs a pipe named like `msys-1888ae32e00d56aa-pty0-to-master`."""
    if sys.platform == "win32" and os.environ.get("TERM_PROGRAM") == "mintty":
        import ctypes
        import msvcrt

        try:
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        except OSError:
            return False
        file_name_info, answer = 2, ctypes.create_string_buffer(512)
        ask = ctypes.WinDLL("kernel32").GetFileInformationByHandleEx
        if ask(handle, file_name_info, answer, len(answer)):
            name = answer.raw[4:].decode("utf-16-le", "replace")  # Its length comes first.
            return name.startswith(("\\msys-", "\\cygwin-")) and "-pty" in name
    return False
