import json
from concurrent.futures import ThreadPoolExecutor

import attrs
import pytest
from agent_guidance import Location, SectionRequest, Stores
from agent_guidance_patterns import Fixes
from agent_guidance_search.testing import wait_for_indexes

TOKEN = "ghp_" + "a1B2" * 9


def test_replies_are_the_promised_json(app, project):
    stored = json.loads(app.call("store_pattern", code="retry(fetch)", tech_stack="go").text)
    assert stored == {"pattern_id": stored["pattern_id"], "success": True}
    found = json.loads(app.call("find_patterns", query="retry", tech_stack="go").text)
    shown = {"type": "pattern", "code": "retry(fetch)", "success_rate": 0.5, "tech_stack": "go"}
    assert found == {"patterns": [{"id": stored["pattern_id"], **shown, "project": project.name}]}


@pytest.mark.parametrize("error", ["", "KeyError: 'user'"])
def test_feedback_is_an_average_that_outlives_the_app(open_app, store, find, error):
    app = open_app()
    id_ = store(app, "session.get('user')", error=error)
    assert app.call("add_feedback", pattern_id=id_, success=True).data["success_rate"] == 0.55
    assert app.call("add_feedback", pattern_id=id_, success=False).data["updated"]
    app.close()
    assert find(open_app(), "session user", key="success_rate") == [0.495]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("add_feedback", {"pattern_id": "pnone", "success": True}, "NOT_FOUND"),
        ("store_pattern", {"code": " \n", "tech_stack": "go"}, "'code' is blank"),
        ("store_pattern", {"code": "x", "tech_stack": "+"}, "names nothing"),
        ("store_pattern", {"code": "x" * 100_001, "tech_stack": "go"}, "100,000"),
        ("store_pattern", {"code": f"a\nb = '{TOKEN}'", "tech_stack": "go"}, "on line 2"),
        ("store_pattern", {"code": "a", "error": TOKEN, "tech_stack": "go"}, "'error' holds"),
        ("find_patterns", {"query": "", "tech_stack": "go"}, "'query' is blank"),
    ],
)
def test_bad_input_is_named(app, tool, arguments, expected):
    result = app.call(tool, arguments)
    assert not result.ok and expected in result.text and TOKEN not in result.text


def test_relevance_leads_and_a_failing_fix_sinks(app, store, find):
    first = store(app, "paginate the queryset with a cursor")
    second = store(app, "paginate the queryset with a cursor and a page size")
    popular = store(app, "cache the queryset")
    for _ in range(20):
        app.call("add_feedback", pattern_id=popular, success=True)
    assert find(app, "paginate queryset cursor")[:2] == [first, second]
    for _ in range(5):
        app.call("add_feedback", pattern_id=first, success=False)
    assert find(app, "paginate queryset cursor")[:2] == [second, first]


def test_near_versions_match_lower_and_other_frameworks_not(app, store, find):
    stacks = ["next.js@14+typescript", "next@15+ts", "nextjs@11+typescript", "vue@3+typescript"]
    for number, stack in enumerate(stacks):
        store(app, f"redirect after login {number}", stack)
    for asked in ("next.js@14+typescript", "Next.js 14, TypeScript", "next@^14 + ts"):
        assert find(app, "redirect login", asked, key="tech_stack") == stacks[:3]
    assert len(find(app, "redirect login", "typescript")) == 4
    assert find(app, "redirect login", "django@5+python") == []


@pytest.mark.parametrize(
    ("stored", "asked", "matches"),
    [
        ("python", "django@5+python", True),
        ("python3.12", "python", True),
        ("qt@6+c++", "cpp", True),
        ("c++17+cmake", "C++", True),
        ("c+make", "c", True),
        ("qt@6+c++", "c", False),
        ("@angular/core@17+typescript", "@angular/core@18", True),
        ("Spring Boot 3 + Java", "spring@3+java", True),
        ("flask@3+python", "django@5+python", False),
    ],
)
def test_stacks_as_people_type_them(app, store, find, stored, asked, matches):
    store(app, "open the socket", stored)
    assert bool(find(app, "socket", asked)) == matches


