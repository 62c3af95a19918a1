"""What a project is built with."""

from __future__ import annotations

import functools
import itertools
import re
import tomllib
from importlib import resources
from typing import Any

import attrs


@attrs.frozen
class Framework:
    """A framework, library or tool that we know by name.

    Attributes:
        name: Its canonical name, such as `nextjs`.
        version: As the manifest gives it, without operators, such as `14.2`; may be empty.
        language: Its language's canonical name; empty for tools such as Docker.
        or_later: The manifest allows any later version too, as `>=3.2` does.
    """

    name: str
    version: str = ""
    language: str = ""
    or_later: bool = False

    def __str__(self) -> str:
        return f"{self.name} {self.version}{'+' if self.or_later else ''}".strip()


@attrs.frozen
class Package:
    """One manifest, by its path in the project, and the frameworks that it names."""

    manifest: str
    frameworks: tuple[Framework, ...]


@attrs.frozen
class Stack:
    """Empty for a caller with no project.

    Attributes:
        languages: Canonical names, the most used first.
        frameworks: Each once, those of the topmost manifests first.
        packages: Several in a monorepo.
        problems: Manifests that could not be read, with the causes.
        layout: A few lines on the largest folders and the documents to read first.
    """

    languages: tuple[str, ...] = ()
    frameworks: tuple[Framework, ...] = ()
    packages: tuple[Package, ...] = ()
    problems: tuple[str, ...] = ()
    layout: str = ""

    @property
    def names(self) -> frozenset[str]:
        """The canonical names of all languages and frameworks."""
        return frozenset(self.languages) | {each.name for each in self.frameworks}

    def __str__(self) -> str:
        frameworks = ", ".join(map(str, self.frameworks))
        return "; ".join(filter(None, [", ".join(self.languages), frameworks]))


@functools.cache
def knowledge() -> dict[str, Any]:
    """Read the table of languages and frameworks."""
    return tomllib.loads(resources.files(__package__).joinpath("known.toml").read_text("utf-8"))


def mentioned(text: str) -> frozenset[str]:
    """Give the canonical names of the languages and frameworks that a text or an id names."""
    words = [word.rstrip(".") for word in re.findall(r"[\w.+#]+", text.lower())]
    pairs = map("-".join, itertools.pairwise(words))
    return _known_names().intersection(map(canonical, [*words, *pairs]))


@functools.cache
def _known_names() -> frozenset[str]:
    tables = knowledge()["languages"], knowledge()["files"], *knowledge()["dependencies"].values()
    return frozenset(name for table in tables for name in table)


def language_named(label: str) -> str:
    """Give the language that a name or a file ending such as `tsx` stands for; else nothing."""
    name, endings = canonical(label), knowledge()["languages"]
    return next((each for each in endings if name in (each, *endings[each].split())), "")


def canonical(name: str) -> str:
    """Give the one spelling of a language or framework: `Next.js` and `next` are `nextjs`."""
    name = re.sub(r"[\s_]+", "-", name.strip().lower())
    return str(knowledge()["aliases"].get(name, name))
