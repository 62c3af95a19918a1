"""What a repository says of itself, as a service: `services.get(Rules)`.

It gives the passages of the repository's rule files that bear on a task, and the commands with
which the repository checks a change. It names those commands and never runs them.
"""

from ._service import Rules
from ._values import EVERYDAY, Check, Passage

__all__ = ["EVERYDAY", "Check", "Passage", "Rules"]
