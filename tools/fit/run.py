"""Fits the numbers that ship in data files: `run.py [TOPIC]… [name=VALUE]…`.

A topic is a module `<topic>.py` here with `fit(inputs)`. Its docstring names the inputs that it
needs. It writes its plugin's data file, and prints figures from data that the fit never saw.
"""

from __future__ import annotations

import importlib
import sys
from pathlib import Path


def main(words: list[str]) -> None:
    """Fit the topics that are named; with none, list them."""
    inputs = dict(word.split("=", 1) for word in words if "=" in word)
    topics = [word for word in words if "=" not in word]
    known = sorted(file.stem for file in Path(__file__).parent.glob("[!_]*.py"))
    known.remove("run")
    if not topics or not set(topics) <= set(known):
        sys.exit(f"Usage: nox -s fit -- TOPIC [name=VALUE]…\nTopics: {', '.join(known)}")
    for topic in topics:
        importlib.import_module(topic).fit(inputs)


if __name__ == "__main__":
    main(sys.argv[1:])
