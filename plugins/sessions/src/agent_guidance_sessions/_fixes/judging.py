"""Decides whether an error and what mended it are worth keeping, and writes the fix down.

An error can come again if its cause lies outside the code that is being written: in what is
installed, built, migrated or configured. So the steps say most. A change to the source mends a slip
or makes a test pass, and is kept only if it corrects how something is imported.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Sequence

from agent_guidance import Project, git, is_secret_file, redact

from .._shell import Command, known
from .steps import Edit

_MOST_COMMANDS, _MOST_LINES, _MOST_CHARACTERS = 4, 12, 1_100
_TYPO_LIKENESS = 0.75
# Errors that say only that the code is wrong, or that the run was unlucky.
_PASSING = re.compile(
    r"""(?ix) \bassert | \bexpected\b | ^\W*+fail(?:ed)?\b | \btests?\ failed | snapshot
      | syntax\ ?error | indentationerror | (?:json|toml)decodeerror | parse\ ?error | jsonparse
      | timed?\ ?out | temporar(?:y|ily) | try\ again | too\ many\ requests | rate\ limit
      | service\ unavailable | bad\ gateway | connection\ ?reset | econnreset"""
)
# A syntax error that says how modules are configured.
_MODULE_SYNTAX = re.compile(r"(?i)import statement|unexpected token .export|provide an export")
_IMPORTING = re.compile(
    r"""(?ix) import | module | \brequire\b | undeclared | implicit\ declaration
      | package\ \S{1,200}\ does\ not\ exist"""
)
# Errors that say that something is absent, out of date or out of reach.
_LACKING = re.compile(
    r"""(?ix) not\ ?found | no\ such | (?:cannot|can't)\ (?:find|open|load|locate) | unable\ to
      | could\ not\ (?:find|load|connect|resolve) | does\ not\ exist | missing | no\ rule
      | already\ exists
      | denied | refused | in\ use | locked | not\ (?:set|installed|configured|supported)
      | undefined\ reference | outdated | out\ of\ date | stale | unsupported
      | (?-i:\bE[A-Z]{4,12}:)"""
)
_IMPORT_LINE = re.compile(
    r"""(?x) \s*+ (?: (?:from|import|use|using|require|require_relative|extern\ crate) \b
      | \#\s*+include | (?:const|let|var)\ [^=]*+=\s*+require\( )"""
)
_WORD = re.compile(r"[^\W_]++")
_QUOTED = re.compile(r"""(?<!\w)['"`‘]([^\s'"`‘’]{1,200}+)['"`’]""")
# These are in so many errors and commands that they tie none to another.
_COMMON = frozenset(
    _WORD.findall(
        """error file directory module named such not found cannot find the for and with from run
        python node npm bin usr lib src tmp home test tests line command"""
    )
)


def fix_for(
    error: str, commands: Sequence[Command], edits: Sequence[Edit], project: Project
) -> str | None:
    """Give the text of the fix; None if it is not worth keeping, or it is not clear what it was."""
    if _PASSING.search(error) and not _MODULE_SYNTAX.search(error):
        return None
    if any(_names_a_process(each) or _removes_source(each, project) for each in commands):
        return None
    settings = [edit for edit in edits if edit.is_configuration]
    source = [edit for edit in edits if not edit.is_configuration]
    importing = bool(_IMPORTING.search(error) or _MODULE_SYNTAX.search(error))
    environmental = importing or bool(_LACKING.search(error))
    if importing and any(each.words[0] == "touch" for each in commands):
        return None  # The module is being written.
    if source and (not environmental or not (commands or settings) or _touches(source, error)):
        # The source may be what mended it.
        imports = importing and not commands and all(map(_corrects_an_import, source))
        return _written([], [*settings, *source], project) if imports else None
    if any(map(_is_a_typo, settings)):
        return None
    if source and not importing:
        # A build only carries the change in the source into effect.
        commands = [each for each in commands if not _has_word(each, "building")]
    chosen = _that_mattered(commands, error, lacking=environmental)
    if not chosen and not settings and (importing or (environmental and not source)):
        chosen = list(commands)
    settings = [edit for edit in settings if _touches([edit], error)] or settings
    return _written(list({each.text: each for each in chosen}.values()), settings, project)


def words_of(texts: Iterable[str]) -> set[str]:
    """Give the words by which errors, commands and edits can be tied to one another."""
    words = {word for text in texts for word in _WORD.findall(text.lower())}
    return {word for word in words if len(word) > 2 and not word.isdigit()} - _COMMON


def _that_mattered(commands: Sequence[Command], error: str, *, lacking: bool) -> list[Command]:
    """Choose the commands that name what the error names, or that prepare the environment."""
    subject = words_of([error])
    naming = [each for each in commands if subject & words_of([*each.launch, *each.words])]
    # Of two installs, the one that names the missing package is the one that mattered.
    beaten = {_adding(each) for each in naming} - {None}

    def may_matter(command: Command) -> bool:
        # If nothing was lacking, a package that the error does not name was beside the point.
        idle = not lacking and _adds_a_package(command)
        return _prepares(command) and _adding(command) not in beaten and not idle

    chosen = [each for each in commands if each in naming or may_matter(each)]
    # To delete a folder and then install or build is to do that afresh.
    earlier = commands[: commands.index(chosen[-1])] if chosen else []
    wipes = [each for each in earlier if each.words[:2] in (("rm", "-rf"), ("rm", "-r"))]
    return [each for each in commands if each in chosen or each in wipes]


def _adds_a_package(command: Command) -> bool:
    """Whether it installs one package by its bare name, and no version or list of them."""
    verb = _adding(command)
    if verb is None or verb == command.words[0]:
        return False
    rest = command.words[command.words.index(verb) + 1 :]
    return len(rest) == 1 and bool(re.fullmatch(r"\w[\w-]*+", rest[0]))


def _adding(command: Command) -> str | None:
    """Give the word by which a command adds one thing of many, such as `install`."""
    return next((word for word in command.words[:3] if word in known()["adding"]), None)


def _prepares(command: Command) -> bool:
    kinds = "adding", "building", "preparing"
    starts = command.words[0] == "." or command.starts_anew
    return starts or any(_has_word(command, kind) for kind in kinds)


def _has_word(command: Command, kind: str) -> bool:
    return not set(_WORD.findall(" ".join(command.words[:4]).lower())).isdisjoint(known()[kind])


def _names_a_process(command: Command) -> bool:
    """Whether it ends a process by its id, which next time would be another's."""
    return command.words[0] in ("kill", "taskkill") and any(map(str.isdigit, command.words))


def _removes_source(command: Command, project: Project) -> bool:
    """Whether it takes away a file that git tracks, which silences an error and mends nothing."""
    if command.words[0] not in ("rm", "mv") or project.repository is None:
        return False
    paths = [word for word in command.words[1:] if not word.startswith("-")]
    return bool(git(command.folder, "ls-files", "--deleted", "--", *paths, ok=(0, 128)))


def _touches(edits: Iterable[Edit], error: str) -> bool:
    """Whether an edit has to do with the name that an error is about."""
    quoted = _QUOTED.findall(error)
    subject = words_of(quoted or [error.partition(":")[2] or error])
    return any(subject & words_of([edit.path, *edit.removed, *edit.added]) for edit in edits)


def _corrects_an_import(edit: Edit) -> bool:
    """Whether the same thing is now imported another way. A forgotten or misspelt one is a slip."""
    lines = [*edit.removed, *edit.added]
    replaced = bool(edit.removed and edit.added) and all(map(_IMPORT_LINE.match, lines))
    # What is imported is named last, but for the suffix of a C header.
    names = (_WORD.findall(line.replace(".h", " "))[-1:] for line in edit.removed)
    kept = {name for last in names for name in last} <= set(_WORD.findall(" ".join(edit.added)))
    return replaced and kept and not _is_a_typo(edit)


def _is_a_typo(edit: Edit) -> bool:
    old, new = (set(_WORD.findall(" ".join(lines))) for lines in (edit.removed, edit.added))
    if old == new and edit.removed:
        return True  # Only its punctuation has changed.
    if len(old - new) != 1 or len(new - old) != 1:
        return False
    wrong, right = (old - new).pop()[:100], (new - old).pop()[:100]
    if any(map(str.isdigit, wrong + right)):
        return False  # Another version, such as `es2015` for `es2017`.
    likeness = difflib.SequenceMatcher(None, wrong, right).ratio()
    return likeness >= _TYPO_LIKENESS or sorted(wrong) == sorted(right)


def _written(commands: Sequence[Command], edits: Sequence[Edit], project: Project) -> str | None:
    lines = []
    for edit in edits:
        if is_secret_file(edit.path):
            lines.append(
                f"# {edit.path} was edited. It may hold secrets, so the change is not kept."
            )
        elif not edit.readable:
            return None
        else:
            # Redacted before the signs go in front, since secrets are known by their context.
            removed, added = (redact("\n".join(each)) for each in (edit.removed, edit.added))
            lines += [f"--- {edit.path}", *(f"-{line}" for line in removed.splitlines())]
            lines += [f"+{line}" for line in added.splitlines()]
    if len(commands) > _MOST_COMMANDS or len(lines) > _MOST_LINES + len(edits):
        return None
    for command in commands:
        text = redact(command.text)
        if command.folder != project.root and command.folder.is_relative_to(project.root):
            text = f"(cd {command.folder.relative_to(project.root).as_posix()} && {text})"
        lines.append(text)
    fix = "\n".join(lines)
    return fix if 0 < len(fix) <= _MOST_CHARACTERS else None
