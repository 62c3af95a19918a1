"""Compares a tie with the code as it is now."""

from __future__ import annotations

import posixpath
import re
from datetime import datetime

import attrs

from .trees import Tree, WorkTree, git_paths
from .tying import Tie

_MUCH_CHANGED = 0.5  # The share of its lines that is left, at most.
_RENAME_CANDIDATES = 100


@attrs.frozen
class Change:
    """What has become of a tie's code.

    Attributes:
        reason: Such as "src/a.py was removed".
        new_path: A renamed file's new path.
    """

    reason: str
    new_path: str = ""


def change_in_place(tie: Tie, tree: Tree) -> tuple[bool, Change | None]:
    """Say whether the code is still in its place, and if so whether it is much changed."""
    if tie.path.endswith("/"):
        return tree.has_folder(tie.path), None
    if tie.path not in tree.files:
        return False, None
    if not tie.symbol:
        return True, _much_changed(tie, tree.read(tie.path))
    if source := tree.definitions_in(tie.path).get(tie.symbol):
        return True, _much_changed(tie, source)
    # With no parser, or in a file that does not parse just now, only the name can be looked for.
    return not tree.definitions_in(tie.path) and _names(tie, tree.read(tie.path)), None


def change_elsewhere(tie: Tie, tree: WorkTree, written: datetime) -> Change | None:
    """Find out what became of code that has left its place. A symbol may move to another file."""
    if tree.is_out_of_sight(tie.path):
        return None
    if not tie.symbol:
        new = "" if tie.path.endswith("/") else _renamed_file(tie, tree, written)
        return Change(f"{tie.path} was {f'renamed to {new}' if new else 'removed'}", new)
    # A mention such as `cart.total` names the module too, so a move counts for that one.
    name = tie.mention if tie.mention.endswith(f".{tie.symbol}") else tie.symbol
    sources = (tree.definitions_in(path)[symbol] for path, symbol in tree.find(name))
    if any(tie.share_left_in(source) > _MUCH_CHANGED for source in sources):
        return None
    if tree.code is None:
        return Change(f"{tie.symbol} is no longer in {tie.path}")
    siblings = {
        symbol: tie.share_left_in(_as_if_not_renamed(source, symbol, tie.symbol))
        for symbol, source in tree.definitions_in(tie.path).items()
        if symbol.count(".") == tie.symbol.count(".")
    }
    best = max(siblings, key=siblings.__getitem__, default="")
    if best and siblings[best] > _MUCH_CHANGED:
        return Change(f"{tie.subject} was renamed to {best}")
    return Change(f"{tie.symbol} was removed from {tie.path}")


def _much_changed(tie: Tie, source: bytes) -> Change | None:
    if (left := tie.share_left_in(source)) > _MUCH_CHANGED:
        return None
    return Change(f"{tie.subject} is much changed (about {round(1 - left, 1):.0%} of its lines)")


def _names(tie: Tie, source: bytes) -> bool:
    return bool(re.search(rb"\b%b\b" % re.escape(_last_part(tie.symbol)), source))


def _as_if_not_renamed(source: bytes, new: str, old: str) -> bytes:
    return source.replace(_last_part(new), _last_part(old), 1)


def _last_part(symbol: str) -> bytes:
    return symbol.rpartition(".")[2].encode()


def _renamed_file(tie: Tie, tree: WorkTree, written: datetime) -> str:
    """Look among the files added since, whether by a commit, `git mv` or a plain `mv`."""
    project, (folder, name) = tree.project, posixpath.split(tie.path)
    stem, suffix = posixpath.splitext(name)
    added = "-z", "--name-only", "--relative", "--no-renames", "--diff-filter=A"
    since = f"--since={written.isoformat(timespec='seconds')}"
    new = set(tree.files) if project.repository is None else set()
    new.update(
        git_paths(project, "log", "--format=", since, *added),
        git_paths(project, "diff", "--cached", *added),
        git_paths(project, "ls-files", "-z", "--others", "--exclude-standard"),
    )
    likely = sorted(
        (posixpath.basename(path) != name, posixpath.dirname(path) != folder, path)
        for path in new
        if path in tree.files and (path.endswith(suffix) or stem in path)
    )
    shares = {
        path: tie.share_left_in(tree.read(path))
        for other_name, _, path in likely[:_RENAME_CANDIDATES]
        if tie.lines or not other_name
    }
    best = max(shares, key=shares.__getitem__, default="")
    return best if best and shares[best] > _MUCH_CHANGED else ""
