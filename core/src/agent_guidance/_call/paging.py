"""Cuts a long reply into pages.

The rest is written to a file, and the page ends with a handle: a short random name that the tool
`more` takes to give the next page.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import secrets
import shutil
import time
from pathlib import Path
from typing import Any

import attrs

from .._address import shared_folder
from .._convert import plain, to_json
from .._errors import GuidanceError
from .._project.disk import Folders
from .._project.project import Project
from .._wording import counted
from .services import Services
from .values import Call, Next, Reply

LIFETIME = 24 * 3600
MAX_HELD_BYTES = 2 << 30
MAX_HANDLES = 20_000
_MARKER_BYTES = 160
_HANDLE = re.compile(r"([0-9a-f]{12})(?:_(\d{1,15})(?:_(\d{1,15}))?)?")


class Pager:
    """Holds text that a reply left out, for 24 hours, in files private to the user.

    Each text gets a handle, a short name by which the tool `more` returns it. Long replies are
    paged for you; use this service to leave out something yourself, such as a command's raw output.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._folder = services.app.folders.cache / "handles-1"

    def hold(
        self,
        content: str | bytes | Path,
        *,
        private: bool = False,
        checks: tuple[Call, ...] = (),
        **facts: Any,
    ) -> str:
        """Give a handle for which `more` returns the content. A file is moved, not copied.

        `private` and `checks` are as in `Reply`. `facts` come back in the `Finished` event of
        each page that is fetched.
        """
        return self._hold(content, {"facts": facts}, Reply("", private=private, checks=checks))

    @staticmethod
    def span(handle: str, start: int, end: int) -> str:
        """Give a handle for a range of the held bytes, at no cost."""
        return f"{handle}_{start}_{end}"

    @staticmethod
    def marker(left: str, handle: str) -> str:
        """Write the line that stands for what was cut, such as "12 more lines"."""
        return f"… {left}: more handle={handle}"

    def fit(self, reply: Reply, limit: int | None) -> str:
        """Give the reply's first page."""
        raw = reply.text.encode()
        rest = self._link(reply.next, reply) if reply.next else ""
        if rest:
            raw = raw.removesuffix(b"\n") + b"\n" + rest.encode()
        if limit is None or len(raw) <= limit:
            return raw.decode()
        if reply.kind == "json":
            return self._fit_json(reply, limit)
        end = _page_end(raw, limit)
        handle = self._hold(raw, {"large": reply.large}, reply)
        return _page(raw[:end], raw[end:], len(raw) - end, f"{handle}_{end}")

    def more(self, handle: str) -> Reply:
        """Give the page that a handle stands for."""
        caller = self._services.caller
        found = _HANDLE.fullmatch(handle.strip().removeprefix("handle="))
        try:
            if not found:
                raise FileNotFoundError
            file = self._folder / found[1]
            file = file if file.exists() else _spare_folder() / found[1]
            about = json.loads(file.with_suffix(".json").read_bytes())
            status = file.stat()
            if (
                status.st_mtime < time.time() - LIFETIME
                or about["owner"] != caller.owner
                or about["client"] not in (None, caller.client)
            ):
                raise FileNotFoundError
        except (OSError, ValueError):
            raise GuidanceError(
                "NOT_FOUND", f"Handle {handle[:60]!r} is unknown or expired. Repeat the call."
            ) from None
        view = about.get("view", "") if about["project"] else None
        if view is not None and self._view(about["project"]) not in ("", view):
            raise GuidanceError("NOT_FOUND", "That handle was made under other labels. Call again.")
        checks = tuple(Call(*each) for each in about["checks"])
        for check in checks:
            self._services.app.resume(check, self._services, about["project"])
        if "next" in about:
            return self._services.app.resume(Call(*about["next"]), self._services, about["project"])
        if about.get("json"):
            private = about["client"] is not None
            return Reply(file.read_text("utf-8"), kind="json", private=private, checks=checks)
        start = int(found[2] or 0)
        size = max(0, min(int(found[3] or status.st_size), status.st_size) - start)
        limit = caller.large_limit if about.get("large") else caller.limit
        with file.open("rb") as held:
            held.seek(start)
            raw = held.read(size if limit is None else min(size, 1 << 20))
        text = raw.decode(errors="backslashreplace") if limit is None or size <= limit else None
        if limit is not None and (text is None or len(text.encode()) > limit):
            end = _page_end(raw, limit)
            # Bytes that are not UTF-8 are shown as escapes, four bytes each.
            if len(raw[:end].decode(errors="backslashreplace").encode()) > end:
                end = _page_end(raw, (limit + 3 * _MARKER_BYTES) // 4)
            following = f"{found[1]}_{start + end}" + (f"_{found[3]}" if found[3] else "")
            text = _page(raw[:end], raw[end:], size - end, following)
        facts = about.get("facts", {})
        return Reply(text or "", kind="source", large=bool(about.get("large")), facts=facts)

    def _view(self, root: str) -> str:
        """Name the files of a project that are hidden from the caller."""
        services = self._services
        if services.project is None or str(services.project.root) != root:
            services = services.app.services(services.caller, Project.at(root))
        return _view_of(services.get(Project))

    def _link(self, rest: Next, reply: Reply) -> str:
        about = {"next": plain([rest.tool, rest.arguments])}
        return self.marker(rest.left, self._hold(b"", about, reply))

    def _fit_json(self, reply: Reply, limit: int) -> str:
        """Cut the longest list after a whole item; or page the text of an item too long alone."""
        data = json.loads(reply.text)
        data = data if isinstance(data, dict) else {"items": data}
        lists = [key for key, value in data.items() if isinstance(value, list)]
        if key := max(lists, key=lambda key: len(to_json(data[key])), default=None):
            items, count = data[key], 0
            room = limit - _MARKER_BYTES - len(to_json(data | {key: []}).encode())
            while (
                count < len(items) and (room := room - len(to_json(items[count]).encode()) - 1) > 0
            ):
                count += 1
            if count:
                handle = self._hold(to_json({key: items[count:]}), {"json": True}, reply)
                more = f"{len(items) - count:,} more {key}: handle={handle}"
                return to_json(data | {key: items[:count], "more": more})
        left = f"{len(reply.text.encode()):,} bytes of JSON, to be read as text"
        return to_json({"more": f"{left}: handle={self._hold(reply.text, {}, reply)}"})

    def _hold(self, content: str | bytes | Path, about: dict[str, Any], reply: Reply) -> str:
        caller, project = self._services.caller, self._services.project
        with contextlib.suppress(OSError):
            Folders.private(self._folder)
        folder = (
            self._folder if os.access(self._folder, os.W_OK) else Folders.private(_spare_folder())
        )
        self._services.keep((_Sweeper, folder), _Sweeper).tend(folder)
        file = folder / secrets.token_hex(6)
        if isinstance(content, Path):
            shutil.move(content, file)
            os.utime(file)
        else:
            file.write_bytes(
                content.encode(errors="replace") if isinstance(content, str) else content
            )
        # A command's own output is not ours to label: it passes from a hook to a shell or a tool.
        is_output = reply.kind == "output" or about.get("facts", {}).get("filtered")
        about |= {
            "owner": caller.owner,
            "client": caller.client if reply.private else None,
            "project": project and str(project.root),
            "view": _view_of(project) if project and not is_output else None,
            "checks": plain([[check.tool, check.arguments] for check in reply.checks]),
        }
        file.with_suffix(".json").write_text(json.dumps(about), "utf-8")
        return file.name


@attrs.define
class _Sweeper:
    due: float = 0

    def tend(self, folder: Path) -> None:
        """Once a minute, delete what has expired, and the oldest beyond the caps."""
        now = time.time()
        if now < self.due:
            return
        self.due = now + 60
        with contextlib.suppress(OSError):
            files = [(entry.stat(), entry.path) for entry in os.scandir(folder)]
            files.sort(key=lambda file: -file[0].st_mtime)
            total = 0
            for number, (status, path) in enumerate(files):
                total += status.st_size
                age = now - status.st_mtime
                if age > LIFETIME or (
                    age > 600 and (total > MAX_HELD_BYTES or number > 2 * MAX_HANDLES)
                ):
                    os.unlink(path)


def _view_of(project: Project) -> str:
    try:
        return project.view
    except GuidanceError:  # `diagnose` is paged even while the labels cannot be read.
        return "unknown"


def _spare_folder() -> Path:
    """Give the folder for handles when the cache cannot be written, as in a client's sandbox."""
    return Path(shared_folder(), "handles-1")


def _page_end(raw: bytes, limit: int) -> int:
    """Give where a page ends: after a whole list item, else a line, else a character."""
    room = max(limit - _MARKER_BYTES, 16)
    end = raw.rfind(b"\n", 0, room) + 1
    if end and raw[end : end + 1] == b" " and (record := raw.rfind(b"\n- ", room // 2, end)) > 0:
        return record + 1
    if not end:
        end = min(room, len(raw))
        while room - 3 < end < len(raw) and raw[end] & 0xC0 == 0x80:
            end -= 1
    return end


def _page(head: bytes, rest: bytes, size: int, handle: str) -> str:
    text = head.decode(errors="backslashreplace")
    if not size:
        return text
    lines = rest.count(b"\n") + (not rest.endswith(b"\n"))
    left = counted(lines, "more line") if len(rest) == size else f"{size:,} more bytes"
    if not text.endswith("\n"):
        return f"{text}\n{Pager.marker(f'the line above goes on, {size:,} more bytes', handle)}"
    return text + Pager.marker(left, handle)
