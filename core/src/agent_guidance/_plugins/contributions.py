"""The objects that hooks return."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import attrs

if TYPE_CHECKING:
    from .._call.events import Reaction
    from .._call.services import Services
    from .._call.values import Call, Deny, Kind, Reply


@attrs.frozen
class Gate:
    """A check that can refuse a call. With no `tools` and no `tags` it covers every tool of ours.

    Attributes:
        check: Returns a `Deny` to refuse, or None to let the call run.
        tools: Names that it covers; `client:edit` and `client:shell` are the client's own.
        tags: It also covers tools with any of these tags.
    """

    name: str
    check: Callable[[Call, Services], Deny | None]
    tools: Collection[str] = attrs.field(default=(), kw_only=True)
    tags: Collection[str] = attrs.field(default=(), kw_only=True)

    def covers(self, call: Call) -> bool:
        """Whether the call is in this gate's scope."""
        if "ungated" in call.tags:
            return False
        if self.tools or self.tags:
            return call.tool in self.tools or not call.tags.isdisjoint(self.tags)
        return not call.tool.startswith("client:")


@attrs.frozen
class Filter:
    """A step that rewrites the text of replies, for example to shorten them.

    A filter is no way to hide something. Settings, a project's too, can turn filters off, and they
    never see errors, resources or a reply's `data`.

    Attributes:
        order: Lower runs first; ties go by name.
        kinds: The kinds of reply that it may rewrite.
    """

    name: str
    function: Callable[[Reply, Services], str]
    order: int = attrs.field(default=500, kw_only=True)
    kinds: Collection[Kind] = attrs.field(default=("text", "output"), kw_only=True)


@attrs.frozen
class Connector:
    """A source of items for the knowledge graph.

    Attributes:
        run: Takes a context, and yields the messages of the graph's protocol, kg/1, as dicts.
    """

    name: str
    run: Callable[[Any], Iterable[Mapping[str, Any]]]


@attrs.frozen
class Service:
    """An object that any plugin gets with `services.get(type)`.

    Attributes:
        factory: Makes it, at most once for each call. Use `Services.keep` in it for what should
            last longer.
    """

    type: type[Any]
    factory: Callable[[Services], Any]

    @property
    def name(self) -> str:
        """The type's full name."""
        return f"{self.type.__module__}.{self.type.__qualname__}"


@attrs.frozen
class Resource:
    """An MCP resource, described by its function's docstring.

    Each `{part}` of the URI is a string parameter of the function, which may also take
    `Services`. It returns Markdown, or data to send as JSON.
    """

    uri: str
    function: Callable[..., Any]
    mime_type: str = attrs.field(default="text/markdown", kw_only=True)

    @property
    def name(self) -> str:
        """The URI, which no two resources share."""
        return self.uri


@attrs.frozen
class Prompt:
    """An MCP prompt: a function with string parameters, like a tool's, that returns its text.

    Attributes:
        description: Defaults to the function's docstring.
    """

    name: str
    function: Callable[..., str]
    description: str = ""


@attrs.frozen
class Command:
    """A command of the CLI, imported only when it runs.

    If its reader goes away, as in `| head`, text that it prints is dropped and it runs to its end.
    To stop instead, write bytes to `sys.stdout.buffer`, which raises `BrokenPipeError`.

    Attributes:
        target: `module:name` of a click command; or, if `light`, also of `main(argv) -> int`.
        light: Start without loading any plugin, and so with no `App` as click's `obj`. The module,
            and the packages above it, should import little more than `agent_guidance.remote`.
        group: The heading under which `--help` lists it: "Set up", "Everyday work", "Manage
            knowledge", "Run the server", "For clients and scripts", or one of your own.
        completion: For a `main(argv)`, the `module:name` of a function that gives the words that
            may follow a list of arguments, or of a click command with the same arguments. A click
            command is completed without it.
    """

    name: str
    target: str
    help: str
    light: bool = attrs.field(default=False, kw_only=True)
    group: str = attrs.field(default="", kw_only=True)
    completion: str = attrs.field(default="", kw_only=True)


@attrs.frozen(kw_only=True)
class SectionRequest:
    """What a section is asked for.

    Attributes:
        task: The agent's task; empty outside a briefing.
        budget: About how many bytes the section should use. Put the best lines first.
        deadline: The `time.monotonic()` by which to answer with what there is.
        options: The other arguments of the call that asks.
    """

    task: str = ""
    budget: int = 2_000
    deadline: float = float("inf")
    options: Mapping[str, Any] = attrs.field(factory=dict)


@attrs.frozen
class Section:
    """A plugin's part of a shared page. Its function gives None when it has nothing to say.

    Attributes:
        place: The page's name. Any plugin may make a page, by asking `app.sections(place)`, and
            says what its sections return: most take Markdown or a `Reply`. The core makes three.
            `diagnose` is that tool's reply. `doctor` runs in the person's own process, and raising
            `GuidanceError` there reports a fault. `instructions` takes a sentence or two for the
            MCP server's instructions.
        name: Its heading.
        order: Lower comes first.
        share: Its weight when the budget is divided.
    """

    place: str
    name: str
    function: Callable[[SectionRequest, Services], Any]
    order: int = attrs.field(default=500, kw_only=True)
    share: float = attrs.field(default=1.0, kw_only=True)


@attrs.frozen
class Listener:
    """A function that is told of each event of one type.

    Attributes:
        event: `Finished` for calls of our tools, `ClientEvent` for what happens in a client, or
            `Answered` for what was said to that.
        function: May answer a `ClientEvent` with a `Reaction`.
        order: Lower is told first.
    """

    event: type[Any]
    function: Callable[[Any, Services], Reaction | None]
    order: int = attrs.field(default=500, kw_only=True)


@attrs.frozen
class Progress:
    """How far an index is. It is ready when `done` reaches `total`.

    Attributes:
        unused: Why it is not built here, if that is no failure. It is shown in place of "ready".
    """

    done: int
    total: int
    unused: str = ""


@attrs.frozen
class Indexer:
    """Work that `agent-guidance index` waits for.

    Attributes:
        advance: Starts the work in the background if need be and says how far it is. It is
            polled, and raises `GuidanceError` if the work failed.
    """

    name: str
    advance: Callable[[Services], Progress]


@attrs.frozen
class Hook:
    """A hook that a plugin declares, so that others can add to it, such as a language to parse.

    It is implemented, called and guarded like the core's hooks. `app.registry.all(type)` gives
    what all plugins returned. If those objects have a `name`, no two may share it, and the first
    plugin's is kept. If they have an `order`, they are sorted by it.

    Attributes:
        name: The name of the function to implement. It starts with `guidance_`.
        type: The class of the objects in the list that it returns. No other hook may return it.
        doc: A sentence for the reference.
    """

    name: str
    type: type[Any]
    doc: str = ""
