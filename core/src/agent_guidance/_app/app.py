"""The app: the enabled plugins, and the one path that every call takes."""

from __future__ import annotations

import functools
import logging
import os
import re
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import attrs

from .._call.events import Answered, ClientEvent, Finished, Reaction
from .._call.kept import Kept
from .._call.paging import Pager
from .._call.services import Services
from .._call.values import Call, Caller, Deny, Reply, Result, Verdict
from .._errors import GuidanceError, describe
from .._plugins.contributions import Filter, Gate, Listener, Prompt, Resource, Section
from .._plugins.missing import Contributed, Origins, how_to_get
from .._plugins.registry import Candidate, PluginInfo, Registry, installed_plugins
from .._project.disk import Folders
from .._project.project import Project, find_project, no_folder, own_project
from .._settings.config import Config
from .._settings.tables import FilterSettings, PluginSettings
from .._stores.trimming import trim_cache
from .._tools.served import Operation, ServedTool
from .._tools.signature import Signature, invalid
from . import builtin
from .offering import find_tool, offered
from .replies import as_failure, as_reply, clean

log = logging.getLogger(__name__)
# Failures are named in replies. Their tracebacks go only where logging is set up, as in the daemon.
logging.getLogger("agent_guidance").addHandler(logging.NullHandler())
_FIRST_TRIM_SECONDS, _TRIM_SECONDS = 20, 600
_CALLERS_REMEMBERED = 1024
_LONGEST_URI = 4096


