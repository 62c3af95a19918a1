from typing import Annotated, Any, Literal

import agent_guidance
import attrs
import pytest
from agent_guidance import (
    Call,
    Clamp,
    ClientEvent,
    Deny,
    Filter,
    Finished,
    Gate,
    GuidanceError,
    Listener,
    Project,
    Reaction,
    Reply,
    Resource,
    Service,
    Services,
    Tool,
)
from hypothesis import given
from hypothesis import strategies as st


@attrs.frozen
class Step:
    name: str
    depends_on: tuple[str, ...] = ()


def plan(
    title: str,
    limit: Annotated[int, Clamp(1, 100)] = 10,
    urgent: bool = False,
    mode: Literal["fast", "safe"] = "safe",
    steps: list[Step] | None = None,
    extra: dict[str, Any] | None = None,
    from_: float | None = None,
) -> dict:
    """Make a plan.

    Args:
        title: What it is called.
    """
    return {
        "title": title,
        "limit": limit,
        "urgent": urgent,
        "mode": mode,
        "steps": steps,
        "extra": extra,
        "from": from_,
    }


def echo(text: str) -> str:
    """Say it back."""
    return text


def crash(*_):
    raise RuntimeError("boom")


@pytest.fixture
def app(make_app, plugin):
    return make_app(plugin(tools=[Tool(plan, camel_case=True, aliases={"name": "title"})]))


def test_every_public_name_loads():
    assert all(getattr(agent_guidance, name) for name in agent_guidance.__all__)


def test_schema_is_flat_and_comes_from_the_signature(app):
    tool = app.tools()["plan"]
    properties = tool.schema["properties"]
    assert tool.description == "Make a plan."
    assert tool.schema["required"] == ["title"]
    assert properties["title"] == {"type": "string", "description": "What it is called."}
    assert properties["mode"] == {"type": "string", "enum": ["fast", "safe"], "default": "safe"}
    assert properties["steps"]["items"]["properties"]["dependsOn"]["items"] == {"type": "string"}
    assert properties["from"] == {"type": "number"}


def test_text_from_a_command_line_becomes_typed_values(app):
    steps = '[{"name": "a", "dependsOn": "b, c"}]'
    given = {
        "name": "t",
        "limit": "500",
        "urgent": "True",
        "mode": "FAST",
        "steps": steps,
        "from": "1.5",
    }
    assert app.call("plan", given, wait_for_previous=True, extra=None).data == {
        "title": "t",
        "limit": 100,
        "urgent": True,
        "mode": "fast",
        "extra": None,
        "from": 1.5,
        "steps": [{"name": "a", "depends_on": ["b", "c"]}],
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "missing 'title'"),
        ({"titel": "x"}, "Did you mean 'title'?"),
        ({"title": "x", "limt": 3}, "Did you mean 'limit'?"),
        ({"title": ["x"]}, "'title': expected text"),
        ({"title": "x", "limit": 1.5}, "expected a whole number"),
        ({"title": "x", "limit": True}, "expected a number"),
        ({"title": "x", "urgent": "maybe"}, "expected true or false"),
        ({"title": "x", "mode": "slow"}, "one of fast, safe"),
        ({"title": "x", "from": "nan"}, "expected a number"),
        ({"title": "x", "steps": [{"name": "a"}, {}]}, "[1]: 'name' is required"),
        ({"title": "x", "steps": ["a"]}, "expected an object with name, depends_on"),
        ({"title": "x", "steps": [{"name": "a", "after": 1}]}, "unknown key 'after'"),
        ({"title": "x", "extra": '{"a":' * 50 + "1" + "}" * 50}, "nested over 32"),
        ({"title": "x" * 4_000_001}, "over 4,000,000 characters"),
        ({"title": "x", "project_path": 3}, "must be text"),
    ],
)
def test_a_bad_argument_is_named(app, arguments, cause):
    result = app.call("plan", arguments)
    assert result.error == "INVALID_ARGUMENT"
    assert cause in result.text


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "x"]), inner)
    ),
)
NAMES = st.sampled_from(
    ["title", "limit", "urgent", "mode", "steps", "extra", "from", "project_path"]
)


