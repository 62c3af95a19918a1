"""What the git and harness connectors share: which files are read, and their items."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

from agent_guidance import FileRule, Listing, is_secret_file, redact

from .._config.claims import globs
from ..protocol import Context, Message, seal
from . import markdown

MAX_FILE_BYTES = 512 << 10
_GENERATED = (".min.js", ".min.css", ".lock", "/package-lock.json", "/pnpm-lock.yaml", "/go.sum")
_UNNAMEABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_KIND_BY_SUFFIX = {
    suffix: kind
    for kind, suffixes in {
        "markdown": "md mdx markdown",
        "yaml": "yaml yml",
        "text": "txt rst",
        "config": "toml json ini cfg",
    }.items()
    for suffix in suffixes.split()
}
_CONFIG_NAMES = {"dockerfile", "makefile", "procfile", "justfile", ".env.example"}
_FORMATS = {"markdown": "markdown", "yaml": "yaml", "code": "code"}


class Choice:
    """Which files a source takes: the project's own, as changed by the source's globs."""

    def __init__(self, context: Context) -> None:
        source = context.source
        self.assets = source.get("assets") is not False
        self.allows = bool(source.get("allow"))
        self._include = _globs(source["include"]) if source.get("include") else None
        self._exclude = _globs(source.get("exclude") or ())
        self._allow = _globs(source.get("allow") or ())
        rules = context.services.app.registry.all(FileRule) if context.services else ()
        self._folders = [name for rule in rules for name in rule.folders]

    def listing(self, paths: Iterable[str], read: Callable[[str], bytes | None]) -> Listing:
        """Apply the core's rule, which leaves out dependencies, build output and secret files."""
        return Listing.of(paths, read, self._folders)

    def taken(self, paths: Collection[str], read: Callable[[str], bytes | None]) -> list[str]:
        """Give those of a folder's files that get an item."""
        own = self.listing(paths, read).files
        return [
            path
            for path in paths
            if (path in own or (self._allow.match(path) and not is_secret_file(path)))
            and not (self._exclude.match(path) or _UNNAMEABLE.search(path))
        ]

    def reads(self, path: str, by_default: bool) -> bool:
        """Whether a file's text is wanted. That of lock files and minified files is not."""
        if f"/{path}".endswith(_GENERATED) and not self._allow.match(path):
            return False
        return bool(self._include.match(path)) if self._include else by_default


def is_markdown_or_yaml(path: str) -> bool:
    """Whether a file is Markdown or YAML."""
    return _by_suffix(path) in ("markdown", "yaml")


def kind_of(path: str) -> str | None:
    """Give the kind of a file that is read by default."""
    from agent_guidance_code import language_of

    language = language_of(path)
    if language == "manifest" or path.rpartition("/")[2].lower() in _CONFIG_NAMES:
        return "config"
    return "code" if language else _by_suffix(path)


def decode(path: str, content: bytes | None) -> str | None:
    """Give a file's text, with line feeds and no secrets; None for an asset."""
    if content is None or b"\0" in content:
        return None
    try:
        return redact(content.decode("utf-8-sig").replace("\r\n", "\n"))
    except UnicodeDecodeError:
        return None


def file_item(path: str, text: str | None, kind: str, repo: str, **fields: Any) -> Message:
    """Make the item of a file; with no text, a path-only asset."""
    item = {"kind": "asset", "title": path, "props": {"path": path, "repo": repo}, **fields}
    if text is None:
        return seal(item)
    form = "json" if path.endswith(".json") else _FORMATS.get(kind_of(path) or "", "text")
    item |= {"kind": kind, "body": {"format": form, "text": text}}
    if form == "markdown":
        item["fragments"] = markdown.fragments(text)
    elif path.endswith(".py"):
        item["body"]["language"] = "python"
    return seal(item)


def _by_suffix(path: str) -> str | None:
    return _KIND_BY_SUFFIX.get(path.rpartition(".")[2].lower()) if "." in path else None


def _globs(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile(globs(patterns))
