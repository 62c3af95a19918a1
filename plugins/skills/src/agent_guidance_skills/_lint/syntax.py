"""Whether a code block parses. Nothing is evaluated."""

from __future__ import annotations

import ast
import json
import os
import re
import shutil
import subprocess
import textwrap
import tomllib
import warnings
from collections.abc import Callable
from xml.etree import ElementTree

import yaml
from agent_guidance import App, GuidanceError, redact

_MAX_BRACKETS = 1000
# Templates and samples with a part left out are not meant to parse as they stand.
_NOT_WHOLE = re.compile(
    r"(?<!\$)\{\{|\{%|…|^[ \t]*+\.\.\.,?[ \t]*+$|[\[{,:] *\.\.\. *[\]},]", re.MULTILINE
)


def fault(language: str, code: str) -> str:
    """Say why a block does not parse; nothing if it does, or if its language is not known here."""
    parser = _PARSERS.get(language.lower())
    if parser is None or (parser not in (_python, _shell) and _NOT_WHOLE.search(code)):
        return ""
    try:
        parser(textwrap.dedent(code))
    except (SyntaxError, ValueError, yaml.YAMLError, RecursionError, MemoryError) as error:
        return " ".join(redact(str(error)).split())[:200] or "it is nested too deeply"
    return ""


def doubtful_line(app: App, language: str, code: str) -> int | None:
    """Ask the `code` plugin, if it is there, where a block in one of its languages goes wrong.

    That is less sure than `fault`: its grammars can lag behind a language.
    """
    result = app.call("check_sample", language=language, text=code, internal=True)
    if result.error not in (None, "UNKNOWN_TOOL"):
        raise GuidanceError(result.error, result.data["message"])
    line: int | None = result.data.get("line")
    return line


def _python(code: str) -> None:
    if not code.lstrip().startswith(">>>"):
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code, "block")


def _json(code: str) -> None:
    """Also take several values in a row, and members without their braces, and a comment line."""
    code = re.sub(r"^[ \t]*+//.*", "", code, flags=re.MULTILINE)
    rest = f"{{{code.strip().rstrip(',')}}}" if re.match(r'\s*"[^"]*"\s*:', code) else code.strip()
    while rest:
        rest = rest[json.JSONDecoder().raw_decode(rest)[1] :].lstrip()


def _yaml(code: str) -> None:
    if code.count("[") + code.count("{") <= _MAX_BRACKETS:
        list(yaml.compose_all(code, yaml.BaseLoader))


def _xml(code: str) -> None:
    """Take a fragment: it may have several roots, and prefixes that are declared elsewhere."""
    code = re.sub(r"<\?xml[^<>]*+>|<!DOCTYPE[^<>]*+>", "", code)
    ElementTree.fromstring("<root>" + re.sub(r"(?<=\w):(?=\w)", "-", code) + "</root>")


def _shell(code: str) -> None:
    """Have bash read it with execution off, and with no environment that could name a script."""
    bash = shutil.which("bash") if os.name == "posix" else None
    if bash and not re.search(r"^[ \t]*+(?:\$|@test) ", code, re.MULTILINE):
        script = re.sub(r"(?<!<)<\w[\w ./:|-]*(?<! )>", "placeholder", code).encode()
        argv = [bash, "--noprofile", "--norc", "-O", "extglob", "-n"]
        done = subprocess.run(argv, input=script, env={}, capture_output=True, check=False)
        if done.returncode:
            raise SyntaxError(done.stderr.decode(errors="replace").replace(f"{bash}: ", ""))


_PARSERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("python", "py"), _python),
    **dict.fromkeys(("json", "jsonl"), _json),
    **dict.fromkeys(("yaml", "yml"), _yaml),
    **dict.fromkeys(("sh", "bash", "shell"), _shell),
    "toml": tomllib.loads,
    "xml": _xml,
}
