import re
import shutil
import subprocess
from pathlib import Path

import attrs
import pytest
from agent_guidance import ClientEvent, SectionRequest
from agent_guidance.testing import commit, write_files
from agent_guidance_patterns._errors import stable_words
from hypothesis import given, settings
from hypothesis import strategies as st

SAMPLES = sorted((Path(__file__).parent / "samples").iterdir())
MISSING = "ModuleNotFoundError: No module named 'yaml'"
SAME = [
    (
        f'Traceback (most recent call last):\n  File "/a/b.py", line 3, in <module>\n{MISSING}',
        f"tests/test_x.py:91: in <module>\n    import yaml\nE   {MISSING}\n1 error in 0.1s",
    ),
    (
        "src/a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.",
        "\x1b[96mlib/z.ts\x1b[0m:80:1 - \x1b[91merror\x1b[0m TS2322: Type 'string' is not "
        "assignable to type 'number'.\r\n",
    ),
    (
        "Error: listen EADDRINUSE: address already in use :::3000\n    at x (node:net:1:2)",
        "Error: listen EADDRINUSE: address already in use :::8080",
    ),
    (
        "LookupError: order 550e8400-e29b-41d4-a716-446655440000 is gone (req_8f3a2b9c, 0x7f3a)",
        "LookupError: order aaaaaaaa-bbbb-4ccc-addd-eeeeeeeeeeee is gone (req_Zk19qP2, 0x10)",
    ),
    (
        r"PermissionError: [Errno 13] Permission denied: 'C:\Users\a\x.db'",
        "PermissionError: [Errno 13] Permission denied: 'data/cache'",
    ),
    ("Cannot read properties of undefined", "TypeError: Cannot read properties of undefined (x)"),
    ("./main.go:12:2: undefined: newRouter", "cmd/api/run.go:7:9: undefined: newRouter"),
    ("bash: line 1: pnpm: command not found", "/bin/bash: line 40: pnpm: command not found"),
    (
        "ValueError: container 3fa85f64 of job-17 timed out after 30.5s",
        "2027-01-02T10:00:01Z ValueError: container b7e1c09d of job-9 timed out after 120s",
    ),
]
DIFFERENT = [
    (MISSING, "ModuleNotFoundError: No module named 'requests'"),
    (MISSING, "ModuleNotFoundError: No module named 'yaml.cyaml'"),
    ("error TS2322: Type is wrong here", "error TS2345: Type is wrong here"),
    ("Error: Request failed with status code 404", "Error: Request failed with status code 500"),
    ("HTTPError: 404 Client Error for url: http://a/b", "HTTPError: 403 Client Error for url: x"),
    ("Error: Cannot find module 'lodash/fp'", "Error: Cannot find module 'react-dom/client'"),
    ("Error: Command failed with exit code 1", "Error: Command failed with exit code 1"),
    ("ValueError: bad port", '    raise ValueError("bad port")\nKeyError: 1'),
]


def offered(app, output, failed=True, **more):
    event = ClientEvent("after_tool", tool="shell", output=output, failed=failed, **more)
    return app.emit(event).context


def briefed(app, task):
    [section] = [each for each in app.sections("briefing") if each.name == "Patterns"]
    return section.function(SectionRequest(task=task), app.services())


def test_a_fix_is_found_from_a_fresh_error(app, store, find):
    ids = [store(app, f"remedy {n}", error=error) for n, (error, _) in enumerate(SAME)]
    for id_, (_, fresh) in zip(ids, SAME, strict=True):
        assert find(app, fresh)[:1] == [id_], fresh
        assert f'add_feedback(pattern_id="{id_}"' in offered(app, fresh), fresh
    assert find(app, MISSING, key="error")[0] == SAME[0][0]


@pytest.mark.parametrize(("stored", "fresh"), DIFFERENT)
def test_the_hook_is_silent_when_unsure(app, store, stored, fresh):
    store(app, "remedy", error=stored)
    assert offered(app, fresh) == ""


