"""The public API, for plugin authors and for programs that embed the app.

Names load on first use: the relay and client hooks import this package and must start in
milliseconds.
"""

__version__ = "0.1.0+local"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._address import installation_stamp as installation_stamp
    from ._app.app import App as App
    from ._call.access import FileRule as FileRule
    from ._call.events import Answered as Answered
    from ._call.events import ClientEvent as ClientEvent
    from ._call.events import Finished as Finished
    from ._call.events import Reaction as Reaction
    from ._call.paging import Pager as Pager
    from ._call.services import Services as Services
    from ._call.values import Call as Call
    from ._call.values import Caller as Caller
    from ._call.values import Deny as Deny
    from ._call.values import Next as Next
    from ._call.values import Reply as Reply
    from ._call.values import Result as Result
    from ._call.values import Verdict as Verdict
    from ._cli.launch import main as main
    from ._errors import GuidanceError as GuidanceError
    from ._errors import describe as describe
    from ._plugins.contributions import Command as Command
    from ._plugins.contributions import Connector as Connector
    from ._plugins.contributions import Filter as Filter
    from ._plugins.contributions import Gate as Gate
    from ._plugins.contributions import Hook as Hook
    from ._plugins.contributions import Indexer as Indexer
    from ._plugins.contributions import Listener as Listener
    from ._plugins.contributions import Progress as Progress
    from ._plugins.contributions import Prompt as Prompt
    from ._plugins.contributions import Resource as Resource
    from ._plugins.contributions import Section as Section
    from ._plugins.contributions import SectionRequest as SectionRequest
    from ._plugins.contributions import Service as Service
    from ._plugins.hookspecs import hookimpl as hookimpl
    from ._plugins.registry import PluginInfo as PluginInfo
    from ._plugins.registry import Registry as Registry
    from ._project.checkout import Checkout as Checkout
    from ._project.checkout import read_checkout as read_checkout
    from ._project.disk import Folders as Folders
    from ._project.disk import flush_folder as flush_folder
    from ._project.disk import home_of as home_of
    from ._project.disk import is_link as is_link
    from ._project.disk import real_path as real_path
    from ._project.disk import write_atomic as write_atomic
    from ._project.git import find_commit as find_commit
    from ._project.git import git as git
    from ._project.git import git_command as git_command
    from ._project.git import own_filters as own_filters
    from ._project.git import read_blobs as read_blobs
    from ._project.listing import Hidden as Hidden
    from ._project.listing import Listing as Listing
    from ._project.project import Project as Project
    from ._project.refs import RefWatcher as RefWatcher
    from ._project.watch import Watch as Watch
    from ._secrets import find_secret as find_secret
    from ._secrets import is_secret_file as is_secret_file
    from ._secrets import redact as redact
    from ._secrets import refuse_secret as refuse_secret
    from ._settings.config import Config as Config
    from ._settings.declare import setting as setting
    from ._settings.declare import settings as settings
    from ._shell import ShellCommand as ShellCommand
    from ._shell import split_shell as split_shell
    from ._stores.database import Database as Database
    from ._stores.follower import Follower as Follower
    from ._stores.protocol import Changes as Changes
    from ._stores.protocol import DataSet as DataSet
    from ._stores.protocol import Location as Location
    from ._stores.protocol import Record as Record
    from ._stores.protocol import Store as Store
    from ._stores.protocol import StoreBackend as StoreBackend
    from ._stores.protocol import Stores as Stores
    from ._stores.protocol import Transaction as Transaction
    from ._stores.records import RecordFormat as RecordFormat
    from ._stores.records import Rule as Rule
    from ._stores.records import redact_record as redact_record
    from ._stores.records import secrets_in as secrets_in
    from ._stores.view import View as View
    from ._tools.served import ServedTool as ServedTool
    from ._tools.signature import Clamp as Clamp
    from ._tools.tool import Tool as Tool
    from ._transport.terminal import at_terminal as at_terminal
    from ._wording import counted as counted
    from ._wording import first_few as first_few
    from ._wording import printable as printable
else:
    _NAMES = {
        "_address": "installation_stamp",
        "_app.app": "App",
        "_call.access": "FileRule",
        "_call.values": "Call Caller Deny Next Reply Result Verdict",
        "_plugins.contributions": "Command Connector Filter Gate Hook Indexer Listener "
        "Progress Prompt Resource Section SectionRequest Service",
        "_stores.database": "Database",
        "_project.disk": "Folders flush_folder home_of is_link real_path write_atomic",
        "_transport.terminal": "at_terminal",
        "_errors": "GuidanceError describe",
        "_call.events": "Answered ClientEvent Finished Reaction",
        "_stores.follower": "Follower",
        "_stores.records": "RecordFormat Rule redact_record secrets_in",
        "_stores.view": "View",
        "_project.checkout": "Checkout read_checkout",
        "_project.git": "find_commit git git_command own_filters read_blobs",
        "_plugins.hookspecs": "hookimpl",
        "_cli.launch": "main",
        "_call.paging": "Pager",
        "_project.project": "Project",
        "_project.listing": "Hidden Listing",
        "_tools.signature": "Clamp",
        "_secrets": "find_secret is_secret_file redact refuse_secret",
        "_call.services": "Services",
        "_settings.declare": "setting settings",
        "_plugins.registry": "PluginInfo Registry",
        "_settings.config": "Config",
        "_tools.served": "ServedTool",
        "_tools.tool": "Tool",
        "_stores.protocol": "Changes DataSet Location Record Store StoreBackend Stores Transaction",
        "_project.refs": "RefWatcher",
        "_project.watch": "Watch",
        "_shell": "ShellCommand split_shell",
        "_wording": "counted first_few printable",
    }
    _HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)
