import itertools
import json
import re
import time

import psutil
import pytest
from agent_guidance.testing import commit, write_files
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
OUTPUT = "".join(f"tests/test_a.py::test_{n} PASSED [ 50%]\n" for n in range(600))
HIDDEN_COLUMNS = (
    "[...document.querySelectorAll('.scroller')].some(e => e.scrollWidth > e.clientWidth)"
)
PLUGINS = "usage", "optimizer", "search", "stack", "files", "tracker", "patterns", "memory"


def figure(page, label):
    return page.locator(f".stats div:has(dt:text-is('{label}')) .value")


def visit(page, view):
    page.get_by_role("link", name=view, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)
    expect(page.locator(".loading")).to_have_count(0)
    expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()


def test_starts_empty_and_follows_calls(make_cli, dashboard, page):
    cli = make_cli("usage")
    site = dashboard(cli)
    page.goto(site.url)
    expect(page.get_by_text("No calls yet")).to_be_visible()
    assert site.token not in page.url
    assert page.get_by_role("link").count() == 6
    visit(page, "Embed status")
    expect(page.get_by_text("No embedder")).to_be_visible()
    visit(page, "Summary")

    first, second = cli.mcp(client="first"), cli.mcp(client="second")
    first.call("health_check")
    second.call("health_check")
    second.call("more", handle="none")
    expect(figure(page, "Calls")).to_have_text("3")
    option = page.get_by_role("option", name=re.compile("second.*2 calls"))
    page.get_by_label("Session").select_option(option.get_attribute("value"))
    expect(figure(page, "Calls")).to_have_text("2")
    page.reload()
    expect(figure(page, "Calls")).to_have_text("2")

    visit(page, "Actions log")
    expect(page.locator("tbody code")).to_have_text(["more", "health_check"])
    page.get_by_role("button", name="Only failures").click()
    expect(page.locator("tbody .badge")).to_have_text(["NOT_FOUND"])
    expect(page.locator("tbody")).to_contain_text("handle does not exist")

    site.process.terminate()
    expect(page.get_by_role("alert")).to_contain_text("The dashboard has stopped")
    expect(page.locator("tbody .badge")).to_have_text(["NOT_FOUND"])