@given(st.dictionaries(NAMES | st.text(max_size=5), JSON))
def test_no_arguments_crash_a_call(app, arguments):
    result = app.call("plan", {"title": "t", **arguments})
    assert result.error in (None, "INVALID_ARGUMENT", "NO_PROJECT", "OUTSIDE_PROJECT")
    result.text.encode()


def test_unknown_and_internal_tools(make_app, plugin):
    app = make_app(plugin(tools=[Tool(echo, internal=True)]))
    assert "Did you mean 'health_check'?" in app.call("healthcheck").text
    assert app.call("echo", text="x").error == "UNKNOWN_TOOL"
    assert app.call("echo", text="x", internal=True).text == "x"


def test_two_plugins_add_operations_to_one_tool(make_app, plugin):
    app = make_app(
        plugin("a", tools=[Tool(echo, "kit", operation="say", read_only=True)]),
        plugin("b", tools=[Tool(plan, "kit", operation="plan")]),
    )
    assert app.call("kit", operation="Say", text="hi", limit=3).text == "hi"
    assert "Use one of say, plan" in app.call("kit", operation="sing").text
    assert not app.tools()["kit"].read_only


def test_failures_become_errors_with_codes(make_app, plugin):
    def refuse() -> str:
        raise GuidanceError("NOPE", "Do it another way.")

    def bug() -> str:
        raise SystemExit(3)

    app = make_app(plugin(tools=[Tool(refuse), Tool(bug)]))
    assert app.call("refuse").text == "NOPE: Do it another way."
    assert app.call("bug").text.startswith("INTERNAL: bug crashed with SystemExit")


def test_any_denial_wins_and_a_crash_denies_only_in_scope(make_app, plugin):
    gates = [
        Gate("open", lambda *_: None),
        Gate("shut", lambda *_: Deny("Wait.", "SHUT"), tags=["risky"]),
        Gate("broken", crash, tools=["b", "health_check"]),
    ]
    tools = [Tool(echo, "a", tags=["risky"]), Tool(echo, "b"), Tool(echo, "c")]
    app = make_app(plugin(tools=tools, gates=gates))
    assert app.call("a", text="x").text == "SHUT: Wait."
    assert not app.check(Call("a")).allowed
    assert "Gate 'broken' could not decide: RuntimeError: boom" in app.call("b", text="x").text
    assert app.call("c", text="x").ok
    assert app.call("health_check").ok


def test_filters_run_in_order_on_their_kinds_and_a_crash_is_skipped(make_app, plugin):
    def source() -> Reply:
        return Reply("exact", kind="source")

    filters = [
        Filter("late", lambda reply, _: reply.text + "2", order=2),
        Filter("broken", crash),
        Filter("no-text", lambda *_: None),
        Filter("early", lambda reply, _: reply.text + "1", order=1),
    ]
    sample = plugin(tools=[Tool(echo), Tool(source)], filters=filters)
    assert make_app(sample).call("echo", text="x").text == "x12"
    assert make_app(sample).call("source").text == "exact"
    assert (
        make_app(sample, env={"AGENT_GUIDANCE_FILTERS_ENABLED": "0"}).call("echo", text="x").text
        == "x"
    )


def test_listeners_hear_each_call_once(make_app, plugin):
    heard = []
    listeners = [
        Listener(Finished, crash),
        Listener(Finished, lambda event, _: heard.append(event)),
    ]
    halve = Filter("halve", lambda reply, _: reply.text[:2])
    app = make_app(plugin(tools=[Tool(echo)], filters=[halve], listeners=listeners))
    app.call("echo", text="abcd")
    app.call("echo")
    assert [(e.result.error, e.raw_size, e.filtered_size) for e in heard] == [
        (None, 4, 2),
        ("INVALID_ARGUMENT", 0, 0),
    ]


def test_client_events_meet_only_the_gates_that_name_them(make_app, plugin):
    gates = [
        Gate("ours", lambda *_: Deny("no")),
        Gate("edits", lambda *_: Deny("Plan first."), tools=["client:edit"]),
    ]
    listener = Listener(ClientEvent, lambda *_: Reaction(context="hint", output="short"))
    app = make_app(plugin(gates=gates, listeners=[listener]))
    assert app.emit(ClientEvent("before_tool", tool="edit")) == Reaction(
        denial="DENIED: Plan first."
    )
    assert app.emit(ClientEvent("before_tool", tool="shell")) == Reaction(context="hint")
    assert app.emit(ClientEvent("after_tool", replaceable=True)).output == "short"