def test_duplicates_merge_and_keep_their_feedback(app, store, find):
    id_ = store(app, "if x:\n    retry()\n", error="OSError: /tmp/a/b.sock is busy (pid 12)")
    app.call("add_feedback", pattern_id=id_, success=True)
    again = "  if x:  \r\n\r\n      retry()"
    assert store(app, again, "flask@3", error="OSError: /run/c.sock is busy (pid 977)") == id_
    assert find(app, "retry", "flask@3", key="success_rate") == [0.55]
    assert find(app, "retry", key="code") == ["if x:\n    retry()\n"]
    assert store(app, "if x:\n    retry()\n", error="KeyError: 'port'") != id_


def test_a_long_list_stays_json(app, store):
    for number in range(60):
        store(app, f"retry {number} " + "word " * 100)
    caller = attrs.evolve(app.caller, limit=8000)
    reply = app.call("find_patterns", query="retry", tech_stack="python", limit=999, caller=caller)
    assert "handle=" in json.loads(reply.text)["more"] and len(reply.data["patterns"]) == 50


def test_a_newer_record_is_named_and_never_overwritten(app, store):
    id_, good = store(app, "retry once"), store(app, "retry twice")
    raw = app.services().get(Stores).open(Location("patterns"))
    with raw.transaction() as transaction:
        transaction.put("patterns", id_, {"format": 2})
    found = app.call("find_patterns", query="retry", tech_stack="python").data
    assert [each["id"] for each in found["patterns"]] == [good] and id_ in found["unreadable"]
    assert app.call("store_pattern", code="retry once", tech_stack="go").error == "UNREADABLE"
    assert raw.get("patterns", id_) == {"format": 2}


def test_the_dashboard_shows_rates_and_their_trend(app, store):
    [panel] = app.sections("dashboard")
    assert "empty" in panel.function(SectionRequest(), app.services())
    id_ = store(app, "retry()")
    for success in (True, True, False):
        app.call("add_feedback", pattern_id=id_, success=success)
    data = panel.function(SectionRequest(), app.services())
    assert [rate for _, rate in data["series"][0]["points"]] == pytest.approx(
        [55, 59.5, 53.5], 0.01
    )
    assert data["tables"][0]["rows"][0][4:] == ["54%", "+4 points", 2, 1]


def test_eight_processes_lose_no_feedback(make_cli):
    cli = make_cli("search", "stack", "patterns", env={"AGENT_EMBEDDING_DAEMON": "0"})

    def work(_):
        client = cli.mcp()
        id_ = json.loads(client.call("store_pattern", code="retry", tech_stack="go"))["pattern_id"]
        for _ in range(5):
            assert json.loads(client.call("add_feedback", pattern_id=id_, success=True))["updated"]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    [record] = json.loads(cli("patterns", "export").stdout)["patterns"]
    assert record["successes"] == 40 and len(record["origins"]) == 1
    assert record["success_rate"] == pytest.approx(1 - 0.5 * 0.9**40)


def test_observed_fixes_are_listed_and_deleted_under_another_store(app, make_cli):
    id_ = app.services().get(Fixes).learn("KeyError: 'user' is missing", "make users")
    cli = make_cli("files", "patterns", env={"AGENT_GUIDANCE_PATTERNS_STORE": "files"})
    assert f"- {id_} observed error_fix" in cli("patterns", "list").stdout
    assert "NOT_FOUND" in cli("patterns", "delete", id_, "pnone").stderr
    assert cli("patterns", "delete", id_).stdout == f"Deleted {id_}.\n"
    assert id_ not in cli("patterns", "list").stdout


def test_export_import_list_and_delete(app, store, make_cli, tmp_path):
    id_ = store(app, "prüfen()", error="KeyError: 'user'")
    app.call("add_feedback", pattern_id=id_, success=True)
    file = tmp_path / "out.json"
    assert make_cli("patterns")("patterns", "export", str(file)).returncode == 0
    file.write_bytes(file.read_text("utf-8").replace("\n", "\r\n").encode("utf-8-sig"))
    away = make_cli("patterns", env={"AGENT_GUIDANCE_HOME": str(tmp_path / "other")})
    assert "Imported 1" in away("patterns", "import", str(file)).stdout
    assert away("patterns", "list").stdout.startswith(f"- {id_} error_fix 55% (1/1)")
    assert id_ not in away("patterns", "list", "--here").stdout
    assert "1 known already" in away("patterns", "import", str(file)).stdout
    for expected in ("Imported 1 pattern into this project; 0", "Imported 0 patterns into"):
        assert expected in away("patterns", "import", "--here", str(file)).stdout
    assert "NOT_FOUND" in away("patterns", "delete", id_, "pnone").stderr
    assert id_ in away("patterns", "list", "--here").stdout
    assert away("patterns", "delete", id_).returncode == 0
    export = json.loads(file.read_bytes())
    export["patterns"].append(export["patterns"][0] | {"success_rate": 7})
    refused = away("patterns", "import", "-", stdin=json.dumps(export))
    assert refused.returncode and "pattern 2: 'success_rate'" in refused.stderr
    assert "No patterns" in away("patterns", "list").stdout


