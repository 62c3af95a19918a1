import json
import os
import re

import attrs
import pytest
from agent_guidance import Call, GuidanceError, Next, Pager, Reply, Section, Services, Tool
from hypothesis import given
from hypothesis import strategies as st


def say(text: str, private: bool = False) -> Reply:
    return Reply(text, private=private)


def rows(sizes: list[int]) -> dict:
    return {
        "total": len(sizes),
        "rows": [{"n": n, "text": "é" * size} for n, size in enumerate(sizes)],
    }


def count(start: int = 0) -> Reply:
    return Reply(
        f"- {start}", next=Next("1 more", "count", {"start": start + 1}) if start < 2 else None
    )


@pytest.fixture
def app(make_app, plugin):
    app = make_app(plugin(tools=[Tool(say), Tool(rows), Tool(count)]))
    app.caller = attrs.evolve(app.caller, limit=500, large_limit=500)
    return app


def whole(app, page):
    """Follow the handles, and put the pages together."""
    text = ""
    while found := re.search(r"^… (.*): more handle=(\w+)\Z", page, re.MULTILINE):
        assert len(page.encode()) <= 500
        text += page[: found.start() - ("goes on" in found[1])]
        page = app.call("more", handle=found[2]).text
    assert len(page.encode()) <= 500
    return text + page


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "é", "日本", "🙂", "\n", "\r\n", "\n- ", "\n  "]),
            st.integers(1, 300),
        )
    )
)
def test_pages_fit_and_add_up_to_the_exact_text(app, runs):
    text = "".join(piece * times for piece, times in runs)
    assert whole(app, app.call("say", text=text).text) == text


def test_a_page_ends_after_a_whole_record_and_counts_the_rest(app):
    *lines, marker = app.call("say", text="- hit\n  one detail\n  another\n" * 50).text.splitlines()
    assert lines[-1] == "  another"
    assert marker.startswith(f"… {150 - len(lines)} more lines")


@given(st.lists(st.integers(0, 100), max_size=40))
def test_json_stays_valid_on_every_page(app, sizes):
    page, seen = app.call("rows", sizes=sizes).text, []
    while True:
        assert len(page.encode()) <= 500
        seen += (data := json.loads(page))["rows"]
        if "more" not in data:
            break
        page = app.call("more", handle=data["more"].partition("handle=")[2]).text
    assert seen == rows(sizes)["rows"]


def test_one_huge_json_item_is_reached_as_text(app):
    handle = json.loads(app.call("rows", sizes=[900]).text)["more"].partition("handle=")[2]
    assert json.loads(whole(app, app.call("more", handle=handle).text)) == rows([900])


def test_a_list_goes_on_through_its_next_call(app):
    assert whole(app, app.call("count").text) == "- 0\n- 1\n- 2"


def test_every_page_of_a_list_is_of_the_project_that_was_named(make_app, plugin, project):
    def where(services: Services, left: int = 3) -> Reply:
        rest = Next("more", "where", {"left": left - 1}) if left else None
        return Reply(services.project.root.name, next=rest)

    (project / "inner").mkdir()
    app = make_app(plugin(tools=[Tool(where)]))
    assert whole(app, app.call("where", project_path="inner").text).split() == ["inner"] * 4


@pytest.mark.parametrize("tool", ["text", "json", "list", "diagnose", "task_pipeline"])
def test_a_replys_checks_guard_each_of_its_pages(make_app, plugin, project, tool):
    def person(folder: str, services: Services) -> str:
        assert services.project.root.name == folder
        if not services.caller.terminal:
            raise GuidanceError("DENIED", "Only at a terminal.")
        return ""

    checks = (Call("person", {"folder": "inner"}),)
    text = Reply("line\n" * 4000, checks=checks)
    replies = {
        "text": text,
        "json": Reply(json.dumps(rows([50] * 40)), kind="json", checks=checks),
        "list": Reply("- a", next=Next("more", "list", {}), checks=checks),
    }
    tools = [Tool((lambda it: lambda: it)(reply), name) for name, reply in replies.items()]
    sections = [Section(place, "Graph", lambda *_: text) for place in ("diagnose", "briefing")]
    sample = plugin(tools=[*tools, Tool(person, internal=True)], sections=sections)
    (project / "inner").mkdir()
    app = make_app(sample, "pipeline")
    agent = attrs.evolve(app.caller, limit=8000 if tool == "task_pipeline" else 500)
    app.caller = attrs.evolve(agent, terminal=True)
    page = app.call(tool, {"project_path": "inner", "task": "t"}).text
    for _ in range(2):
        handle = re.findall(r"handle=(\w+)", page)[-1]
        assert app.call("more", handle=handle, caller=agent).error == "DENIED"
        page = app.call("more", handle=handle).text
        assert "DENIED" not in page


def test_held_bytes_come_back_by_range_and_escaped(app):
    handle = app.services().get(Pager).hold(b"one\ntwo\n" + b"\xff" * 900)
    assert app.call("more", handle=Pager.span(handle, 4, 8)).text == "two\n"
    assert whole(app, app.call("more", handle=handle).text) == "one\ntwo\n" + "\\xff" * 900


def test_handles_open_only_for_their_owner_and_expire(app):
    handle = app.call("say", text="x\n" * 900, private=True).text.rpartition("=")[2]
    assert app.call("more", handle=handle).ok
    for stranger in (
        attrs.evolve(app.caller, client="other"),
        attrs.evolve(app.caller, owner="bob"),
    ):
        assert app.call("more", handle=handle, caller=stranger).error == "NOT_FOUND"
    assert app.call("more", handle="../../config").error == "NOT_FOUND"
    for file in app.folders.cache.glob("handles-1/*"):
        os.utime(file, (0, 0))
    assert app.call("more", handle=handle).error == "NOT_FOUND"


def test_the_python_api_is_not_capped(make_app, plugin):
    assert make_app(plugin(tools=[Tool(say)])).call("say", text="x" * 50_000).text == "x" * 50_000


def test_handles_work_where_the_cache_cannot_be_written(app, monkeypatch, tmp_path):
    monkeypatch.setattr("agent_guidance._call.paging.shared_folder", lambda: tmp_path)
    app.folders.cache.parent.mkdir(parents=True)
    app.folders.cache.touch()
    assert whole(app, app.call("say", text="x\n" * 900).text) == "x\n" * 900