def test_every_view_keeps_text_as_text_and_fits_narrow_windows(make_cli, dashboard, page):
    cli = make_cli(*PLUGINS)
    client = cli.mcp(client=MARKUP)
    client.call(
        "create_tasks",
        tasks=[{"name": MARKUP, "details": MARKUP}, {"name": "W" * 100, "dependsOn": [MARKUP]}],
    )
    stored = client.call("store_pattern", code=MARKUP, tech_stack="html")
    client.call("add_feedback", pattern_id=stored.split('"')[3], success=True)
    client.call("create_memory", title=MARKUP, content=MARKUP, category="<b>bold</b>")
    cli("compress", stdin=OUTPUT)
    site, asked = dashboard(cli), []
    page.on("request", lambda request: asked.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(site.url)
    expect(figure(page, "Calls")).to_have_text("5")
    shows = {
        "Actions log": MARKUP,
        "Token savings": "compress_output",
        "Embed status": "keywords only",
        "Tasks": MARKUP,
        "Memories": MARKUP,
        "Patterns": MARKUP,
        "Quick guides": "agent-guidance run",
        "MCP tools": "usage_report",
        "Summary": "Top operations",
    }
    for view, text in shows.items():
        visit(page, view)
        expect(page.locator("#view")).to_contain_text(text)
        assert page.locator("main img, main b:text('bold')").count() == 0
        for width in (1024, 800, 360):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, view
            assert width == 360 or not page.evaluate(HIDDEN_COLUMNS), (view, width)
        assert not re.search("NaN|undefined|Infinity", page.locator("main").inner_html()), view
    visit(page, "Tasks")
    for layout in ("Tree", "Dependencies"):
        page.get_by_role("link", name=layout).click()
        expect(page.locator(".chips [aria-current]").first).to_have_text(layout)
        page.locator("#view").get_by_role("link", name=MARKUP).click()
        expect(page.locator("dialog .text")).to_have_text(MARKUP)
        assert page.locator(":is(main, dialog) :is(img, b:text('bold'))").count() == 0
        page.get_by_role("button", name="Close").click()
    assert all(url.startswith(site.origin) and site.token not in url for url in asked)


def test_keyboard_and_themes(make_cli, dashboard, page):
    cli = make_cli("usage", "optimizer")
    cli("compress", stdin=OUTPUT)
    page.goto(dashboard(cli).url)
    expect(figure(page, "Calls")).to_have_text("1")
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    plot = page.locator(".plot").first
    expect(plot).to_be_focused()
    page.keyboard.press("Home")
    expect(plot.locator("output")).to_contain_text("Saved 0")
    reading = plot.locator("output").text_content()
    cli("call", "health_check")
    expect(figure(page, "Calls")).to_have_text("2")
    expect(plot).to_be_focused()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(plot.locator("output")).to_be_visible()
    expect(plot.locator("output")).not_to_have_text(reading)

    light, dark = "rgb(245, 246, 247)", "rgb(17, 20, 23)"
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_label("Theme").select_option("light")
    expect(page.locator("body")).to_have_css("background-color", light)
    page.get_by_role("button", name="Live").press("Enter")
    expect(page.get_by_role("button", name="Paused")).to_be_focused()


def test_without_the_token_it_says_what_to_do(make_cli, dashboard, page):
    site = dashboard(make_cli("usage"))
    page.goto(site.origin)
    expect(page.get_by_role("alert")).to_contain_text("Open the address that")
    page.goto(site.url)
    expect(page.get_by_text("No calls yet")).to_be_visible()


def test_a_plan_can_be_worked_from_by_keyboard(make_cli, dashboard, page):
    cli = make_cli("usage", "search", "files", "tracker")
    plan = [
        {"name": "Launch", "dependsOn": ["API", "Schema"]},
        {"name": "API", "dependsOn": ["Schema"], "details": "padding " * 60 + "Return a Teapot."},
        {"name": "Paging", "parentId": "API"},
        {"name": "Schema"},
    ]
    client = cli.mcp()
    client.call("create_tasks", tasks=plan)
    page.goto(dashboard(cli).url)
    visit(page, "Tasks")
    ready = page.get_by_role("region", name="Ready", exact=True)
    expect(ready.get_by_role("link")).to_have_text(["Schema"])
    expect(page.locator("li:has(a:text-is('API'))")).to_contain_text("Waits for Schema")

    card = page.get_by_role("link", name="API", exact=True)
    card.press("Enter")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("heading", name="API")).to_be_focused()
    expect(dialog).to_contain_text("Return a Teapot.")
    for heading, name in {
        "Depends on": "Schema",
        "Subtasks": "Paging",
        "Needed by": "Launch",
    }.items():
        expect(dialog.locator(f"h3:text-is('{heading}') + ul a")).to_have_text([name])
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("heading", name="Schema")).to_be_focused()
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    expect(card).to_be_focused()

    page.get_by_role("link", name="Dependencies").press("Enter")
    expect(page.locator(".box span")).to_have_text(["Schema", "API", "Launch"])
    expect(page.locator(".picture path")).to_have_count(3)
    page.get_by_role("link", name="Tree").press("Enter")
    page.get_by_label("Search").fill("teapot")
    expect(page.locator(".tree a")).to_have_text(["API"])
    client.call("create_tasks", tasks=[{"name": "Buy a teapot"}])
    expect(page.locator(".tree a")).to_have_text(["API", "Buy a teapot"])
    page.get_by_label("Search").fill("paging")
    expect(page.locator(".tree a")).to_have_text(["API", "Paging"])


def test_the_picture_of_any_graph_has_no_overlap(make_cli, dashboard, page):
    page.goto(dashboard(make_cli("usage")).url)
    lay_out = """async ([ids, arrows]) => {
        const { BOX, connectedGroups, layOut } = await import("./layout.js");
        return connectedGroups(ids, arrows).map((g) => ({ ...BOX, ...g, drawn: layOut(g) }));
    }"""
    ids = list("abcdefghij")
    pairs = st.tuples(st.sampled_from(ids), st.sampled_from(ids))

    @settings(
        max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
    )
    @given(st.lists(pairs, max_size=25, unique=True), st.booleans())
    def check(arrows, circles):
        arrows = [[a, b] for a, b in arrows if circles or a < b]
        groups = page.evaluate(lay_out, [ids, arrows])
        assert sorted(box["id"] for each in groups for box in each["drawn"]["boxes"]) == ids
        assert sum(len(each["drawn"]["lines"]) for each in groups) == len(arrows)
        for group in groups:
            boxes = {box["id"]: box for box in group["drawn"]["boxes"]}
            for one, other in itertools.combinations(boxes.values(), 2):
                assert one["y"] != other["y"] or abs(one["x"] - other["x"]) > group["width"]
            assert circles or all(boxes[a]["y"] < boxes[b]["y"] for a, b in group["arrows"])

    check()


