"""Projects, tasks and subtasks. The names here are for writing an importer of another tracker."""

from ._importers.links import mend_links
from ._importers.storing import import_tasks

__all__ = ["import_tasks", "mend_links"]
