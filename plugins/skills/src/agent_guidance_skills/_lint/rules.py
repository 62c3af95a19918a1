"""Checks skills against the SKILL.md spec, and for what would mislead an agent."""

from __future__ import annotations

import collections
import itertools
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

import attrs
import yaml
from agent_guidance import App
from markdown_it import MarkdownIt

from .._reading.entry import PHASES, Entry, parse, read, split
from .._reading.markdown import language_of
from .syntax import doubtful_line, fault

Severity = Literal["error", "warning"]
_Fault = tuple[Severity, int, str]

_SPEC_KEYS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
# Not in the spec, but a client acts on them and only reads them at the top.
_CLIENT_KEYS = {"when_to_use", "paths", "disable-model-invocation", "user-invocable"}
_LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
_ADVISED_LINES = 500
_SHINGLE_WORDS, _ALIKE, _BOILERPLATE = 4, 0.6, 50
_MARKDOWN = MarkdownIt("commonmark")


@attrs.frozen(order=True)
class Finding:
    """Something wrong at a line of a file."""

    path: str
    line: int
    severity: Severity
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.severity}: {self.message}"


def check(paths: Sequence[str], installed: Collection[str], app: App) -> list[Finding]:
    """Check files, whose dependencies may be each other or the ids that are installed."""
    findings, bodies, seen = [], {}, set()
    for path in paths:
        try:
            entry, body = parse(os.path.abspath(path), "")
            text = read(path)
        except (OSError, ValueError) as error:
            findings.append(Finding(path, 1, "error", f"unreadable: {error}"))
            continue
        if (entry.id, entry.digest) in seen:
            continue  # One skill, copied into the folders of several clients.
        seen.add((entry.id, entry.digest))
        entry = attrs.evolve(entry, path=path)
        bodies[entry] = body
        above = text.count("\n") - body.count("\n")
        findings += [Finding(path, n, level, why) for level, n, why in _front_matter(entry, text)]
        faults = _body(entry, body, app)
        findings += [Finding(path, n + above, level, why) for level, n, why in faults]
    return sorted([*findings, *_relations(list(bodies), installed), *_duplicates(bodies)])


