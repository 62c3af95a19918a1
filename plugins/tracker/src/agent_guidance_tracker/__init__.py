"""Projects, tasks and subtasks. The names here are for writing an importer of another tracker.

They load on first use, since `agent-guidance tasks` imports this package and must start quickly.
"""

__all__ = ["import_tasks", "mend_links"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._importers.links import mend_links
    from ._importers.storing import import_tasks
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from ._importers import links, storing

        return storing.import_tasks if name == "import_tasks" else links.mend_links