class App:
    """Loads the plugins and runs calls of their tools.

    It is safe to share between threads. Close it when you are done, or use `with`.

    Args:
        plugins: Modules or objects with hooks. By default, the installed and enabled plugins.
        services: Ready objects that `services.get` gives in place of those of the same type.
        env: The environment; by default that of the process.
        cwd: Where the project is sought; by default the current folder.

    Attributes:
        caller: The `Caller` of a call that gives no other.
        registry: The `Registry` of what the plugins contribute.
        folders: The user's `Folders` for settings, data and caches.
        config: The `Config`, which reads and writes settings. In a call, use `services.get`.
    """

    def __init__(
        self,
        plugins: Iterable[object] | None = None,
        *,
        services: Iterable[object] = (),
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
    ) -> None:
        env = dict(os.environ if env is None else env)
        self.caller = Caller(env=env, cwd=Path(cwd or ".").absolute())
        self.folders = Folders.locate(env)
        self.config = Config(self.folders.config / "config.toml")
        self.overrides = {type(service): service for service in services}
        self.kept = Kept()
        self._next_trim = time.monotonic() + _FIRST_TRIM_SECONDS
        if plugins is None:
            chosen = self.config.load(PluginSettings, env)
            self.registry = Registry([_given(builtin, "core"), *installed_plugins(chosen)])
            Origins(self.folders).record(self.registry.plugins, self.config.user_tables())
        else:
            self.registry = Registry([_given(builtin, "core"), *map(_given, plugins)])
        self.config.guarded = self.registry.guarded_tables
        declared = {tool.project_argument for tool in self.registry.tools.values()}
        self._project_arguments = sorted(filter(None, declared | {"project_path"}))
        self._told: dict[object, object] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the objects that plugins hold through `Services.keep`."""
        self.kept.release(everything=True)

    def tidy(self) -> None:
        """Release what is idle, and keep the cache folder bounded. A server calls it regularly."""
        self.kept.release()
        if time.monotonic() > self._next_trim:
            self._next_trim = time.monotonic() + _TRIM_SECONDS
            trim_cache(self.folders.cache)

    def services(
        self, caller: Caller | None = None, project_path: str | Project | None = None
    ) -> Services:
        """Give the context that a tool would get, for use outside a call.

        Args:
            caller: Who it is for.
            project_path: A folder, which must be within the caller's reach; or a `Project`, which
                is taken as it is. By default the caller's own project.
        """
        caller = caller or self.caller
        if isinstance(project_path, Project):
            return Services(self, caller, project_path)
        return Services(self, caller, find_project(caller, project_path))

    def tools(self, caller: Caller | None = None) -> dict[str, ServedTool]:
        """List the tools offered to a caller. Only MCP clients have any hidden by settings."""
        public = [name for name, tool in self.registry.tools.items() if not tool.internal]
        caller = caller or self.caller
        if caller.read_only:
            public = [name for name in public if not self.registry.tools[name].always_writes]
        return {name: self.registry.tools[name] for name in offered(self, public, caller)}

    def lean_tools(self, services: Services) -> set[str]:
        """Name the tools of the lean profile: those tagged `lean`, or whose `lean_if` holds."""

        @functools.cache
        def holds(condition: Callable[[Services], bool]) -> bool:
            try:
                return services.project is not None and condition(services)
            except Exception:
                log.exception("lean_if %s failed", condition)
                return True  # A needless tool costs less than a missing one.

        return {
            name
            for name, tool in self.registry.tools.items()
            if "lean" in tool.tags or any(map(holds, tool.lean_conditions))
        }

    def sections(self, place: str) -> list[Section]:
        """List the sections of one page, in order."""
        return [section for section in self.registry.all(Section) if section.place == place]

    def call(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        /,
        *,
        caller: Caller | None = None,
        internal: bool = False,
        **keywords: Any,
    ) -> Result:
        """Run a tool. A failure is a result with an `error`, never an exception.

        Args:
            tool: Its name.
            arguments: Its arguments, which may also be given as keywords.
            caller: Who calls.
            internal: Allow the tools that only serve commands.
        """
        started = time.perf_counter()
        services = Services(self, caller or self.caller, None)
        services.started = time.monotonic()
        call, raw, reply = Call(tool), Reply(""), Reply("")
        served = None
        try:
            served = find_tool(self, tool, services.caller, internal)
            call, operation = self._prepare(served, {**(arguments or {}), **keywords}, services)
            with self.kept.calling(services.project.root if services.project else None):
                raw = self._run(call, operation, services)
            reply = self.filter(raw, services)
            notes = () if served.internal or tool == "more" else self._notes(services)
            notes += tuple(services.notes)
            limit = services.caller.large_limit if reply.large else services.caller.limit
            # Notes travel beside the text, within the same limit.
            room = limit and limit - sum(len(note.encode()) + 8 for note in notes)
            data = {"text": raw.text} if raw.data is None else raw.data
            result = Result(Pager(services).fit(reply, room), reply.error, notes, data)
        except (Exception, SystemExit) as error:
            failure = as_failure(error, tool)
            if call.project is None:
                # So that listeners can count a wrong tool or folder against some project.
                services.project = services.project or own_project(services.caller)
                call = attrs.evolve(call, project=services.project)
            data = {"error": failure.code, "message": failure.message}
            notes = (*self._notes(services), *services.notes)
            result = Result(clean(str(failure))[:2000], failure.code, notes, data)
        finished = Finished(
            call=call,
            result=result,
            seconds=time.perf_counter() - started,
            internal=bool(served and served.internal),
            raw_size=len(raw.text.encode()),
            filtered_size=len(reply.text.encode()),
            facts={**services.facts, **raw.facts},
        )
        self._announce(finished, services)
        return result

    def resume(self, rest: Call, services: Services, project_path: str | None) -> Reply:
        """Run the call stored behind a paging handle, in the project that it was made for.

        Gates are skipped, because the first page passed them. `services.project` is changed.
        """
        arguments = {**rest.arguments, "project_path": project_path}
        if rest.tool not in self.registry.tools:
            raise GuidanceError("NOT_FOUND", f"The tool '{rest.tool}' is no longer enabled.")
        call, operation = self._prepare(self.registry.tools[rest.tool], arguments, services)
        return as_reply(operation.signature.run(call.arguments, services))

    def check(self, call: Call, services: Services | None = None) -> Verdict:
        """Ask each gate that covers the call whether it may run. Nothing is run."""
        services = services or self.services()
        if not call.tags and (served := self.registry.tools.get(call.tool)):
            call = attrs.evolve(call, tags=served.tags, project=call.project or services.project)
        denials = []
        for gate in self.registry.all(Gate):
            if gate.covers(call):
                try:
                    deny = gate.check(call, services)
                    if deny is not None and not isinstance(deny, Deny):
                        raise TypeError(f"it returned {deny!r}, not Deny or None")
                except (Exception, SystemExit) as error:
                    log.exception("gate %s failed", gate.name)
                    reason = f"Gate '{gate.name}' could not decide: {describe(error)}"
                    deny = Deny(f"{reason}. Repair or disable its plugin.", "GATE_FAILED")
                denials += [deny] if deny else []
        return Verdict(tuple(denials))

    def filter(self, reply: Reply, services: Services) -> Reply:
        """Pass a reply through the filters for its kind."""
        steps = [step for step in self.registry.all(Filter) if reply.kind in step.kinds]
        for step in steps if steps and services.get(FilterSettings).enabled else ():
            try:
                text = step.function(reply, services)
                reply = reply if text is reply.text else attrs.evolve(reply, text=clean(text))
            except Exception:
                log.exception("filter %s failed", step.name)
        return reply

    def emit(self, event: ClientEvent, services: Services | None = None) -> Reaction:
        """Tell the listeners of something that happened in a client, and join their reactions.

        A `before_tool` event goes to the gates first. If one refuses, no listener hears it.
        """
        services = services or self.services()
        if event.kind == "before_tool":
            arguments = {"paths": event.paths, "command": event.command, "pattern": event.pattern}
            call = Call(f"client:{event.tool}", arguments, project=services.project)
            if not (verdict := self.check(call, services)).allowed:
                return Reaction(denial=verdict.reason)
        reactions = self._announce(event, services)
        outputs = [each.output for each in reactions if each.output is not None]
        joined = Reaction(
            context=clean("\n\n".join(each.context for each in reactions if each.context)),
            output=clean(outputs[-1]) if outputs and event.replaceable else None,
        )
        self._announce(Answered(event, joined), services)
        return joined

    def read_resource(self, uri: str, caller: Caller | None = None) -> tuple[str, str]:
        """Give a resource's text and MIME type, or raise `GuidanceError`."""
        # Matching a template with several parts takes more than linear time.
        if len(uri) > _LONGEST_URI:
            raise GuidanceError("TOO_LARGE", f"A URI may have {_LONGEST_URI:,} characters.")
        for resource in self.registry.all(Resource):
            pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+)", re.escape(resource.uri))
            if found := re.fullmatch(pattern, uri):
                parts = {name: unquote(part) for name, part in found.groupdict().items()}
                content = Signature(resource.function).run(parts, self.services(caller))
                return as_reply(content).text, resource.mime_type
        raise GuidanceError("NOT_FOUND", f"No resource has the URI {uri[:200]!r}.")

    def prompt(self, name: str, arguments: Mapping[str, str], caller: Caller | None = None) -> str:
        """Give a prompt's text, or raise `GuidanceError`."""
        for prompt in self.registry.all(Prompt):
            if prompt.name == name:
                signature = Signature(prompt.function)
                return clean(signature.run(signature.validate(arguments), self.services(caller)))
        raise GuidanceError("NOT_FOUND", f"No prompt is called {name[:80]!r}.")

    def how_to_get(self, kind: Contributed, name: str) -> str:
        """Say how to install or enable the plugin with a missing command, tool or store.

        Gives "" if none of the project's own plugins has one of that name.
        """
        return how_to_get(kind, name, self.registry.plugins)

    def problems(self, services: Services) -> list[str]:
        """Describe each fault in the installed plugins and in this caller's settings."""
        installed = {plugin.name for plugin in self.registry.plugins}
        found = self.config.problems(
            self.registry.settings,
            services.caller.env,
            services.project,
            lambda table: None if table in installed else Origins(self.folders).advice(table),
        )
        unexpanded = [
            f"{name} is {value!r}: the client did not fill in the variable, so it is passed over. "
            "Put the folder itself in the client's settings."
            for name in ("AGENT_PROJECT_ROOT", "AGENT_PROJECT_ALLOWED_ROOTS")
            if "${" in (value := services.caller.env.get(name, ""))
        ]
        return [clean(problem) for problem in (*self.registry.problems, *found, *unexpanded)]

    def _prepare(
        self, served: ServedTool, arguments: dict[str, Any], services: Services
    ) -> tuple[Call, Operation]:
        # Any tool heeds any project argument: to ignore one would act on the wrong project.
        given = map(arguments.get, self._project_arguments)
        named = next((folder for folder in given if folder and folder != "null"), None)
        if not isinstance(named, str | Path | None):
            raise invalid(f"the project's folder must be text, not {repr(named)[:60]}.")
        services.project = find_project(services.caller, str(named or ""))
        if named and (folder := services.project) and folder.is_hidden():
            services.project = None
            raise no_folder(services.caller, str(named), folder.root)
        operation = served.select(arguments)
        tool = operation.tool
        for alias, name in tool.aliases.items():
            if alias in arguments and arguments.get(name) is None:
                arguments[name] = arguments.pop(alias)
        known = {*served.schema["properties"], *self._project_arguments}
        values = operation.signature.validate(arguments, known)
        tags = frozenset(tool.tags) | ({"ungated"} if tool.internal else set())
        return Call(tool.name, values, tool.operation, tags, services.project), operation

    def _run(self, call: Call, operation: Operation, services: Services) -> Reply:
        tool = operation.tool
        writes = not tool.read_only and (not tool.writes_if or tool.writes_if(call.arguments))
        if writes and services.caller.read_only:
            raise GuidanceError(
                "READ_ONLY",
                f"Your token is read-only, and this call of {call.tool} would write. Whoever runs "
                "the server can give you another.",
            )
        if denials := self.check(call, services).denials:
            reasons = [denials[0].reason, Verdict(denials[1:]).reason]
            raise GuidanceError(denials[0].code, "\n".join(filter(None, reasons)))
        services.check_cancelled()
        try:
            return as_reply(operation.signature.run(call.arguments, services))
        except GuidanceError as error:
            if error.code != "CACHE_LOST" or not operation.tool.read_only:
                raise
        # An index was deleted under a call that changes nothing, so it can be built and asked anew.
        afresh = Services(self, services.caller, services.project)
        afresh.notes, afresh.facts = services.notes, services.facts
        return as_reply(operation.signature.run(call.arguments, afresh))

    def _announce(self, event: object, services: Services) -> list[Reaction]:
        reactions = []
        for listener in self.registry.all(Listener):
            if isinstance(event, listener.event):
                try:
                    reactions.append(listener.function(event, services))
                except Exception:
                    log.exception("listener %s failed", listener.function)
        return [reaction for reaction in reactions if isinstance(reaction, Reaction)]

    def _notes(self, services: Services) -> tuple[str, ...]:
        """Give the problems once to each caller, and again when a settings file changes."""
        state = self.config.state(services.project)
        key = services.caller.id, services.project and services.project.root
        if self._told.get(key) == state:
            return ()
        if len(self._told) > _CALLERS_REMEMBERED:
            self._told.clear()
        self._told[key] = state
        problems = [problem[:400] for problem in self.problems(services)]
        if len(problems) > 4:
            problems[3:] = [f"{len(problems) - 3} more problems: see diagnose."]
        return tuple(problems)


def _given(plugin: object, name: str = "") -> Candidate:
    """Describe a plugin that is already imported."""
    name = name or getattr(plugin, "__name__", type(plugin).__name__)
    return PluginInfo(name.removesuffix(".plugin").removeprefix("agent_guidance_")), lambda: plugin
