"""The app as an MCP server, in both protocol eras."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import hashlib
import logging
import re
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import SplitResult, urlsplit
from urllib.request import url2pathname

import attrs
import mcp.types as t
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from .. import __version__
from .._app.app import App
from .._app.builtin import gather
from .._call.services import Services
from .._call.values import Caller
from .._errors import GuidanceError
from .._plugins.contributions import Prompt, Resource
from .._project.project import find_project
from .._tools.served import ServedTool
from .._tools.signature import Signature

T = TypeVar("T")
Context = ServerRequestContext[Any, Any]
log = logging.getLogger(__name__)

_MODERN = "2026-07-28"
_CLIENT_NAMES = {"codex-mcp-client": "codex", "gemini-cli-mcp-client": "gemini"}
_CLIENT_NAMES |= {"cursor-vscode": "cursor"}
_TAKE_LARGE_REPLIES = {"claude-code", "gemini", "opencode"}
_ROOTS_SECONDS = 2
_YES_OR_NO = {"type": "object", "properties": {"yes": {"type": "boolean"}}, "required": ["yes"]}


class _InputNeeded(BaseException):
    """Unwinds a tool, past every guard, to ask a modern client; which then calls again."""

    def __init__(self, key: str, request: t.InputRequest) -> None:
        self.result = t.InputRequiredResult(input_requests={key: request})


class Adapter:
    """Builds the SDK's server.

    Args:
        app: What it serves.
        identify: Says who is behind a request, as far as the transport knows.
        instructed: The caller for whom the server's instructions are written.
    """

    def __init__(self, app: App, identify: Callable[[Context], Caller], instructed: Caller) -> None:
        self._app = app
        self._identify = identify
        self._roots: dict[str, tuple[Path, ...]] = {}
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
        )
        self.server.add_notification_handler(
            "notifications/roots/list_changed", t.NotificationParams, self._forget_roots
        )

    async def _list_tools(self, ctx: Context, _: object) -> t.ListToolsResult:
        tools = self._app.tools(self._identify(ctx)).values()
        return t.ListToolsResult(tools=[_describe(tool) for tool in tools])

    async def _call_tool(
        self, ctx: Context, params: t.CallToolRequestParams
    ) -> t.CallToolResult | t.InputRequiredResult:
        answers = params.input_responses or {}
        try:
            caller = await self._caller(ctx, answers)
            ask = functools.partial(_ask, ctx, answers, asyncio.get_running_loop())
            caller = attrs.evolve(caller, ask=ask)
            result = await asyncio.to_thread(
                self._app.call, params.name, params.arguments, caller=caller
            )
        except _InputNeeded as needed:
            return needed.result
        if result.error == "UNKNOWN_TOOL":
            raise MCPError(t.INVALID_PARAMS, "\n".join([result.text, *result.notes]))
        texts = [result.text, "\n".join(f"note: {note}" for note in result.notes)]
        content: list[t.ContentBlock] = [
            t.TextContent(text=text) for text in texts[: 1 + bool(texts[1])]
        ]
        return t.CallToolResult(content=content, is_error=not result.ok)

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
        text, mime_type = await _work(self._app.read_resource, params.uri, await self._caller(ctx))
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
        text = await _work(
            self._app.prompt, params.name, params.arguments or {}, await self._caller(ctx)
        )
        return t.GetPromptResult(
            messages=[t.PromptMessage(role="user", content=t.TextContent(text=text))]
        )

    async def _forget_roots(self, ctx: Context, _: object) -> None:
        self._roots.pop(self._identify(ctx).id, None)

    async def _caller(self, ctx: Context, answers: t.InputResponses | None = None) -> Caller:
        """Add to the transport's knowledge what the client says of itself."""
        caller = self._identify(ctx)
        told = ctx.session.client_params
        name = told.client_info.name if told else ""
        name = _CLIENT_NAMES.get(name, name)
        meta: dict[str, Any] = dict(ctx.meta or {})
        caller = attrs.evolve(
            caller,
            client=caller.client or name,
            session=caller.session or str(meta.get("sessionId", "")),
            large_limit=caller.large_limit if name in _TAKE_LARGE_REPLIES else caller.limit,
        )
        if caller.confined:
            # A remote client could name another's session.
            return attrs.evolve(caller, session=f"{caller.owner}.{caller.session or caller.id}")
        turn = meta.get("x-codex-turn-metadata")
        if (
            isinstance(turn, dict)
            and isinstance(turn.get("workspaces"), dict)
            and turn["workspaces"]
        ):
            return attrs.evolve(caller, roots=tuple(map(Path, turn["workspaces"])))
        if name == "claude-code" and (folder := caller.env.get("CLAUDE_PROJECT_DIR")):
            return attrs.evolve(caller, roots=(Path(folder),))
        return attrs.evolve(caller, roots=await self._client_roots(ctx, caller, answers))

    async def _client_roots(
        self, ctx: Context, caller: Caller, answers: t.InputResponses | None
    ) -> tuple[Path, ...]:
        able = ctx.session.client_capabilities
        if caller.id in self._roots or not able or able.roots is None:
            return self._roots.get(caller.id, ())
        listed: object = None
        if ctx.protocol_version < _MODERN:
            with contextlib.suppress(MCPError, TimeoutError, ValueError):
                async with asyncio.timeout(_ROOTS_SECONDS):
                    listed = await ctx.session.send_request(t.ListRootsRequest(), t.ListRootsResult)
        elif answers is None or caller.env.get("AGENT_PROJECT_ROOT") or find_project(caller):
            return ()  # In this era asking costs the client a second call, so do it only in need.
        elif not answers:
            raise _InputNeeded("roots", t.ListRootsRequest())
        else:
            listed = answers.get("roots")
        uris = (
            [urlsplit(str(root.uri)) for root in listed.roots]
            if isinstance(listed, t.ListRootsResult)
            else []
        )
        self._roots[caller.id] = tuple(_folder(uri) for uri in uris if uri.scheme == "file")
        return self._roots[caller.id]