def test_real_outputs_find_their_own_fix_only(app, store):
    outputs = [sample.read_text("utf-8") for sample in SAMPLES]
    ids = [store(app, f"remedy {n}", error=output) for n, output in enumerate(outputs)]
    for id_, output in zip(ids, outputs, strict=True):
        moved = re.sub(r"(?<=[:(])\d+(?=[:,])", "777", output.replace("/home/dev/app", "/srv/x"))
        assert id_ in offered(app, moved, failed=None)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.from_regex(r"(/[a-z0-9_.-]{1,8}){1,4}", fullmatch=True), st.integers(0), st.uuids())
def test_paths_numbers_and_ids_never_change_a_signature(path, number, id_):
    message = f"{path}:{number}: OSError: lock {id_} on '{path}' held by {number}"
    assert stable_words(message) == ["oserror", "lock", "on", "held", "by"]


def test_only_failures_are_answered(app, store):
    store(app, "pip install pyyaml", error=MISSING)
    store(app, "add a key", error="Each child needs a unique key")
    assert offered(app, MISSING, failed=None)
    assert offered(app, "Each child needs a unique key", failed=None, exit_code=1)
    assert not offered(app, "Each child needs a unique key", failed=None)
    assert not offered(app, MISSING, failed=False)
    assert not offered(app, MISSING, failed=None, exit_code=0)


def test_a_fix_that_keeps_failing_is_no_longer_offered(app, store):
    id_ = store(app, "pip install yaml", error=MISSING)
    for _ in range(5):
        assert offered(app, MISSING)
        app.call("add_feedback", pattern_id=id_, success=False)
    assert not offered(app, MISSING) and not briefed(app, "pip install yaml")


def test_the_briefing_fits_stack_and_task(app, store, project):
    write_files(project, {"requirements.txt": "django==5.1\n", "manage.py": ""})
    id_ = store(app, "# paginate orders\nPaginator(orders, 20)")
    store(app, "# paginate orders\norders.page(1)", "rails@7+ruby")
    assert re.findall(r"(?m)^- (\w+)", briefed(app, "paginate the orders")) == [id_]
    assert briefed(app, "rotate the TLS certificate") is None


def test_only_the_same_project_is_offered_a_pattern(open_app, store, find, project, tmp_path):
    commit(project)
    remote = ["git", "remote", "add", "origin", "git@example.invalid:a/b"]
    subprocess.run(remote, cwd=project, check=True)
    id_ = store(open_app(), "pip install pyyaml", error=MISSING)
    lookalike = open_app(cwd=shutil.copytree(project, tmp_path / project.name))
    assert find(lookalike, MISSING) == [id_]
    assert not offered(lookalike, MISSING) and not briefed(lookalike, "pip install pyyaml")
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "tree"], cwd=project, check=True)
    assert id_ in offered(open_app(cwd=tmp_path / "tree"), MISSING)


def test_only_the_user_can_make_two_clones_one_project(open_app, store, project, other_project):
    def naming(*folders):
        return "[patterns.projects]\n" + "".join(f"'{each}' = 'shop'\n" for each in folders)

    app, clone = open_app(), open_app(cwd=other_project)
    write_files(app.folders.config, {"config.toml": naming(project)})
    id_ = store(app, "pip install pyyaml", error=MISSING)
    write_files(other_project, {".agent-guidance/config.toml": naming(other_project)})
    assert not offered(clone, MISSING)
    write_files(app.folders.config, {"config.toml": naming(project, other_project)})
    assert id_ in offered(clone, MISSING)


def test_a_confined_caller_sees_nothing_of_other_projects(app, store, find, project, other_project):
    id_ = store(app, "pip install pyyaml", error=f'File "/private/plan.py", line 1\n{MISSING}')
    guest = attrs.evolve(app.caller, confined=True, roots=(other_project,))
    assert find(app, MISSING, caller=guest) == []
    assert (
        app.call("add_feedback", pattern_id=id_, success=False, caller=guest).error == "NOT_FOUND"
    )
    own, again = (store(app, "pip install pyyaml", error=MISSING, caller=guest) for _ in range(2))
    assert own == again != id_
    text = app.call("find_patterns", query=MISSING, tech_stack="python", caller=guest).text
    assert own in text and id_ not in text and "private" not in text and project.name not in text
