"""Finds the right skills and standards for a task: `services.get(Library)`."""

from ._library.service import Library
from ._reading.entry import Entry

__all__ = ["Entry", "Library"]
