"""The languages that come with this plugin, and the table of all that are installed.

Each module here holds all that is particular to a language: its `Syntax`, which names its queries
in `queries/`, and its `Rules`. `by_name` holds those that need no rules of their own, and
`frameworks` the web frameworks. The plugin gives them to the hook `guidance_languages`, as any
other plugin may.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._resolve.language import MANIFEST, Language, Languages
from . import by_name, c, components, csharp, dart, go, javascript, jvm, php, python, rust

if TYPE_CHECKING:
    from agent_guidance import Services

__all__ = [
    "BUILT_IN",
    "LANGUAGES",
    "MANIFEST",
    "MAX_SOURCE_BYTES",
    "add_languages",
    "family_of",
    "is_file_private",
    "language_of",
    "resolves_calls",
]

MAX_SOURCE_BYTES = 2_000_000
BUILT_IN = [
    language
    for module in (python, javascript, components, go, rust, jvm, csharp, php, c, by_name, dart)
    for language in module.LANGUAGES
]
LANGUAGES = Languages(BUILT_IN)
"""One table serves the process, because `language_of` and `Resolver` work without an app."""


def add_languages(services: Services) -> None:
    """Put the languages of an app's plugins in the table."""
    LANGUAGES.add(services.app.registry.all(Language))


def language_of(path: str) -> str | None:
    """Name the language of a file that can be parsed.

    Files such as `go.mod` and `tsconfig.json` are `manifest`. They have no symbols, but belong in
    a `Resolver`'s set, since they say where imports lead.
    """
    return LANGUAGES.name_of(path)


def family_of(path: str) -> str:
    """Name the languages that a file's code can refer to; nothing if it is in none."""
    language = LANGUAGES.of(path)
    return language.family if language else ""


def is_file_private(path: str, kind: str, signature: str) -> bool:
    """Whether only its own file can call a symbol: a private method in Java or Kotlin.

    Other languages have partial classes, traits or casts that reach one from elsewhere.
    """
    is_private = kind == "method" and "private" in signature.split()
    return is_private and path.endswith((".java", ".kt"))


def resolves_calls(language: str) -> bool:
    """Whether a language's calls are resolved on evidence; the others go by name."""
    return language in LANGUAGES and LANGUAGES[language].rules.resolves
