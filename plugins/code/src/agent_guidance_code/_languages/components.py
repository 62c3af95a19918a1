"""Vue, Svelte and Astro. Their scripts, and then the code in their templates, are parsed as one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from .._facts import DEFAULT
from .._resolve.language import Language
from .._resolve.rules import Next
from .._resolve.values import Value
from .javascript import TYPESCRIPT, ScriptRules

Piece = tuple[int, str]
"""Code, after its offset in the file."""

_BLOCK = re.compile(
    r"""<!--.*?(?:-->|\Z)|<(script|style)\b((?:[^<>"']|"[^"]{0,500}+"|'[^']{0,500}+')*+)"""
    r"(?:(?<=/)>|>(.*?)(?:</\1\s*+>|\Z))",
    re.S,
)
_FRONT_MATTER = re.compile(r"\A\s*+---(.*?)\n---", re.S)
_TAG = re.compile(r"<([A-Z][\w.]*+|[a-z]\w*+(?:-\w++)++)")
_VUE = re.compile(
    r"""\{\{((?:[^{}]|\{[^{}]*+\})*+)\}\}"""
    r"""|(?<=\s)(v-|[:@#])([\w:.\[\]-]*+)=(?:"([^"]*+)"|'([^']*+)')"""
)
_LOOP = re.compile(r"\s(?:in|of)\s")
_BRACE = re.compile(r"[{}]")
_DIRECTIVE = re.compile(r"(?<=\s)(?:use|transition|in|out|animate):(\w++)")
_SVELTE_BLOCK = re.compile(r"\A(?:[#@]\w++|:else(?:\s++if)?+)")
_SVELTE_TAIL = re.compile(r"\s(?:as|then|catch)\s")
_MARKUP = re.compile(r"</?[A-Za-z>]")
_CHAIN = re.compile(r"(?<![\w$.<'\"/-])[A-Za-z_$][\w$]*+(?:\.[\w$]++)*+(?=\()")


class ComponentRules(ScriptRules):
    """A template also sees the methods of the object that its script exports."""

    def unbound(self, path: str, name: str, following: Next) -> Value | None:
        """Svelte reads the store `a` as `$a`."""
        store = self.exported(path, name[1:], following) if name.startswith("$") else None
        own = store or self.defined(path, f"{DEFAULT}.{name}")
        return own or super().unbound(path, name, following)


def _lines(text: str, template: Callable[[str], Iterator[Piece]]) -> Iterator[tuple[int, str]]:
    """Give each script, then each piece of the template as a statement, with true line numbers."""
    scripts: list[Piece] = []

    def take(found: re.Match[str]) -> str:
        if found.re is _FRONT_MATTER:
            scripts.append((found.start(1), found[1]))
        elif found[1] == "script" and found[3] and "json" not in found[2]:
            scripts.append((found.start(3), found[3]))
        return " " * len(found[0])

    markup = _BLOCK.sub(take, _FRONT_MATTER.sub(take, text))
    tags = [(found.start(), f"{_pascal(found[1])}()") for found in _TAG.finditer(markup)]
    statements = [
        (at, f";({code})") for at, code in sorted([*tags, *template(markup)]) if code.strip()
    ]
    for pieces in (scripts, statements):
        number, counted = 1, 0
        for offset, code in pieces:
            number, counted = number + text.count("\n", counted, offset), offset
            yield from enumerate(code.split("\n"), number)


def _pascal(tag: str) -> str:
    return "".join(part[:1].upper() + part[1:] for part in tag.split("-"))


def _vue_template(markup: str) -> Iterator[Piece]:
    for found in _VUE.finditer(markup):
        group = found.lastindex or 0
        code, directive = found[group], f"{found[2]}{found[3]}"
        if directive == "v-for" and (loop := _LOOP.search(code)):
            yield found.start(group) + loop.end(), code[loop.end() :]
        elif directive.startswith(("@", "v-on:")):
            yield found.start(group), f"() => {{ {code} }}"
        elif not directive.startswith(("#", "v-slot")):
            yield found.start(group), code


def _braced(markup: str) -> Iterator[Piece]:
    """Give what stands in the outermost braces."""
    depth = start = 0
    for found in _BRACE.finditer(markup):
        if found[0] == "{":
            start, depth = start if depth else found.end(), depth + 1
        elif depth and not (depth := depth - 1):
            yield start, markup[start : found.start()]


def _svelte_template(markup: str) -> Iterator[Piece]:
    yield from ((found.start(), f"{found[1]}()") for found in _DIRECTIVE.finditer(markup))
    for offset, code in _braced(markup):
        if not code.startswith(("/", ":then", ":catch", "#snippet")):
            tail = _SVELTE_TAIL.search(code) if code.startswith("#") else None
            yield (
                offset,
                _SVELTE_BLOCK.sub("", code[: tail.start()] if tail else code).removeprefix("..."),
            )


def _astro_template(markup: str, start: int = 0, depth: int = 0) -> Iterator[Piece]:
    for offset, code in _braced(markup):
        if not (tag := _MARKUP.search(code)):
            if not code.lstrip().startswith("/*"):
                yield start + offset, code.removeprefix("...")
        elif depth < 20:
            # Code around markup, such as a loop, is no expression without it. Its calls remain.
            calls = _CHAIN.finditer(code, 0, tag.start())
            yield from ((start + offset + each.start(), f"{each[0]}()") for each in calls)
            yield from _astro_template(code[tag.start() :], start + offset + tag.start(), depth + 1)


def vue_lines(text: str) -> Iterator[tuple[int, str]]:
    """Give the code of a Vue file."""
    return _lines(text, _vue_template)


def svelte_lines(text: str) -> Iterator[tuple[int, str]]:
    """Give the code of a Svelte file."""
    return _lines(text, _svelte_template)


def astro_lines(text: str) -> Iterator[tuple[int, str]]:
    """Give the code of an Astro file."""
    return _lines(text, _astro_template)


LANGUAGES = [
    Language(name, (name,), TYPESCRIPT._replace(embedded=lines), ComponentRules, "javascript")
    for name, lines in (("vue", vue_lines), ("svelte", svelte_lines), ("astro", astro_lines))
]
