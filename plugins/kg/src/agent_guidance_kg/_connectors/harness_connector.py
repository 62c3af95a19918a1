"""The `harness` connector: the Markdown and YAML on disk under the harness root."""

from __future__ import annotations

import hashlib
import os
import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agent_guidance import GuidanceError, git, is_link

from .._config import yaml_file
from .._config.harness import KNOWLEDGE, MANIFEST, git_folder, knowledge_path
from .._config.schemas import SHAPES
from ..protocol import Context, Message
from . import file_items, framing, history
from .parsing import with_definitions
from .reader import Unchanged

# As a bare asset, one of these would silently take its plans, seams or links out of the graph.


def run(context: Context) -> Iterator[Message | Unchanged]:
    """Send the files that differ from `context.known`."""
    return with_definitions(_messages(context), context)


def _messages(context: Context) -> Iterator[Message | Unchanged]:
    yield framing.hello("harness")
    root, choice = context.harness_root, file_items.Choice(context)
    knowledge = yaml_file.read(knowledge_path(root, context.harness)).data or {}
    # A nested repository that has its own source also has its own label.
    others = {
        git_folder(root, context.harness, source)
        for source in knowledge.get("sources", ())
        if source["connector"] == "git"
    }
    scope, changed, count = f"{context.source_id}:file:", {}, 0
    for path in _walk(root, choice, others):
        read = choice.reads(path, file_items.is_markdown_or_yaml(path))
        if read or choice.assets:
            declares = _kind(path, context.harness, knowledge) in SHAPES
            most = yaml_file.MAX_BYTES if declares else file_items.MAX_FILE_BYTES
            rev, content = _read(root / path, most)
            if context.known.get(scope + path) == rev:
                count += 1
                yield Unchanged(scope + path)
            else:
                changed[path] = rev, content if read else None, read and declares
    times = _commit_times(root, changed)
    for path, (rev, content, needed) in changed.items():
        text = file_items.decode(path, content)
        if text is None and needed:
            fault = (
                f"not UTF-8 text of at most {yaml_file.MAX_BYTES:,} bytes; its last version stands"
            )
            yield {"type": "error", "failure": "config", "id": scope + path, "message": fault}
        elif text is not None or choice.assets:
            count += 1
            yield file_items.file_item(
                path,
                text,
                _kind(path, context.harness, knowledge),
                root.name,
                id=scope + path,
                rev=rev,
                rev_time=times.get(path) or history.timestamp((root / path).stat().st_mtime),
            )
    yield framing.listing(scope, count)
    yield {"type": "closed", "status": "ok"}


def _walk(root: Path, choice: file_items.Choice, others: set[Path]) -> list[str]:
    """Give the files on disk that get an item. Plans count even where git ignores them."""

    def fail(error: OSError) -> None:
        """A folder that cannot be listed must not pass for an empty one."""
        raise error

    def read(path: str) -> bytes | None:
        return _read(root / path, file_items.MAX_FILE_BYTES)[1] if path in found else None

    found: dict[str, None] = {}
    beside: dict[str, list[str]] = {}
    for folder, inner, names in os.walk(root, onerror=fail):
        base = "" if folder == str(root) else f"{Path(folder).relative_to(root).as_posix()}/"
        files = (Path(folder, name) for name in sorted(names))
        here = [base + file.name for file in files if file.is_file() and not file.is_symlink()]
        found |= dict.fromkeys(here)
        # A folder of dependencies is told by what it holds and lies beside, and is not entered.
        probe = [*beside.pop(folder, ()), *here, f"{base}-"]
        if base and not choice.allows and f"{base}-" not in choice.listing(probe, read).files:
            inner.clear()
        inner[:] = sorted(
            name
            for name in inner
            if not name.startswith(".")
            and name != "proposals"
            and Path(folder, name) not in others
            and not is_link(Path(folder, name))
        )
        beside |= dict.fromkeys((os.path.join(folder, name) for name in inner), here)
    return choice.taken(found, read)


def _read(file: Path, most: int) -> tuple[str, bytes | None]:
    """Give a file's blob id and content; of a large one, only its size and time."""
    status = file.stat()
    if status.st_size > most:
        return f"{status.st_size}-{status.st_mtime_ns}", None
    content = file.read_bytes()
    blob = hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False)
    return blob.hexdigest(), content


def _commit_times(root: Path, files: Mapping[str, tuple[str, object, bool]]) -> dict[str, str]:
    """Give the time of each file that stands as it was committed."""
    try:
        tree = os.fsdecode(git(root, "ls-tree", "-rz", "HEAD")) if files else ""
    except GuidanceError:
        return {}
    entries = (entry.partition("\t") for entry in tree.split("\0"))
    clean = [path for about, _, path in entries if path in files and about.endswith(files[path][0])]
    return history.last_changes(root, "HEAD", clean)


def _kind(path: str, manifest: Mapping[str, Any], knowledge: Mapping[str, Any]) -> str:
    kind = file_items.kind_of(path) or "text"
    if kind != "yaml":
        return kind
    named = {
        MANIFEST: "manifest",
        "contracts.yaml": "contracts",
        posixpath.normpath(manifest.get("knowledge_file") or KNOWLEDGE): "knowledge",
        posixpath.normpath(knowledge.get("ontology") or "ontology.yaml"): "ontology",
    }
    if path in named:
        return named[path]
    if path.startswith(posixpath.normpath(knowledge.get("bindings") or "bindings") + "/"):
        return "binding"
    if path.startswith("plans/"):
        return "plan"
    return "yaml" if "/" in path else "registry"
