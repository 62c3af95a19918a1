"""The app as an MCP server, for protocol versions before and after 2026-07-28."""

from __future__ import annotations

import asyncio
import functools
import threading
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import attrs
import mcp.types as t
from mcp import MCPError
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server

from .. import __version__
from .._app.app import App
from .._app.health import gather
from .._call.services import Services
from .._call.values import Caller, Result
from .._errors import GuidanceError
from .._plugins.contributions import Prompt, Resource
from .._project.project import own_project
from .._settings.declare import variable
from .._settings.tables import ToolSettings
from .._tools.served import ServedTool
from .._tools.signature import Signature
from .client_habits import Habits, folders_in_request, habits_of, session_in_request
from .list_changes import ListChanges
from .questions import Context, InputNeeded, Roots, ask_person, has_roots, is_modern

T = TypeVar("T")


class Adapter:
    """Answers each kind of MCP request from the app. `server` is the SDK's server that does so.

    Args:
        app: What it serves.
        identify: Says who is behind a request, as far as the transport knows.
        instructed: The caller for whom the server's instructions are written.
        changes: Tells of changes to the lean list, if the server has just one client.
    """

    def __init__(
        self,
        app: App,
        identify: Callable[[Context], Caller],
        instructed: Caller,
        changes: ListChanges | None = None,
    ) -> None:
        self._app = app
        self._changes = changes
        self._run = instructed.id
        self._identify = identify
        self._roots = Roots()  # Only a local client is asked, and it has this server to itself.
        parts, _ = gather("instructions", Services(app, instructed, None))
        self.server: Server[Any] = Server(
            "agent-guidance",
            version=__version__,
            instructions=" ".join(part.text for part in parts.values()) or None,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._read_resource,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
            # No tool takes an argument from a header. Unless told so, the SDK lists all the tools
            # for each call over HTTP, to find out.
            get_tool_input_schema=lambda _name: None,
            on_subscriptions_listen=changes.listen if changes else None,
        )
        self.server.add_notification_handler(
            "notifications/roots/list_changed", t.NotificationParams, self._roots_changed
        )

    async def _list_tools(self, ctx: Context, _: object) -> t.ListToolsResult:
        caller = self._identify(ctx)
        if self._app.config.load(ToolSettings, caller.env).profile == "full":
            tools = self._app.tools(caller).values()
            return t.ListToolsResult(tools=[_describe(tool, caller) for tool in tools])
        caller = await self._caller(ctx)
        lean_names = functools.partial(self._lean_names, caller)
        lean = await asyncio.to_thread(lean_names)
        if self._changes:
            self._changes.watch(ctx, lean, lean_names)
        return await asyncio.to_thread(self._list_lean, caller, _habits(ctx), lean)

    def _lean_names(self, caller: Caller) -> set[str]:
        return self._app.lean_tools(Services(self._app, caller, own_project(caller)))

    def _list_lean(self, caller: Caller, habits: Habits, lean: set[str]) -> t.ListToolsResult:
        tools = [_describe(tool, caller) for tool in self._app.tools(caller).values()]
        if habits.always_load_key:
            for tool in tools:
                if tool.name in lean:
                    tool.meta = {habits.always_load_key: True}
        return t.ListToolsResult(tools=tools)

    async def _call_tool(
        self, ctx: Context, params: t.CallToolRequestParams
    ) -> t.CallToolResult | t.InputRequiredResult:
        answers = params.input_responses or {}
        caller = await self._caller(ctx)
        # Asking a modern client for its roots costs it a second call, so do it only in need.
        may_ask = is_modern(ctx) and has_roots(ctx) and not caller.confined and not answers
        ask_for_roots = InputNeeded("roots", t.ListRootsRequest()).result
        if "roots" in answers and not caller.confined:
            own = own_project(caller)
            self._roots.take(answers["roots"], first=(own.root,) if own else ())
            caller = await self._caller(ctx)
        elif may_ask and self._roots.folders is None and not own_project(caller):
            return ask_for_roots
        ask = functools.partial(ask_person, ctx, answers, asyncio.get_running_loop(), caller)
        try:
            result = await self._call(ctx, params, attrs.evolve(caller, ask=ask))
        except InputNeeded as needed:
            return needed.result
        if result.error == "OUTSIDE_PROJECT" and may_ask:
            return ask_for_roots  # The person may have opened that folder too.
        if result.error == "UNKNOWN_TOOL":
            raise MCPError(t.INVALID_PARAMS, "\n".join([result.text, *result.notes]))
        content: list[t.ContentBlock] = [t.TextContent(text=result.text)]
        if result.notes:
            content.append(t.TextContent(text="\n".join(f"note: {n}" for n in result.notes)))
        return t.CallToolResult(content=content, is_error=not result.ok)

    async def _call(self, ctx: Context, params: t.CallToolRequestParams, caller: Caller) -> Result:
        call = functools.partial(self._app.call, params.name, params.arguments)
        return await self._work(ctx, lambda caller: call(caller=caller), caller)

    async def _work(self, _ctx: Context, function: Callable[[Caller], T], caller: Caller) -> T:
        """Run on a worker thread. A thread cannot be stopped, so it is told of a cancellation."""
        try:
            return await asyncio.to_thread(function, caller)
        except asyncio.CancelledError:
            caller.cancelled.set()
            raise
        except GuidanceError as error:
            raise MCPError(t.INVALID_PARAMS, str(error)) from error

    async def _list_resources(self, _ctx: Context, _: object) -> t.ListResourcesResult:
        fixed = [each for each in self._app.registry.all(Resource) if "{" not in each.uri]
        return t.ListResourcesResult(resources=[t.Resource(uri=r.uri, **_about(r)) for r in fixed])

    async def _list_templates(self, _ctx: Context, _: object) -> t.ListResourceTemplatesResult:
        open_ = [each for each in self._app.registry.all(Resource) if "{" in each.uri]
        templates = [t.ResourceTemplate(uri_template=r.uri, **_about(r)) for r in open_]
        return t.ListResourceTemplatesResult(resource_templates=templates)

    async def _read_resource(
        self, ctx: Context, params: t.ReadResourceRequestParams
    ) -> t.ReadResourceResult:
        read = functools.partial(self._app.read_resource, params.uri)
        text, mime_type = await self._work(ctx, read, await self._caller(ctx))
        contents = t.TextResourceContents(uri=params.uri, text=text, mime_type=mime_type)
        return t.ReadResourceResult(contents=[contents])

    async def _list_prompts(self, _ctx: Context, _: object) -> t.ListPromptsResult:
        prompts = []
        for prompt in self._app.registry.all(Prompt):
            signature = Signature(prompt.function)
            arguments = [
                t.PromptArgument(
                    name=p.name, required=p.required, description=p.schema.get("description")
                )
                for p in signature.parameters.values()
            ]
            description = prompt.description or signature.description
            prompts.append(t.Prompt(name=prompt.name, description=description, arguments=arguments))
        return t.ListPromptsResult(prompts=prompts)

    async def _get_prompt(
        self, ctx: Context, params: t.GetPromptRequestParams
    ) -> t.GetPromptResult:
        write = functools.partial(self._app.prompt, params.name, params.arguments or {})
        text = await self._work(ctx, write, await self._caller(ctx))
        return t.GetPromptResult(
            messages=[t.PromptMessage(role="user", content=t.TextContent(text=text))]
        )

    async def _roots_changed(self, _ctx: Context, _: object) -> None:
        self._roots.changed()

    async def _caller(self, ctx: Context) -> Caller:
        """Add what the client says of itself to what the transport knows, for one request."""
        caller, habits = self._identify(ctx), _habits(ctx)
        meta: dict[str, Any] = dict(ctx.meta or {})
        caller = attrs.evolve(
            caller,
            client=caller.client or habits.name,
            session=caller.session or session_in_request(meta),
            large_limit=caller.large_limit if habits.takes_large_replies else caller.limit,
            cancelled=threading.Event(),
        )
        if habits.always_load_key:
            # A tool costs such a client nothing until it is needed, so no profile hides any.
            caller = attrs.evolve(caller, env={**caller.env, variable("tools", "profile"): "full"})
        if caller.confined:
            # A remote client could name another's session. No token's name holds a space.
            session = caller.session or f"{caller.id} {self._run}"
            return attrs.evolve(caller, session=f"{caller.owner} {session}")
        if folders := folders_in_request(meta):
            return attrs.evolve(caller, roots=folders)
        await self._roots.fetch(ctx)
        roots = self._roots.folders or ()
        if named := caller.env.get(habits.project_variable):
            roots = (Path(named), *roots)
        return attrs.evolve(caller, roots=tuple(dict.fromkeys(roots)))