def _folder(uri: SplitResult) -> Path:
    """VS Code writes a drive as `c%3A`, which `url2pathname` does not take for one."""
    host = f"//{uri.netloc}" if uri.netloc not in ("", "localhost") else ""
    return Path(url2pathname(host + re.sub("(?i)%3a", ":", uri.path)))


def _ask(
    ctx: Context, answers: t.InputResponses, loop: asyncio.AbstractEventLoop, question: str
) -> bool | None:
    able = ctx.session.client_capabilities
    if not able or able.elicitation is None:
        return None
    # Keyed by the question, so that an answer never counts for another one.
    key = hashlib.sha256(question.encode()).hexdigest()[:16]
    answer: object = answers.get(key)
    if ctx.protocol_version < _MODERN:
        asking = ctx.session.elicit_form(question, _YES_OR_NO, ctx.request_id)
        with contextlib.suppress(MCPError, TimeoutError):
            answer = asyncio.run_coroutine_threadsafe(asking, loop).result(600)
    elif answer is None:
        form = t.ElicitRequestFormParams(message=question, requested_schema=_YES_OR_NO)
        raise _InputNeeded(key, t.ElicitRequest(params=form))
    if not isinstance(answer, t.ElicitResult) or answer.action == "cancel":
        return None
    return answer.action == "accept" and (answer.content or {}).get("yes") is True


async def _work(function: Callable[..., T], *arguments: object) -> T:
    try:
        return await asyncio.to_thread(function, *arguments)
    except GuidanceError as error:
        raise MCPError(t.INVALID_PARAMS, str(error)) from error


def _describe(tool: ServedTool) -> t.Tool:
    # Only what differs from MCP's defaults is sent: the list is in every agent's context.
    hints: dict[str, Any] = {} if tool.open_world else {"open_world_hint": False}
    if tool.read_only:
        hints["read_only_hint"] = True
    elif not tool.destructive:
        hints["destructive_hint"] = False
    return t.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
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
    server = Adapter(app, lambda _: caller, caller).server
    lines = cast("Any", _Lines(reader, writer))
    async with stdio_server(lines, lines) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
