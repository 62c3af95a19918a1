import json

import pytest
from agent_guidance.testing import write_files

MISSING = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'yaml'"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def start(open_app, connect):
    return lambda *more, **options: connect(open_app("stack", "patterns", *more, **options))


def kept(client):
    from agent_guidance import SectionRequest

    [section] = [each for each in client.app.sections("dashboard") if each.name == "Patterns"]
    return section.function(SectionRequest(), client.app.services()).get("patterns", [])


def mend(client, *steps, error=MISSING, then="", code=0):
    offer = client.ran("python app.py", error, 1)
    for step in steps:
        client.ran(step) if isinstance(step, str) else client.write(*step)
    client.ran("python app.py", then, code)
    return offer


def test_a_fix_is_learned_offered_and_rated(start):
    client = start()
    mend(client, "ls", "pip install requests", "pip install pyyaml yaml-stubs", "git status")
    [fix] = kept(client)
    assert (fix["code"], fix["observed"]) == ("pip install pyyaml yaml-stubs", True)
    assert "(50% success, observed)" in mend(client, "python -m pip install pyyaml yaml-stubs")
    assert [each["success_rate"] for each in kept(client)] == [0.55]
    kinds = [each["kind"] for each in client.entries()]
    assert kinds == ["fix_learned", "fix_offered", "fix_rated"]


def test_the_same_error_counts_against_a_fix_once_and_only_if_something_was_done(start):
    client = start()
    client.call("store_pattern", code="Install it", tech_stack="python", error=MISSING)
    mend(client, then=MISSING, code=1)
    assert kept(client)[0]["failures"] == 0
    for _ in range(2):
        mend(client, "pip install yml", then=MISSING, code=1)
    assert kept(client)[0]["success_rate"] == 0.45
    mend(client, "pip install pyyaml")
    assert {each["code"] for each in kept(client)} == {"Install it", "pip install pyyaml"}


def test_an_observed_fix_that_was_not_tried_is_not_rated(start):
    client = start()
    mend(client, "pip install pyyaml")
    mend(client, "uv sync")
    assert [each["successes"] for each in kept(client)] == [0, 0]


@pytest.mark.parametrize("agent_first", [True, False])
def test_the_agents_own_feedback_is_not_counted_twice(start, agent_first):
    client = start()
    stored = client.call("store_pattern", code="Install it", tech_stack="python", error=MISSING)
    feedback = {"pattern_id": json.loads(stored)["pattern_id"], "success": False}
    client.ran("python app.py", MISSING, 1)
    client.ran("pip install pyyaml")
    if agent_first:
        client.call("add_feedback", **feedback)
    client.ran("python app.py")
    if not agent_first:
        client.call("add_feedback", **feedback)
    [fix] = kept(client)
    assert (round(fix["success_rate"], 6), fix["successes"], fix["failures"]) == (0.45, 0, 1)


def test_a_change_of_configuration_is_kept_as_a_diff(start, project):
    write_files(project, {"app.toml": "[paths]\r\nlib = 'old'\r\nprivate = 'prose'\r\n"})
    client = start()
    mend(client, ("app.toml", "[paths]\nlib = 'vendor'\nprivate = 'prose'\n"))
    assert kept(client)[0]["code"] == "--- app.toml\n-lib = 'old'\n+lib = 'vendor'"


@pytest.mark.parametrize(
    ("error", "steps"),
    [
        ("E   AssertionError: totals differ by one cent", [("cart.py", "x = 1"), "make build"]),
        ("TypeError: unsupported operand type(s)", [("cart.py", "x = 1")]),
        (MISSING, []),
        ("=== test session starts ===\nE  assert 1 == 2\n1 failed", [("a.toml", "x = 2")]),
        ("OSError: [Errno 98] Address already in use", ["kill -9 4242"]),
        (MISSING, ["git stash", "make build"]),
        (MISSING, ["mkdir yaml", ("yaml/__init__.py", "x = 1")]),
        (MISSING, [("app.toml", "".join(f"key{n} = 1\n" for n in range(50)))]),
    ],
)
def test_what_will_not_come_again_or_is_unclear_is_not_kept(start, error, steps):
    mend(client := start(), *steps, error=error)
    assert kept(client) == []


def test_a_fix_for_one_missing_file_is_not_offered_for_another(start):
    client, error = start(), "FileNotFoundError: [Errno 2] No such file or directory: '{}'"
    mend(client, "cp conf/app.example conf/app.toml", error=error.format("/a/conf/app.toml"))
    assert "cp conf" in client.ran("python b.py", error.format("conf/app.toml"), 1)
    assert client.ran("python c.py", error.format("data/users.csv"), 1) == ""


def test_no_secret_is_kept(start):
    client = start()
    mend(client, f"export GH_TOKEN={TOKEN}", error="KeyError: 'GH_TOKEN'")
    mend(client, (".env", "SMTP_HOST=inner.example"), error="KeyError: 'SMTP_HOST'")
    text = json.dumps(kept(client))
    assert "export GH_TOKEN=" in text and ".env was edited" in text
    assert TOKEN not in text and "inner.example" not in text


def test_observed_fixes_stay_out_of_a_teams_store(make_app, connect, project):
    from agent_guidance import Location, StoreBackend, Stores, hookimpl

    class Team:
        @hookimpl
        def guidance_stores(self):
            return [StoreBackend("team", lambda _, s: s.get(Stores).open(Location("team")))]

    env = {"AGENT_GUIDANCE_PATTERNS_STORE": "team"}
    client = connect(
        make_app("search", "stack", "patterns", "pipeline", "sessions", Team(), env=env)
    )
    mend(client, "pip install pyyaml")
    assert "pip install pyyaml" in mend(client, "pip install pyyaml")
    assert "55% success" in client.ran("python app.py", MISSING, 1)
    assert kept(client) == []


def test_an_unused_observed_fix_expires(start, make_cli, tmp_path):
    cli = make_cli("search", "stack", "patterns")
    old = {"format": 1, "code": "make old", "error": MISSING, "origins": [{"tech_stack": "c"}]}
    old |= {"observed": True, "created_at": "2020-01-01T00:00:00.000+00:00"}
    (file := tmp_path / "p.json").write_text(json.dumps({"format": 1, "patterns": [old]}))
    assert cli("patterns", "import", str(file), "--here").returncode == 0
    assert mend(client := start(), "pip install pyyaml") == ""
    assert [each["code"] for each in kept(client)] == ["pip install pyyaml"]


def test_learning_and_rating_can_be_turned_off(start):
    mend(client := start(learn=False), "pip install pyyaml")
    assert kept(client) == []
    mend(client := start(rate=False), "pip install pyyaml")
    mend(client, "pip install pyyaml")
    assert [each["successes"] for each in kept(client)] == [0]
