"""Nothing secret or outside is returned, and a bad file costs only itself."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import attrs
import pytest
from agent_guidance import FileRule, Hidden, hookimpl
from agent_guidance.testing import commit, write_files
from agent_guidance_code import Facts

TOKEN = "ghp_" + "a1B2" * 9


def everything(context):
    """Give all that the operations say and write."""
    said = [context(name).text for name in ("architecture", "tree", "diff")]
    said += [context(name, query="marker").text for name in ("search", "references", "callers")]
    said += [context("search", query='"marker"').text]
    return "\n".join([*said, Path(context("snapshot").data["path"]).read_text("utf-8")])


def test_secret_and_ignored_files(context):
    context.write({".env": "marker=hidden1\n" * 9, "a.key": "marker hidden2", ".gitignore": "out/"})
    commit(context.root)
    context.write({"a.key": "marker hidden3", "out/x.py": "marker = 'hidden4'", "id_rsa": "hidden"})
    subprocess.run(["git", "mv", ".env", "settings.txt"], cwd=context.root, check=True)
    assert "hidden" not in context("diff").text + context("diff", relative_path="settings.txt").text
    (context.root / "settings.txt").unlink()
    (context.root / "link.txt").symlink_to("a.key")
    assert "hidden" not in everything(context)
    for path in ("a.key", "link.txt"):
        assert context("read", relative_path=path).error == "SECRET_FILE"
    assert "hidden4" in context("read", relative_path="out/x.py").text


def test_no_operation_opens_a_secret_file_by_name(context):
    secret = "def hidden(): marker()\n"
    commit(context.write({".aws/a.py": secret, "a.py": "def marker(): pass\n"}).root)
    context.write({".aws/a.py": secret * 2, ".aws/new.py": secret})
    (context.root / "folder").symlink_to(".aws")
    (context.root / "link.py").symlink_to(".aws/a.py")
    said = everything(context)
    for path in (".aws/a.py", "folder/a.py", "link.py", "x/../.aws/a.py", ".aws\\a.py", ".aws"):
        for operation in ("read", "symbols", "structure", "tree", "diff", "snapshot"):
            said += context(operation, relative_path=path).text
        said += context("read", relative_path=path, view_mode="skeleton").text
    assert "hidden" not in said
    assert context("read", target_symbol="hidden").error == "NOT_FOUND"


def test_new_secret_files_and_other_tools_records_are_not_indexed(context):
    context.write({"a.py": "def marker(): pass\n", ".agentic-tools-mcp/a.json": "marker hidden"})
    assert context.found("marker") == ["a.py"]
    context.write({".env": "marker hidden", ".agentic-tools-mcp/b.json": "marker hidden"})
    assert context.found("marker") == ["a.py"]
    assert "hidden" not in everything(context)


def test_tokens_are_redacted(context):
    commit(context.write({"a.py": ""}).root)
    context.write({"a.py": f"def marker(key='{TOKEN}'):\n    marker('{TOKEN}')\n"})
    said = everything(context)
    assert TOKEN not in said
    assert "[redacted:github-token]" in said


def test_the_middle_of_a_private_key_is_redacted(context):
    body = [f"MIIE{n:02}" + "aB3+" * 14 + "Zz" for n in range(20)]
    lines = ["-----BEGIN " + "PRIVATE KEY-----", *body, "-----END PRIVATE KEY-----"]
    commit(context.write({"notes.txt": "\n".join(lines)}).root)
    context.write({"notes.txt": "\n".join(lines).replace("MIIE10", "MIIE99")})
    context("architecture")
    said = context("diff").text + context("search", query="MIIE99").text
    assert "notes.txt:12" in said
    assert "aB3+" not in said


def test_nothing_outside(context, tmp_path):
    write_files(tmp_path, {"x.py": "def marker(hidden): pass\n"})
    commit(context.write({"was/x.py": ""}).root)
    shutil.rmtree(context.root / "was")
    (context.root / "was").symlink_to(tmp_path)
    (context.root / "link.py").symlink_to(tmp_path / "x.py")
    assert "hidden" not in everything(context)
    for path in ("link.py", "was/x.py", os.path.relpath(tmp_path / "x.py", context.root)):
        for operation in ("read", "symbols", "tree", "diff", "snapshot"):
            assert context(operation, relative_path=path).error == "OUTSIDE_PROJECT"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("bad.py", b"\0\1\2", "binary"),
        ("bad.js", b"var a=1;" * 2_000, "minified"),
        ("bad.py", b"x = 1\n" * 400_000, "over 2,000,000 bytes"),
        ("bad.py", "# é\n".encode("latin-1"), "not UTF-8"),
        ("bad.py", b"def broken(:\n", "syntax error"),
        ("bad.js", b"f(() => {\n" * 3_000 + b"})\n" * 3_000, "nested over 200 levels deep"),
        ("bad.py", b"x = f()" + b" + 1" * 600, "nested over 200 levels deep"),
        ("package.json", b'{"name": "\\ud800"}', "unreadable manifest"),
        ("deno.json", b'{"dependencies": [%d]}' % 10**30, "unreadable manifest"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_file_is_named(context, name, content, cause):
    context.write({name: content, "good.py": "def f(): pass\nf()\n"})
    assert context.callers("f")[0] == ["good.py::"]
    assert f"{cause} (1): {name}" in context.app.call("diagnose").text


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such pipes or names")
def test_long_chains_pipes_and_odd_names(context):
    chained = "x" + "\n  .f()" * 3_000
    context.write({"a.js": chained, "b.py": "def f(): pass\nf()\n", "new\nline.py": "f()"})
    os.mkfifo(context.root / "pipe.py")
    assert context.callers("f")[0] == ["b.py::"]
    assert context("read", relative_path="pipe.py").error == "NOT_FOUND"
    assert "unprintable name (1)" in context.app.call("diagnose").text


PASSWORD = "Zq8vTr2mXk91"
LEAKS = {
    "settings.py": f'MARKER = "postgres://shop:{PASSWORD}@db/shop"\n'
    f'def marker(password="{PASSWORD}"):\n    """At postgres://shop:{PASSWORD}@db."""\n'
    "    marker()\n",
    "docker-compose.yml": f"marker:\n  POSTGRES_PASSWORD: {PASSWORD}  # marker\n",
    "pod.yaml": f"env:\n- name: DB_PASSWORD\n  value: {PASSWORD}  # marker\n",
    "run.ipynb": json.dumps({"cells": [{"outputs": [f"marker postgres://a:{PASSWORD}@db"]}]}),
    "long.txt": f"{'x ' * 9_000}marker postgres://a:{PASSWORD}@db {'x ' * 9_000}",
}


