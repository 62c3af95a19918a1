"""One skill or document, read as people really write them."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs
from agent_guidance import redact
from agent_guidance_stack import canonical, mentioned

from .markdown import opening

MAX_BYTES = 1_000_000
MAX_FRONT_MATTER = 20_000
PHASES = "spec", "plan", "build", "test", "review", "ship"
# Generators and licence tools put HTML comments above the front matter.
_FRONT_MATTER = re.compile(
    r"\A(?>\s*+<!--.*?-->)*+\s*+---[ \t]*+\n(.*?\n)??(?:---|\.\.\.)[ \t]*+(?:\n|\Z)", re.DOTALL
)
_OPENING_LINES, _OPENING_CHARACTERS = 60, 4000
_PLAIN_VALUE = re.compile(r"""^([\w-]+): *((?![\s"'>|\[{]).*(?:\n[ \t]+\S.*)*)""", re.MULTILINE)
_PHASE_WORDS = {
    "spec": "spec|specs|requirements|brainstorming|idea",
    "plan": "plan|plans|planning|architecture|design",
    "test": "test|tests|testing|tdd|debug|debugging|e2e",
    "review": "review|audit|security",
    "ship": "deploy|deployment|release|ship|shipping|ci|docs|documentation",
}


def _strings(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(values)


@attrs.frozen(kw_only=True)
class Entry:
    """What is known of a skill or document without reading it again.

    Attributes:
        id: A skill's folder name; a document's file name without `.md`. Where two skills of one
            origin have the same name, the later one's id starts with its `scope` and a colon.
        origin: `project`, `user`, `catalog`, or a library's name.
        kind: `skill`, or for a document what its front matter says, by default `standard`.
        frameworks: It is of use only with one of these.
        versions: The major versions that it was written for, such as `svelte 5+, express 4-5`.
        manual: Its author asks that it never be offered unasked.
        scope: The folders that it lies in within its source, such as `apps:shop`.
        digest: Of its text. Equal digests mean copies of one skill.
    """

    id: str
    path: str
    origin: str
    kind: str
    title: str
    description: str
    category: str
    phase: str
    frameworks: tuple[str, ...] = attrs.field(converter=_strings)
    dependencies: tuple[str, ...] = attrs.field(converter=_strings)
    triggers: tuple[str, ...] = attrs.field(converter=_strings)
    manual: bool
    versions: str = ""
    scope: str = ""
    digest: str = ""

    @property
    def uri(self) -> str:
        """Its MCP resource."""
        return f"standards://{'skill' if self.kind == 'skill' else 'document'}/{self.id}"

    def body(self) -> str:
        """Read the text after the front matter, with its secrets redacted."""
        return redact(split(read(self.path))[1])


def read(path: str | Path) -> str:
    """Read a text file of bounded size, or raise `OSError` or `ValueError`."""
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_BYTES:
        raise ValueError(f"it is not a file of at most {MAX_BYTES:,} bytes")
    try:
        return Path(path).read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"it is not UTF-8 text (byte {error.start}); save it as UTF-8") from None


def split(text: str) -> tuple[str, str]:
    """Give the front matter, which may be empty, and the body."""
    found = _FRONT_MATTER.match(text)
    return (found[1] or "", text[found.end() :].lstrip("\n")) if found else ("", text)


def id_of(path: str) -> str:
    """Give the id of the skill or document in a file."""
    file = Path(path)
    return file.parent.name if file.name.lower() == "skill.md" else file.stem


def parse(path: str, origin: str, scope: str = "") -> tuple[Entry, str]:
    """Give a file's entry, which holds no secret, and its body as it is written."""
    front, body = split(read(path))
    if not (front + body).strip():
        raise ValueError("it is empty")
    keys = keys_of(front)
    nested = keys.get("metadata")
    keys = (_folded(nested) if isinstance(nested, dict) else {}) | keys
    is_skill, id_ = Path(path).name.lower() == "skill.md", id_of(path)
    description = text_of(keys.get("description"))
    # Parsing whole texts would be slow. With a description, only a title at the top is wanted.
    start = "\n".join(body.split("\n", _OPENING_LINES)[: 1 if description else _OPENING_LINES])
    heading, paragraph = opening(redact(start)[:_OPENING_CHARACTERS])
    triggers = (text_of(keys.get(key)) for key in ("triggers", "when_to_use", "anchors", "tags"))
    phase = text_of(keys.get("phase")).lower()
    named = (name for name, words in _PHASE_WORDS.items() if re.search(rf"\b({words})\b", id_))
    frameworks = [canonical(name) for name in _words(keys.get("frameworks"))]
    return Entry(
        id=id_,
        path=path,
        origin=origin,
        kind="skill" if is_skill else text_of(keys.get("kind")).lower() or "standard",
        title=text_of(heading or keys.get("name")) or id_,
        description=redact(description) or text_of(paragraph)[:400],
        category=text_of(keys.get("category")).lower() or "general",
        phase=phase if phase in PHASES else next(named, "build"),
        frameworks=frameworks or ([] if "phase" in keys else sorted(mentioned(id_))),
        dependencies=_words(keys.get("dependencies")),
        triggers=map(redact, filter(None, triggers)),
        manual=text_of(keys.get("disable_model_invocation")).lower() in ("true", "yes"),
        versions=text_of(keys.get("versions")),
        scope=scope,
        digest=hashlib.sha256(f"{front}\0{body.strip()}".encode()).hexdigest()[:16],
    ), body


def keys_of(text: str) -> dict[str, Any]:
    """Read front matter leniently, with its keys in lowercase and with underscores."""
    import yaml

    if len(text) > MAX_FRONT_MATTER or text.count("[") + text.count("{") > 300:
        raise ValueError(
            f"its front matter is over {MAX_FRONT_MATTER:,} characters or 300 brackets"
        )
    # People write `description: Use for: reviews` and `Fix issue #12`, meaning all of it as text.
    quoted = _PLAIN_VALUE.sub(_quote, text.replace("\xa0", " "))
    try:
        # The base loader makes only strings, lists and maps: `no` and `1.10` stay as written.
        keys = yaml.load(quoted, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        keys = dict(re.findall(r"^([\w-]+): *(\S.*)", text, re.MULTILINE))
        if not keys.get("description", "").strip(">|+- "):
            cause = redact(text_of(str(error)))
            raise ValueError(f"its front matter is not YAML: {cause}") from None
    return _folded(keys) if isinstance(keys, dict) else {}


def _quote(found: re.Match[str]) -> str:
    value = found[2] if found[1].lower() == "description" else found[2].partition(" #")[0]
    return (
        found[0]
        if value.startswith("#")
        else f"{found[1]}: '" + value.strip().replace("'", "''") + "'"
    )


def _folded(keys: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key).lower().replace("-", "_"): value for key, value in keys.items()}


def text_of(value: object) -> str:
    """Give a value of the front matter as one line."""
    if isinstance(value, list):
        value = ", ".join(item for item in value[:100] if isinstance(item, str))
    return " ".join(value.split()) if isinstance(value, str) else ""


def _words(value: object) -> list[str]:
    return text_of(value).replace(",", " ").split()
