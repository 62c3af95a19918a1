"""The note by which a repository says that its records have gone to a team's store.

It lies beside the data set's folder, as `.agent-guidance/tasks.moved.json`, and is committed. It
only informs: a repository is not trusted, so nothing but a back end's name is ever read from it.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
from pathlib import Path

from .._project.disk import write_atomic
from .._project.project import Project

_FORMAT = 1
_MAX_BYTES = 4096


def note_path(project: Project, name: str) -> Path:
    """Give the file of a data set's note, which may not exist."""
    return project.own_folder / f"{name}.moved.json"


def leave_note(project: Project, name: str, backend: str) -> bool:
    """Write the note, and say whether it is new."""
    if moved_to(project, name) == backend:
        return False
    about = (
        f"This project's {name} are now kept in the team's {backend} store, and those in {name}/ "
        f"are out of date. Set that store up, then run `agent-guidance store move --to {backend}`."
    )
    path = note_path(project, name)
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)  # It could be a link.
    write_atomic(path, json.dumps({"format": _FORMAT, "store": backend, "about": about}, indent=2))
    return True


def moved_to(project: Project, name: str) -> str | None:
    """Give the back end that the note names; None with no note."""
    if not os.path.isfile(path := f"{project.root}/.agent-guidance/{name}.moved.json"):
        return None
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        with open(path, "rb") as file:
            backend = json.loads(file.read(_MAX_BYTES))["store"]
        if re.fullmatch(r"[a-z0-9_]{1,20}", backend):
            return str(backend)
    return "other"


def warning(project: Project, name: str, backend: str, *, shared: bool) -> str:
    """Tell a caller that the store which it uses is not where all of the records are."""
    gone = moved_to(project, name)
    if gone and gone != backend and not shared:
        return (
            f"This repository says that its {name} have moved to the team's {gone} store. You are "
            "using an old copy, and the team will not see changes to it. Ask the user to set that "
            f"store up and run `agent-guidance store move --to {gone}`, or to delete "
            f".agent-guidance/{name}.moved.json if that is no longer so."
        )
    if shared and not gone and os.path.isdir(f"{project.root}/.agent-guidance/{name}"):
        return (
            f"This repository also has {name} in files, which are not shown. The user can bring "
            f"them in with `agent-guidance store move --to {backend}`."
        )
    return ""