def test_passwords_are_in_no_reply_and_no_cache_but_an_exact_read(make_context):
    context = make_context(plugins=["pipeline"])
    commit(context.write(dict.fromkeys(LEAKS, "")).root, f"marker postgres://a:{PASSWORD}@db")
    said = everything(context.write(LEAKS))
    said += context.app.call("task_pipeline", task="fix the marker settings").text
    for operation in ("symbols", "structure"):
        said += context(operation, relative_path="settings.py").text
    said += context("read", relative_path="settings.py", view_mode="skeleton").text
    assert PASSWORD not in said
    assert said.count("[redacted:") > 20
    assert PASSWORD in context("read", relative_path="settings.py").text
    context.app.close()
    for file in filter(Path.is_file, context.app.folders.cache.rglob("*")):
        assert PASSWORD.encode() not in file.read_bytes(), file
    [cache] = context.app.folders.cache.glob("code-contents-*.sqlite")
    with contextlib.closing(sqlite3.connect(cache)) as db:
        rows = db.execute("SELECT value FROM entries WHERE key LIKE 'facts%'").fetchall()
    assert rows and PASSWORD not in repr([Facts.load(value) for (value,) in rows])


def test_diff_does_not_compare_a_file_under_the_repositorys_filter(context):
    for step in ("clean", "smudge"):
        argv = ["git", "config", f"filter.crypt.{step}", "tr a-z n-za-m"]
        subprocess.run(argv, cwd=context.root, check=True)
    commit(context.write({".gitattributes": "*.conf filter=crypt", "a.conf": "hidden\n"}).root)
    os.utime(context.root / "a.conf", (1, 1))
    text = context("diff").text
    assert "M a.conf (not compared: " in text
    assert "hidden" not in text


def test_diff_shows_nothing_of_a_secret_in_a_folder_that_replaced_a_file(context):
    commit(context.write({"conf": "one\n"}).root)
    (context.root / "conf").unlink()
    context.write({"conf/.env": "A=hidden\n", "conf/a.py": "shown\n"})
    subprocess.run(["git", "add", "-A"], cwd=context.root, check=True)
    text = context("diff").text
    assert "hidden" not in text
    assert "-one" in text and "+shown" in text


def test_a_hidden_file_equals_an_absent_one(make_context, project):
    class Vault:
        @hookimpl
        def guidance_file_rules(self):
            return [FileRule("vault", hide=self.hide)]

        def hide(self, services):
            cleared = services.caller.owner == "cleared"
            return None if cleared else Hidden("vault", lambda path: "/vault/" in path)

    def replies():
        said = [everything(context)]
        for path in ("vault/a.py", "vault"):
            for operation in ("read", "symbols", "tree", "diff"):
                said.append(context(operation, relative_path=path).text)
        return [*said, context("read", target_symbol="launch").text]

    context = make_context(plugins=[Vault()])
    commit(context.write({"a.py": "def marker(): pass\n"}).root)
    without = replies()
    commit(context.write({"vault/a.py": "from a import marker\ndef launch(): marker()\n"}).root)
    context.write({"vault/a.py": "from a import marker\ndef launch(): marker(1)\n", "vault/b": ""})
    cleared = attrs.evolve(context.app.caller, owner="cleared")
    asked = {"operation": "callers", "query": "marker"}
    assert "launch" in context.app.call("project_context", asked, caller=cleared).text
    assert replies() == without


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a timer ends it, which is slow")
def test_a_worker_that_is_stuck_ends_with_its_parent():
    stuck = (
        "import re\nfrom agent_guidance_code._index import worker\n"
        "with worker._ending_with_parent():\n"
        "    print(flush=True)\n    re.match('(a+)+b', 'a' * 99)"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", stuck], stdin=pipe, stdout=pipe) as worker:
        worker.stdout.readline()
        worker.stdin.close()
        assert worker.wait() == -signal.SIGIO
