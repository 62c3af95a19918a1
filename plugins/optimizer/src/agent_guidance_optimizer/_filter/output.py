"""What the stages know of one output as it passes through them."""

from __future__ import annotations

import functools
import shutil
import sys
from collections import Counter
from pathlib import Path

from agent_guidance import Pager, Services

from .._rules import recognise
from .._settings import Rule, Settings

_ROOMY_LAYOUTS = ("source", "diff")
_FOOTER_BYTES = 200


class Output:
    """One command's output, and what the stages have done to it so far.

    Attributes:
        sifted: The original was huge or binary, so the stages get a summary of it.
        left_out: How much of what was dropped, for the last line.
        changed: A stage has rewritten the text, so the last line must lead to the original.
        fallback: The text before any change, to return if the gain is slight. None once another
            plugin's filter has changed the text too.
        latest: The text that the last stage gave.
        lines: The same, split into lines.
        broken: A stage crashed.
        off: The built-in stages are to leave the text alone.
    """

    def __init__(
        self,
        original: bytes | Path,
        sample: str,
        command: str,
        exit_code: int | None,
        services: Services,
        *,
        failed: bool = False,
    ) -> None:
        self.command, self.exit_code = command, exit_code
        self.failed = failed or bool(exit_code)
        self.settings = services.get(Settings)
        self.pager = services.get(Pager)
        self.original = original
        self.left_out: Counter[str] = Counter()
        self.fallback: str | None = None
        self.latest, self.lines = "", [""]
        self.sifted = self.changed = self.broken = False
        self.off = self.settings.level == "none"
        self._sample = sample

    @functools.cached_property
    def rules(self) -> list[Rule]:
        """The rules that apply."""
        return recognise(self.command, self._sample, self.settings.rules)

    @functools.cached_property
    def layout(self) -> str:
        """The structure that the rules give the output, if any."""
        layout = next((rule.layout for rule in self.rules if rule.layout), "")
        return "diff" if layout == "commits" and "diff --git " in self._sample else layout

    @functools.cached_property
    def handle(self) -> str:
        """The original's handle. It is held from the first time that this is asked."""
        original = self.original
        if sys.platform == "win32" and isinstance(original, Path):
            # The command has the file open, so it cannot be moved.
            original = Path(shutil.copyfile(original, f"{original}.held"))
        return self.pager.hold(original, filtered=True)

    @property
    def exact(self) -> bool:
        """Whether the lines are source text, to be shown as they are or not at all."""
        return self.layout in (*_ROOMY_LAYOUTS, "matches")

    @property
    def most_bytes(self) -> int:
        """The room for the text, without the last line."""
        return max(2_000, self._scaled(self.settings.max_bytes)) - _FOOTER_BYTES

    @property
    def most_lines(self) -> int:
        """The same in lines."""
        return max(40, self._scaled(self.settings.max_lines)) - 1

    def footer(self, handle: str) -> str:
        """Write the last line: whether the command failed, what was dropped, and where it is."""
        parts = []
        if self.failed:
            parts.append(f"FAILED, exit {self.exit_code}" if self.exit_code else "FAILED")
        if counts := [f"{count:,} {what}" for what, count in self.left_out.items() if count]:
            parts.append(f"left out {', '.join(counts)}")
        return Pager.marker("; ".join([*parts, "full output"]), handle) + "\n"

    def _scaled(self, room: int) -> int:
        room *= 3 if self.layout in _ROOMY_LAYOUTS else 1
        return room // 3 if self.settings.level == "aggressive" else room