def _front_matter(entry: Entry, text: str) -> Iterator[_Fault]:
    front = split(text)[0]
    above = text.count("\n", 0, text.find(front)) if front else 1
    if front and text.lstrip().startswith("<!--"):
        yield "warning", 1, "most clients read front matter only if it starts the file"
    try:
        keys = yaml.load(front, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or type(error).__name__
        why = f"the front matter is not YAML ({cause}); quote a value that holds ': '"
        yield "error", above + mark.line + 1 if mark else 1, why
        return
    if not isinstance(keys, dict):
        yield "error", 1, "there is no front matter between two lines of ---"
        return
    for severity, key, why in _keys(entry, keys):
        found = re.search(rf"^ *{re.escape(key)} *:", text, re.MULTILINE)
        yield severity, text.count("\n", 0, found.start()) + 1 if found else 1, why


def _keys(entry: Entry, keys: Mapping[str, Any]) -> Iterator[tuple[Severity, str, str]]:
    is_skill = entry.kind == "skill"
    for key in ("name", "description") if is_skill else ("description",):
        if not keys.get(key):
            yield "error", key, f"'{key}' is missing"
    about = keys.get("description")
    if about and entry.description.startswith(f"{about} #"):
        yield "warning", "description", "other clients cut 'description' at ' #'; quote it"
    for key, longest in _LONGEST.items():
        if not isinstance(value := keys.get(key, ""), str):
            yield "error", key, f"'{key}' must be text"
        elif len(value) > longest:
            yield "error", key, f"'{key}' has {len(value):,} characters; the limit is {longest:,}"
    if is_skill:
        yield from _skill_keys(entry, keys)


def _skill_keys(entry: Entry, keys: Mapping[str, Any]) -> Iterator[tuple[Severity, str, str]]:
    if isinstance(name := keys.get("name"), str) and name:
        if name != name.lower() or not all(part.isalnum() for part in name.split("-")):
            yield "error", "name", "'name' takes lowercase letters, digits and single inner hyphens"
        if name != entry.id:
            yield "error", "name", f"'name' must equal the folder's name, {entry.id!r}"
    if os.path.basename(entry.path) != "SKILL.md":
        yield "warning", "", "most clients find the file only if it is called SKILL.md"
    for key in keys.keys() - _SPEC_KEYS - _CLIENT_KEYS:
        yield "warning", key, f"'{key}' is not in the spec; move it under 'metadata'"
    metadata = keys.get("metadata") or {}
    if not isinstance(metadata, dict) or not all(isinstance(v, str) for v in metadata.values()):
        yield "error", "metadata", "'metadata' must map names to plain text"
    elif metadata.get("phase", "build").lower() not in PHASES:
        yield "warning", "phase", f"'phase' is none of {', '.join(PHASES)}"


def _body(entry: Entry, body: str, app: App) -> Iterator[_Fault]:
    lines = body.split("\n")
    if not body.strip():
        yield "error", 1, "there is no text after the front matter"
    if len(lines) > _ADVISED_LINES:
        yield "warning", 1, f"over {_ADVISED_LINES} lines; move details to references/"
    for token in _MARKDOWN.parse(body):
        start, end = token.map or (0, 0)
        if token.type == "fence":
            language = language_of(token)
            if token.content.count("\n") > end - start - 2 or not lines[end - 1].rstrip().endswith(
                token.markup
            ):
                yield "error", start + 1, "this code block is never closed"
            elif cause := fault(language, token.content):
                yield "error", start + 1, f"this {language} block does not parse: {cause}"
            elif line := doubtful_line(app, language, token.content):
                yield "warning", start + 1 + line, f"this {language} block does not parse here"
        for child in token.children or ():
            start += child.type in ("softbreak", "hardbreak")
            target = str(child.attrs.get("href") or child.attrs.get("src") or "")
            inner = unquote(re.split("[#?]", target)[0])
            is_local = inner and not re.match(r"[a-z][\w+.-]*:|/", inner, re.IGNORECASE)
            if is_local and not os.path.exists(Path(entry.path).parent / inner):
                yield "error", start + 1, f"the link to {inner} is broken"


def _relations(entries: Sequence[Entry], installed: Collection[str]) -> Iterator[Finding]:
    by_id: dict[str, Entry] = {}
    for entry in entries:
        if (first := by_id.setdefault(entry.id.lower(), entry)) is not entry:
            yield Finding(entry.path, 1, "warning", f"{first.path} has the same id")
    known = {*by_id, *map(str.lower, installed)}
    for entry in entries:
        for name in entry.dependencies:
            if name.lower() not in known:
                yield Finding(entry.path, 1, "error", f"the dependency {name} does not exist")
        reached: set[str] = set()
        pending = [entry]
        for each in pending:
            new = {name.lower() for name in each.dependencies} - reached
            reached |= new
            pending += [by_id[name] for name in new if name in by_id]
        if entry.id.lower() in reached:
            yield Finding(entry.path, 1, "error", "its dependencies lead back to itself")


def _duplicates(bodies: Mapping[Entry, str]) -> Iterator[Finding]:
    entries = list(bodies)
    for part, texts in (
        ("text", list(bodies.values())),
        ("description", [entry.description for entry in entries]),
    ):
        for one, other, share in _alike(texts):
            why = f"its {part} is {share:.0%} the same as that of {entries[one].path}"
            yield Finding(entries[other].path, 1, "warning", why)


def _alike(texts: Sequence[str]) -> Iterator[tuple[int, int, float]]:
    """Find the pairs that share most runs of words, without comparing every pair."""
    holders, sizes = collections.defaultdict(list), []
    for number, text in enumerate(texts):
        words = re.findall(r"\w+", text.lower())
        runs = set(map(hash, zip(*(words[n:] for n in range(_SHINGLE_WORDS)), strict=False)))
        sizes.append(len(runs))
        for run in runs:
            holders[run].append(number)
    shared = collections.Counter(
        pair
        for numbers in holders.values()
        if 1 < len(numbers) <= _BOILERPLATE
        for pair in itertools.combinations(numbers, 2)
    )
    for (one, other), count in shared.items():
        if (share := 2 * count / (sizes[one] + sizes[other])) >= _ALIKE:
            yield one, other, share
