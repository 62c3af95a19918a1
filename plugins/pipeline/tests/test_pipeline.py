import threading
import types

import attrs
from agent_guidance import ClientEvent, Section, hookimpl
from agent_guidance.testing import write_files
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


def offering(*sections):
    module = types.ModuleType("sample")
    module.guidance_sections = hookimpl(lambda: sections)
    return module


def test_late_and_broken_sections_are_named_and_not_waited_for(make_app):
    never = threading.Event()
    app = make_app(
        "pipeline",
        offering(
            Section("briefing", "Second", lambda request, _: f"for {request.task}", order=2),
            Section("briefing", "First", lambda request, _: request.options["focus"], order=1),
            Section("briefing", "Empty", lambda *_: None),
            Section("briefing", "Slow", lambda *_: never.wait()),
            Section("briefing", "Broken", lambda *_: 1 / 0),
        ),
    )
    result = app.call("task_pipeline", task="login", focus="backend", timeout=3)
    never.set()
    assert result.text == (
        "## First\nbackend\n\n## Second\nfor login\n\n"
        "Not ready in time: Slow. Ask again in a moment.\n"
        "Broken failed: ZeroDivisionError: division by zero"
    )
    assert app.call("task_pipeline", task=" ").error == "INVALID_ARGUMENT"


@settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.integers(1, 300), min_size=1, max_size=9))
def test_sections_share_one_budget_and_lose_nothing(make_app, sizes):
    texts = {
        f"S{n}": "\n".join(f"- é {n} {line} " + "x" * 20 for line in range(size))
        for n, size in enumerate(sizes)
    }
    app = make_app(
        "pipeline",
        offering(
            *(Section("briefing", name, lambda *_, t=text: t) for name, text in texts.items())
        ),
    )
    reply = app.call(
        "task_pipeline", task="t", caller=attrs.evolve(app.caller, limit=8000), timeout=60
    ).text
    assert len(reply.encode()) <= 7000
    for block, (name, text) in zip(reply.split("\n\n"), texts.items(), strict=True):
        shown, cut, marker = block.partition("… ")
        rest = app.call("more", handle=marker.rpartition("=")[2]).text if cut else ""
        assert shown + rest == f"## {name}\n{text}"
        assert not cut or len(text) > 500


def test_a_session_starts_with_its_own_sections(make_app):
    app = make_app("pipeline", offering(Section("session", "Doing", lambda *_: "the login page")))
    assert app.emit(ClientEvent("session_start")).context.endswith("## Doing\nthe login page")
    assert not app.emit(ClientEvent("prompt")).context


def test_stack_and_layout_shrink_after_a_session_s_first_briefing(make_app, project):
    write_files(project, {"app/api/a.py": "", "app/db/b.py": "", "web/c.py": "", "README.md": ""})
    app = make_app("pipeline", "stack")

    def brief(caller=app.caller):
        return app.call("task_pipeline", task="login", caller=caller).text

    whole = brief()
    assert "app/ (2): api/ db/" in whole and "README.md" in whole
    assert brief() == "## Stack\npython\n\n## Layout\napp/ web/"
    assert brief(attrs.evolve(app.caller, id="another")) == whole
    app.emit(ClientEvent("session_start", source="compact"))
    assert brief() == whole