def test_code_is_found_by_meaning(real_model, app, store, find):
    wanted = store(app, "def wipe(folder):\n    shutil.rmtree(folder)")
    store(app, "def total(prices):\n    return sum(prices)")
    store(app, "def greet(name):\n    print('hello', name)")
    wait_for_indexes(app)
    assert find(app, "delete a directory recursively")[0] == wanted


def test_code_too_long_for_a_reply_stays_in_the_list(make_cli):
    client = make_cli("search", "stack", "patterns").mcp()
    code = "".join(f"retry_upload({number})\n" for number in range(450)).strip()
    for each in (code, "retry_upload(once=True)"):
        client.call("store_pattern", code=each, tech_stack="python")
    found = json.loads(client.call("find_patterns", query="retry upload", tech_stack="python"))
    [long] = [each for each in found["patterns"] if "more" in each]
    assert len(found["patterns"]) == 2
    assert long["code"] + client.call("more", handle=long["more"].split("=")[1]) == code


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"success_rate": "n/a"}, "'success_rate' must be a number from 0 to 1"),
        ({"origins": [{"tech_stack": "go", "x": 1}]}, "of 'origins' has the unknown key 'x'"),
        ({"origins": [{}]}, "an item of 'origins' lacks 'tech_stack'"),
    ],
)
def test_a_bad_export_is_refused_in_plain_words(make_cli, change, cause):
    pattern = {"format": 1, "code": "c", "error": "", "origins": [{"tech_stack": "go"}]} | change
    export = json.dumps({"format": 1, "patterns": [pattern]})
    refusal = make_cli("search", "stack", "patterns")("patterns", "import", "-", stdin=export)
    assert cause in refusal.stderr


def test_two_fixes_for_one_error_are_told_apart_and_all_are_within_reach(app, store):
    ids = [store(app, f"pip install lib{n}", error="KeyError: 'user'") for n in range(30)]
    [panel] = app.sections("dashboard")

    def page(**options):
        return panel.function(SectionRequest(options=options), app.services())

    assert len({tuple(row[1:]) for row in page()["tables"][0]["rows"]}) == page()["total"] == 30
    assert len(page(offset=25)["patterns"]) == 5
    [found] = page(query="LIB17", here=True)["patterns"]
    assert (found["id"], found["code"]) == (ids[17], "pip install lib17")


def test_the_tools_name_their_project(app):
    for name in ("store_pattern", "find_patterns", "add_feedback"):
        assert "project_path" in app.tools()[name].schema["properties"]


def test_a_stored_secret_is_redacted_named_and_kept(app, make_cli):
    password = "x9Kq" + "27vLm4Tz"
    url = f"postgres://shop:{password}@db/shop"
    assert app.call("store_pattern", code=url, tech_stack="go").error == "SECRET"
    record = {"format": 1, "code": f"migrate {url}", "origins": [{"tech_stack": "go"}]}
    raw = app.services().get(Stores).open(Location("patterns"))
    with raw.transaction() as transaction:
        transaction.put("patterns", "pold", record | {"error": f"Error: cannot reach {url}"})
    found = app.call("find_patterns", query="migrate", tech_stack="go").text
    [section] = app.sections("search")
    found += section.function(SectionRequest(task="migrate"), app.services()).text
    assert found.count("pold") == 2 and password not in found
    assert app.call("add_feedback", pattern_id="pold", success=True).ok
    assert url in raw.get("patterns", "pold")["code"]
    cli = make_cli("search", "stack", "patterns")
    doctor, export = cli("doctor"), cli("patterns", "export")
    assert doctor.returncode == 1 and "pold: 'code' holds a secret" in doctor.stdout
    assert password not in doctor.stdout + export.stdout and "pold" in export.stderr
