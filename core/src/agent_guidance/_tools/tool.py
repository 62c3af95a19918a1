"""A tool as a plugin contributes it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

import attrs

from .._call.services import Services


@attrs.frozen
class Tool:
    """A typed function, served over MCP, the CLI and the Python API.

    Its schema comes from the signature and its descriptions from the docstring's first
    paragraph and `Args:`. A parameter of type `Services` is filled in, and a trailing underscore
    is dropped from a name (`from_`). It returns a string, a `Reply`, or data to send as JSON,
    and fails by raising `GuidanceError`. It runs on a worker thread, beside other calls.

    Some clients fill optional arguments with "null" or "". Both count as not given, except in a
    `query`, `pattern` or `text`. A tool that is not `read_only` does get "" for a text or a list,
    where it may mean "clear this".

    Attributes:
        name: Defaults to the function's name.
        operation: Makes this one operation of the tool `name`, to which any plugin may add. The
            argument `operation` picks it.
        summary: For a tool with operations, the sentence that opens its description.
        project_argument: The optional argument that names the project, if the schema lists one.
        aliases: Other accepted argument names, each mapped to the real one.
        camel_case: Offer `project_id` as `projectId`.
        tags: What gates select by. No gate checks a tool tagged `ungated`, and the lean profile
            lists only those tagged `lean`. The HTTP server runs those tagged `briefing` in turn.
        lean_if: The lean profile also lists it for a project where this holds. It is asked for
            each listing, so it must be quick.
        read_only: Changes nothing that the user keeps.
        writes_if: For a tool that is not `read_only`: whether a call with these arguments changes
            what other callers see. If not, the holder of a read-only token may make it.
        destructive: May delete or overwrite what the user keeps.
        open_world: Reaches beyond this machine.
        internal: Serves a command of the plugin; neither listed nor callable by agents.
    """

    function: Callable[..., Any]
    name: str = attrs.Factory(lambda self: self.function.__name__, takes_self=True)
    operation: str | None = attrs.field(default=None, kw_only=True)
    summary: str = attrs.field(default="", kw_only=True)
    project_argument: str | None = attrs.field(default=None, kw_only=True)
    aliases: Mapping[str, str] = attrs.field(factory=dict, kw_only=True)
    camel_case: bool = attrs.field(default=False, kw_only=True)
    tags: Collection[str] = attrs.field(default=(), kw_only=True)
    lean_if: Callable[[Services], bool] | None = attrs.field(default=None, kw_only=True)
    read_only: bool = attrs.field(default=False, kw_only=True)
    writes_if: Callable[[Mapping[str, Any]], bool] | None = attrs.field(default=None, kw_only=True)
    destructive: bool = attrs.field(default=False, kw_only=True)
    open_world: bool = attrs.field(default=False, kw_only=True)
    internal: bool = attrs.field(default=False, kw_only=True)