def test_long_lists_are_within_reach(make_cli, dashboard, page):
    cli = make_cli(*PLUGINS)
    client = cli.mcp()
    client.call("create_tasks", tasks=[{"name": f"Task {n}"} for n in range(43)])
    for n in range(53):
        client.call("store_pattern", code=f"fix_{n}()", tech_stack="python", error="One error")
    page.goto(dashboard(cli).url)
    visit(page, "Tasks")
    page.get_by_role("link", name="Show more (23 left)").click()
    expect(page.locator(".board li")).to_have_count(43)
    visit(page, "Patterns")
    expect(page.locator(".pager")).to_contain_text("50 of 53")
    seen = page.locator("article pre").all_text_contents()
    page.get_by_role("link", name="Next").click()
    expect(page.locator("article")).to_have_count(3)
    assert len({*seen, *page.locator("article pre").all_text_contents()}) == 53
    page.get_by_role("link", name="Previous").click()
    expect(page.locator("article")).to_have_count(50)


def test_views_follow_the_project_into_a_new_tab_and_past_a_restart(
    make_cli, dashboard, page, project, tmp_path
):
    commit(other := write_files(tmp_path / "other", {"cart.py": "def round_price():\n    pass\n"}))
    cli = make_cli(*PLUGINS, "code", env={"AGENT_PROJECT_ROOT": str(project)})
    cli.mcp().call("create_tasks", tasks=[{"name": "Here"}])
    there = make_cli(*PLUGINS, "code", cwd=other)
    client = there.mcp()
    client.call("create_tasks", tasks=[{"name": "There"}])
    there("index")
    client.call("create_memory", title="Prices", content="`round_price` in cart.py truncates.")
    client.call("create_memory", title="Staging", content="Staging is reset nightly.")
    (other / "cart.py").unlink()
    site = dashboard(cli)
    page.goto(site.url)
    visit(page, "Tasks")
    expect(page.locator(".board li a")).to_have_text(["Here"])
    page.get_by_label("Project").select_option(label="other")
    expect(page.locator(".board li a")).to_have_text(["There"])

    visit(page, "Memories")
    expect(page.locator("article")).to_have_count(2)
    page.get_by_role("link", name="Stale 1").click()
    expect(page.locator("article h2")).to_have_text(["Prices stale"])
    page.get_by_role("link", name="All 2").click()
    page.get_by_label("Search").fill("staging")
    expect(page.locator("article h2")).to_have_text(["Staging"])

    tab = page.context.new_page()
    tab.goto(page.url)
    expect(tab.locator("article h2")).to_have_text(["Staging"])
    site.process.terminate()
    site.process.wait(30)
    tab.goto(dashboard(cli).url)
    expect(tab.get_by_label("Search")).to_have_value("staging")
    expect(tab.locator("article h2")).to_have_text(["Staging"])


def test_says_when_the_daemon_has_stopped_or_hangs(make_cli, dashboard, page):
    cli = make_cli("usage", "search", "files", "tracker")
    cli("call", "create_tasks", 'tasks=[{"name": "Ship"}]')
    page.goto(dashboard(cli).url)
    visit(page, "Tasks")
    cli("daemon", "stop")
    expect(page.locator("#live")).to_have_text("Daemon stopped")
    expect(page.locator("#notices")).to_contain_text("What you see is from")
    for view in ("Embed status", "Summary", "Tasks"):
        visit(page, view)
        expect(page.locator("#live")).to_have_text("Daemon stopped")
    assert cli.daemon_pid() is None
    page.get_by_role("button", name="Start it now").click()
    expect(page.locator(".board li a")).to_have_text(["Ship"])

    daemon = psutil.Process(cli.daemon_pid())
    daemon.suspend()
    try:
        expect(page.locator("#live")).to_have_text("Daemon hung")
    finally:
        daemon.resume()
    expect(page.locator("#live")).to_have_text("Live")


def test_dates_and_a_recording_that_is_off(make_cli, make_app, dashboard, page, monkeypatch):
    now = time.time()
    with make_app("usage") as app, monkeypatch.context() as patch:
        for hours in (70, 1):
            patch.setattr(time, "time", lambda hours=hours: now - hours * 3600)
            app.call("health_check")
    page.goto(dashboard(make_cli("usage", env={"AGENT_GUIDANCE_USAGE_ENABLED": "false"})).url)
    page.get_by_label("Period").select_option("week")
    expect(figure(page, "Calls")).to_have_text("2")
    expect(page.locator("#live")).to_have_text("Recording is off")
    ticks = " ".join(page.locator(".plot").first.locator(".tick").all_text_contents())
    assert len(set(re.findall(r"[A-Z][a-z]{2} \d+", ticks))) >= 3