def _habits(ctx: Context) -> Habits:
    told = ctx.session.client_params
    return habits_of(told.client_info.name if told else "")


def _describe(tool: ServedTool, caller: Caller) -> t.Tool:
    schema = tool.schema
    if tool.project_argument and len(caller.projects) > 1:
        first, *others = caller.projects
        choice = {"type": "string", "description": f"{first} (default), {', '.join(others)}"}
        schema = schema | {"properties": schema["properties"] | {tool.project_argument: choice}}
    # Only what differs from MCP's defaults is sent: the list is in every agent's context.
    hints: dict[str, Any] = {} if tool.open_world else {"open_world_hint": False}
    if tool.read_only:
        hints["read_only_hint"] = True
    elif not tool.destructive:
        hints["destructive_hint"] = False
    return t.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=schema,
        annotations=t.ToolAnnotations(**hints),
    )


def _about(resource: Resource) -> dict[str, Any]:
    description = Signature(resource.function).description
    name = resource.uri.partition("://")[2]
    return {"name": name, "description": description, "mime_type": resource.mime_type}


@attrs.frozen
class _Lines:
    """A connection in the shape of the text files that the SDK's line transport takes."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self.reader:
            if line.endswith(b"\n"):
                yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        self.writer.write(text.encode())

    async def flush(self) -> None:
        await self.writer.drain()


async def serve_lines(
    app: App, caller: Caller, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Serve one client's lines of MCP until it hangs up."""
    changes = ListChanges() if app.config.load(ToolSettings, caller.env).profile == "lean" else None
    server = Adapter(app, lambda _: caller, caller, changes).server
    options = server.create_initialization_options(NotificationOptions(tools_changed=bool(changes)))
    lines = cast("Any", _Lines(reader, writer))
    async with stdio_server(lines, lines) as (incoming, outgoing):
        try:
            await server.run(incoming, outgoing, options)
        finally:
            if changes:
                changes.close()
