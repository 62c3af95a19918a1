"""A tool as clients see it: one function, or several operations under one name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs

from .signature import Signature, invalid, object_schema
from .tool import Tool


@attrs.frozen
class Operation:
    """A contributed tool with its parsed signature."""

    tool: Tool
    signature: Signature


class ServedTool:
    """A tool as clients see it, joined from every `Tool` that has its name.

    Attributes:
        name: Its name.
        operations: Each operation by name. A plain tool has one, under the key None.
        schema: The JSON schema of its arguments.
        tags: The tags of all its operations.
        read_only: Every operation is. Likewise `internal`.
        destructive: Some operation is. Likewise `open_world`.
    """

    def __init__(self, operations: list[Operation]) -> None:
        self.operations = {each.tool.operation: each for each in operations}
        tools = [each.tool for each in operations]
        self.name = tools[0].name
        self.selector = None if None in self.operations else "operation"
        self.project_argument = next(
            (t.project_argument for t in tools if t.project_argument), None
        )
        self.internal = all(tool.internal for tool in tools)
        self.tags = frozenset(tag for tool in tools for tag in tool.tags)
        self.lean_conditions = {tool.lean_if for tool in tools if tool.lean_if}
        self.read_only = all(tool.read_only for tool in tools)
        self.always_writes = not any(tool.read_only or tool.writes_if for tool in tools)
        self.destructive = any(tool.destructive for tool in tools)
        self.open_world = any(tool.open_world for tool in tools)
        self.schema = self._schema()

    @property
    def description(self) -> str:
        """The docstring, or a summary and a line for each operation."""
        if self.selector is None:
            return self.operations[None].signature.description
        lines = [each.tool.summary for each in self.operations.values() if each.tool.summary][:1]
        for name, each in self.operations.items():
            needs = [p.name for p in each.signature.parameters.values() if p.required]
            lines.append(f"{name}({', '.join(needs)}): {each.signature.description}")
        return "\n".join(lines)

    def select(self, arguments: Mapping[str, Any]) -> Operation:
        """Pick the operation that the arguments ask for."""
        if self.selector is None:
            return self.operations[None]
        asked = arguments.get(self.selector)
        if found := self.operations.get(str(asked).strip().lower()):
            return found
        fault = "is missing" if asked is None else f"cannot be {repr(asked)[:60]}"
        raise invalid(
            f"'{self.selector}' {fault}. Use one of {', '.join(map(str, self.operations))}."
        )

    def _schema(self) -> dict[str, Any]:
        properties: dict[str, Any] = {}
        if self.selector:
            properties[self.selector] = {"type": "string", "enum": list(self.operations)}
        for each in self.operations.values():
            for name, parameter in each.signature.parameters.items():
                merged = properties.setdefault(name, dict(parameter.schema))
                # Keep only what holds for every operation that takes the parameter.
                for key in ("default", "enum"):
                    if merged.get(key) != parameter.schema.get(key):
                        merged.pop(key, None)
                if "description" in parameter.schema:
                    merged.setdefault("description", parameter.schema["description"])
        if self.project_argument:
            properties[self.project_argument] = {"type": "string"}
        if self.selector:
            return object_schema(properties, [self.selector])
        parameters = self.operations[None].signature.parameters.values()
        return object_schema(properties, [p.name for p in parameters if p.required])