def test_a_panel_in_the_plain_format(make_cli, dashboard, page, tmp_path):
    data = {
        "stats": {"This week": 12, "Build": "failed"},
        "board": {"queued": [{"id": "d7", "title": "Release 2.1", "detail": "waits for CI"}]},
        "series": [{"title": "Build time", "unit": "s", "points": [["2026-05-04T09:00Z", 84]]}],
        "tables": [{"title": "Hosts", "columns": ["Host", "Version"], "rows": [[MARKUP, "2.0"]]}],
    }
    plugin = f"""
from agent_guidance import Section, hookimpl

@hookimpl
def guidance_sections():
    plain = [Section("dashboard", name, lambda *_: {data!r}) for name in ("Deploys", "Tasks")]
    return [*plain, Section("dashboard", "Broken", lambda *_: 1 / 0)]
"""
    files = {
        "deploys.py": plugin,
        "deploys-1.dist-info/METADATA": "Name: deploys\nVersion: 1\n",
        "deploys-1.dist-info/entry_points.txt": "[agent_guidance]\ndeploys = deploys\n",
    }
    cli = make_cli("usage", "deploys", env={"PYTHONPATH": str(write_files(tmp_path, files))})
    page.goto(dashboard(cli).url)
    for view in ("Deploys", "Tasks"):
        visit(page, view)
        expect(figure(page, "This week")).to_have_text("12")
        for text in ("failed", "waits for CI", "Build time", MARKUP):
            expect(page.locator("#view")).to_contain_text(text)
    page.get_by_role("link", name="Broken").click()
    expect(page.get_by_role("alert")).to_contain_text("ZeroDivisionError")


def test_a_session_shows_what_its_agent_was_told(make_cli, dashboard, page, project):
    cli = make_cli("usage", "search", "stack", "pipeline", "patterns", "clients", "sessions")
    site = dashboard(cli)
    page.goto(site.url)
    visit(page, "Sessions")
    expect(page.get_by_role("heading", name="No sessions")).to_be_visible()

    def hook(event, command="", **fields):
        told = {"hook_event_name": event, "session_id": "one", "cwd": str(project), **fields}
        if command:
            told |= {"tool_name": "Bash", "tool_input": {"command": command}}
        cli("hook", "--client", "claude-code", stdin=json.dumps(told))

    error = "Exit code 1\nModuleNotFoundError: No module named 'yaml'"
    hook("SessionStart", source="startup")
    hook("UserPromptSubmit", prompt=f"Please repair the banner that shows {MARKUP} to visitors")
    hook("PostToolUseFailure", "python app.py", error=error)
    for command in ("pip install pyyaml", "python app.py"):
        hook("PostToolUse", command, tool_response={"stdout": "", "stderr": ""})
    hook("PostToolUseFailure", "python app.py", error=error)

    page.get_by_role("link", name="repair the banner").click()
    dialog = page.get_by_role("dialog")
    for text in ("repair the banner", "Fix learned", "Fix offered", "pip install pyyaml"):
        expect(dialog).to_contain_text(text)
    assert page.locator(":is(main, dialog) :is(img, b:text('bold'))").count() == 0
    dialog.get_by_role("link", name="Pattern").first.click()
    expect(page.locator("article pre")).to_have_text(["pip install pyyaml"])
    expect(dialog).to_be_hidden()


def test_a_search_typed_just_after_following_a_link_is_kept(make_cli, dashboard, page):
    cli = make_cli("usage", "search", "files", "tracker")
    cli.mcp().call("create_tasks", tasks=[{"name": "API"}, {"name": "Schema"}])
    page.goto(dashboard(cli).url)
    visit(page, "Tasks")
    # In one script, so that the keys come before the browser reports the new address.
    page.get_by_role("link", name="Tree").evaluate("""link => {
        link.click();
        const box = document.getElementById("query");
        box.value = "schema";
        box.dispatchEvent(new Event("input"));
    }""")
    expect(page.locator(".tree a")).to_have_text(["Schema"])
    visit(page, "Summary")
    visit(page, "Tasks")
    expect(page.get_by_label("Search")).to_have_value("")
