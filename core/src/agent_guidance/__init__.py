"""The public API, for plugin authors and for programs that embed the app.

Names load on first use: the relay and client hooks import this package and must start in
milliseconds.
"""

__version__ = "0.1.0+local"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._app import App as App
    from ._calls import Call as Call
    from ._calls import Caller as Caller
    from ._calls import Deny as Deny
    from ._calls import Next as Next
    from ._calls import Reply as Reply
    from ._calls import Result as Result
    from ._calls import Verdict as Verdict
    from ._contributions import Command as Command
    from ._contributions import Connector as Connector
    from ._contributions import Filter as Filter
    from ._contributions import Gate as Gate
    from ._contributions import Indexer as Indexer
    from ._contributions import Listener as Listener
    from ._contributions import Progress as Progress
    from ._contributions import Prompt as Prompt
    from ._contributions import Resource as Resource
    from ._contributions import Section as Section
    from ._contributions import SectionRequest as SectionRequest
    from ._contributions import Service as Service
    from ._contributions import StoreBackend as StoreBackend
    from ._contributions import Tool as Tool
    from ._database import Database as Database
    from ._errors import GuidanceError as GuidanceError
    from ._errors import describe as describe
    from ._events import ClientEvent as ClientEvent
    from ._events import Finished as Finished
    from ._events import Reaction as Reaction
    from ._follower import Follower as Follower
    from ._hookspecs import hookimpl as hookimpl
    from ._launch import main as main
    from ._paging import Pager as Pager
    from ._project.disk import Folders as Folders
    from ._project.disk import flush_folder as flush_folder
    from ._project.disk import home_of as home_of
    from ._project.disk import is_link as is_link
    from ._project.disk import write_atomic as write_atomic
    from ._project.git import git as git
    from ._project.git import git_command as git_command
    from ._project.project import Project as Project
    from ._project.project import real_path as real_path
    from ._project.watch import Watch as Watch
    from ._schema import Clamp as Clamp
    from ._secrets import find_secret as find_secret
    from ._secrets import is_secret_file as is_secret_file
    from ._secrets import redact as redact
    from ._secrets import refuse_secret as refuse_secret
    from ._services import Services as Services
    from ._settings import setting as setting
    from ._settings import settings as settings
    from ._store import Changes as Changes
    from ._store import Location as Location
    from ._store import Record as Record
    from ._store import Store as Store
    from ._store import Stores as Stores
    from ._store import Transaction as Transaction
    from ._wording import counted as counted
else:
    _NAMES = {
        "_app": "App",
        "_calls": "Call Caller Deny Next Reply Result Verdict",
        "_contributions": "Command Connector Filter Gate Indexer Listener Progress Prompt "
        "Resource Section SectionRequest Service StoreBackend Tool",
        "_database": "Database",
        "_project.disk": "Folders flush_folder home_of is_link write_atomic",
        "_errors": "GuidanceError describe",
        "_events": "ClientEvent Finished Reaction",
        "_follower": "Follower",
        "_project.git": "git git_command",
        "_hookspecs": "hookimpl",
        "_launch": "main",
        "_paging": "Pager",
        "_project.project": "Project real_path",
        "_schema": "Clamp",
        "_secrets": "find_secret is_secret_file redact refuse_secret",
        "_services": "Services",
        "_settings": "setting settings",
        "_store": "Changes Location Record Store Stores Transaction",
        "_project.watch": "Watch",
        "_wording": "counted",
    }
    _HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)