def test_kept_objects_are_built_once_and_closed_with_the_app(make_app, plugin, project):
    class Pool:
        closed = False

        def close(self):
            self.closed = True

    def where(services: Services) -> str:
        return str(services.get(Project).root)

    app = make_app(
        plugin(services=[Service(Pool, lambda s: s.keep(Pool, Pool))], tools=[Tool(where)])
    )
    pool = app.services().get(Pool)
    assert app.services().get(Pool) is pool
    assert app.call("where").text == str(project)
    with pytest.raises(GuidanceError, match="No enabled plugin provides"):
        app.services().get(Step)
    app.close()
    assert pool.closed


def note(
    parent_id: str | None = None,
    title: str | None = None,
    query: str | None = None,
    tags: list[str] | None = None,
) -> list:
    return [parent_id, title, query, tags]


@pytest.mark.parametrize("blank", ["null", ""])
def test_a_placeholder_for_an_optional_number_choice_or_object_is_not_given(app, blank):
    names = "limit", "urgent", "mode", "extra", "from", "project_path"
    assert (
        app.call("plan", dict.fromkeys(names, blank), title=blank).data
        == app.call("plan", title=blank).data
    )
    steps = app.call("plan", title="t", steps=[{"name": blank, "dependsOn": blank}]).data["steps"]
    assert steps == [{"name": blank, "depends_on": []}]


@pytest.mark.parametrize(
    ("tool", "blank", "expected"),
    [
        ("find", "null", [None, None, "null", None]),
        ("find", "", [None, None, "", None]),
        ("edit", "null", [None, None, "null", None]),
        ("edit", "", ["", "", "", []]),
    ],
)
def test_a_placeholder_is_kept_where_it_could_be_meant(make_app, plugin, tool, blank, expected):
    app = make_app(plugin(tools=[Tool(note, "find", read_only=True), Tool(note, "edit")]))
    given = dict.fromkeys(["parent_id", "title", "query", "tags"], blank)
    assert app.call(tool, given).data == expected


def test_a_wrong_tool_or_folder_is_heard_in_the_caller_s_project(make_app, plugin, project):
    heard = []

    def hear(event, services):
        heard.append((event.result.error, event.call.project.root, services.project.root))

    app = make_app(plugin(tools=[Tool(echo)], listeners=[Listener(Finished, hear)]))
    app.call("nonesuch")
    app.call("echo", text="x", project_path="absent")
    assert heard == [("UNKNOWN_TOOL", project, project), ("NO_PROJECT", project, project)]


def test_the_lean_profile_follows_the_project(make_app, plugin, project):
    def has_graph(services):
        return (services.project.root / "graph").exists()

    tools = [Tool(echo, "a", tags=["lean"]), Tool(echo, "b", lean_if=has_graph), Tool(echo, "c")]
    app = make_app(plugin(tools=tools), env={"AGENT_GUIDANCE_TOOLS_PROFILE": "lean"})
    client = attrs.evolve(app.caller, interface="mcp")
    assert app.tools(client).keys() & set("abc") == {"a"}
    assert "hidden by" in app.call("b", text="x", caller=client).text
    (project / "graph").touch()
    assert app.tools(client).keys() & set("abc") == {"a", "b"}
    assert app.call("b", text="x", caller=client).ok
    assert app.call("c", text="x").ok


def test_a_resource_s_uri_is_matched_up_to_a_limit(make_app, plugin):
    app = make_app(plugin(resources=[Resource("echo://{text}", echo)]))
    assert app.read_resource("echo://a%20b")[0] == "a b"
    with pytest.raises(GuidanceError, match="TOO_LARGE"):
        app.read_resource("echo://" + "a" * 5000)


def test_a_call_that_lost_its_cache_is_run_again_and_keeps_its_notes(make_app, plugin):
    runs = []

    def look(services: Services) -> str:
        """Look."""
        runs.append(services)
        if len(runs) == 1:
            services.note("The model is absent.")
            raise GuidanceError("CACHE_LOST", "The cache was deleted.")
        return "Found."

    result = make_app(plugin(tools=[Tool(look, read_only=True)])).call("look")
    assert (result.text, result.notes) == ("Found.", ("The model is absent.",))
