"""Finds the strings, settings, docs and comments that still name what is gone."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from agent_guidance_code import language_of

from .languages import is_comment, same_family
from .removals import Removal, is_distinctive, owner_of
from .values import Finding
from .worlds import Worlds

_PROSE = re.compile(r"(?i)\.(?:md[cx]?|markdown|rst|txt|adoc|pot?)$|(?:^|/)(?:readme|\.\w+rules)$")
_DOCS = re.compile(r"(?i)(?:^|/)docs?/")
# These tell of the past, so they are right to name what is gone.
_RECORDS = re.compile(
    r"(?i)(?:^|/)\.?(?:change(?:log|s|set)|history|news|release[s_-]|whats-?new|upgrad|migrat|_posts/)"
)


class TextSearch:
    """Searches all text of the project.

    Attributes:
        note: What the searches had to skip.
    """

    def __init__(self, worlds: Worlds) -> None:
        self._worlds = worlds
        self.note = ""

    def names(self, removals: Sequence[Removal]) -> Iterator[Finding]:
        """Give the lines outside parsed code that name a symbol which exists no more."""
        for each in removals:
            if each.kind not in ("import", "field") and (needle := self._needle(each)):
                for path, line, raw in self._lines(needle):
                    # A module may list its top-level names in strings, as in `__all__`.
                    is_own = path == each.file.path and not owner_of(each.name)
                    is_own = is_own and _is_quoted(needle, raw)
                    if is_distinctive(needle) or "." in needle or is_own or _is_marked(needle, raw):
                        yield from self._finding(path, line, raw, needle, each.fate, each.file.path)

    def paths(self) -> Iterator[Finding]:
        """Give the lines that hold the path of a file that was deleted or moved."""
        change = self._worlds.change
        for file in change.files.values():
            if file.is_gone and "." in file.path:
                needle, fate = file.path, ""
                for path, line, raw in self._lines(needle):
                    fate = fate or change.fate_of(file)
                    # Otherwise it is the end of another path, such as the one that it moved to.
                    if not re.search(
                        rb"[\w-][/.-]" + re.escape(needle.encode(errors="replace")), raw
                    ):
                        yield from self._finding(path, line, raw, needle, fate, file.path)

    def _needle(self, removal: Removal) -> str:
        """Give the text that can only mean the removed symbol, if there is any."""
        others = self._worlds.defining(removal.word)
        if not others and removal.word != "default":
            return removal.word
        is_free = all(name != removal.name for _, name in others)
        return removal.name if owner_of(removal.name) and is_free else ""

    def _lines(self, needle: str) -> Iterator[tuple[str, int, bytes]]:
        self._worlds.check_cancelled()
        mentions = self._worlds.index.mentions(needle)
        self.note = max(self.note, mentions.note, key=len)
        unlike = self._worlds.change.unlike_index
        return (e for e in mentions.lines if not _RECORDS.search(e.path) and e.path not in unlike)

    def _finding(
        self, path: str, line: int, raw: bytes, needle: str, fate: str, cause: str
    ) -> Iterator[Finding]:
        is_code = language_of(path) not in (None, "manifest")
        is_doc = _PROSE.search(path) or (not is_code and _DOCS.search(path))
        if is_doc or (is_code and is_comment(raw.lstrip())):
            yield Finding(path, line, f"names {fate}", cause, "named")
        elif not is_code or _is_quoted(needle, raw):
            yield Finding(
                path, line, f"names {fate}; it is text, not parsed code", cause, "possible"
            )
        elif same_family(path, cause) and (facts := self._worlds.facts(path)):
            word = needle.rpartition(".")[2]
            if word not in facts.local_names.split() and path not in self._worlds.index.naming(
                word
            ):
                yield Finding(
                    path, line, f"names {fate}", cause, "possible" if facts.problem else "named"
                )


def _is_marked(word: str, line: bytes) -> bool:
    """Whether a plain word is set apart as code: in backticks, or with brackets after it."""
    return any(form.format(word).encode() in line for form in ("`{}`", "`{}(", "{}()", ".{}`"))


def _is_quoted(needle: str, line: bytes) -> bool:
    """Whether it ends a string that is a name or path, as in `patch("shop.total")`."""
    text = re.escape(needle.encode(errors="replace"))
    return bool(re.search(rb"""["'./:]%s["']""" % text, line))
