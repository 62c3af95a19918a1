"""Each stated limit, met and then passed, with every process held to 2 GB and ten minutes.

At the limit the work must be done. Past it the reply must name the cause, and what was stored must
still be there. `only=WORD` picks rows by name, and `slow=yes` adds those that take minutes or GBs.
The knowledge graph's are in the topic `kg_limits`.
"""
# ruff: noqa: E501

import contextlib
import json
import re
import resource
import shutil
import subprocess
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple

import psutil
from agent_guidance.testing import commit, write_files
from agent_guidance.testing.http import HttpServer

MEMORY, SECONDS = 2_000_000_000, 600
KIB, MIB = 1 << 10, 1 << 20
SKILL = "---\nname: quokka\ndescription: Feed a quokka.\n---\n# Quokka\n"


class Trial:
    """One project and home. Only the time spent in the product is counted."""

    def __init__(self, cli):
        self.cli, self.root, self.seconds = cli, cli.cwd, 0
        self.client = cli.mcp()
        self.daemon = psutil.Process(cli.daemon_pid())

    def timed(self, action):
        start = time.perf_counter()
        try:
            return action()
        finally:
            self.seconds += time.perf_counter() - start

    def run(self, *words, **keywords):
        done = self.timed(lambda: self.cli(*words, **keywords))
        return f"{done.stdout}{done.stderr}exit {done.returncode}"

    def call(self, tool, /, **arguments):
        return self.timed(lambda: self.client.call(tool, **arguments))

    def write(self, name, content):
        write_files(self.root, {name: content})
        return str(self.root / name)

    @contextlib.contextmanager
    def watched(self):
        """Give a list of the sums of all the product's processes' memory; end them if overdue."""
        sums, over, deadline = [0], threading.Event(), time.monotonic() + SECONDS

        def watch():
            while True:
                with contextlib.suppress(psutil.Error):
                    ours = {*psutil.Process().children(True), self.daemon}
                    ours.update(self.daemon.children(True))
                    sums.append(sum(each.memory_info().rss for each in ours))
                    for each in ours if time.monotonic() > deadline else ():
                        each.kill()
                if over.wait(0.05):
                    return

        self.seconds = 0
        (thread := threading.Thread(target=watch)).start()
        try:
            yield sums
        finally:
            over.set()
            thread.join()


class Limit(NamedTuple):
    """`attempt(trial, size)` must say `works` at `size`, and `cause` one `step` past it.

    `stored(trial)` must say the same before and after the refusal.
    """

    name: str
    size: int
    attempt: Callable
    works: str
    cause: str
    stored: Callable | None = None
    step: int = 1
    slow: bool = False


def text(size, start=""):
    return (start + "lorem ipsum dolor sit amet\n" * (size // 27 + 1))[: size - 1] + "."


def nested(depth):
    return json.loads("[" * depth + "0" + "]" * depth)


def tool(name, key, make=text, **others):
    """Call a tool with one argument of the size."""
    return lambda t, n: t.call(name, **{key: make(n)}, **others)


def imported(folder, commits):
    """Make a repository's main branch anew, from each commit's files."""
    stream = [b"reset refs/heads/main\n"]
    for files in commits:
        stream.append(b"commit refs/heads/main\ncommitter T <t@example.invalid> 1 +0000\ndata 0\n")
        for name, content in files.items():
            stream.append(f"M 644 inline {name}\ndata {len(content)}\n{content}\n".encode())
    subprocess.run(["git", "init", "-qb", "main", folder], check=True, capture_output=True)
    argv = ["git", "fast-import", "--quiet", "--force"]
    subprocess.run(argv, cwd=folder, input=b"".join(stream), check=True)
    return str(folder)


def skill(make):
    def attempt(t, n):
        shutil.rmtree(t.root / ".agents", ignore_errors=True)
        write_files(t.root / ".agents/skills", make(n))
        return t.call("guidance", operation="search", query="quokka") + t.call("diagnose")

    return attempt


def library(make):
    def attempt(t, n):
        known = (t.root / "shelf").exists()
        source = imported(t.root / "shelf", [{"quokka/SKILL.md": SKILL, **make(n)}])
        said = t.run("update") if known else t.run("skills", "add", source)
        return said + t.call("guidance", operation="search", query="quokka")

    return attempt


def context7(size=100, seconds=0, **arguments):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            time.sleep(seconds)
            with contextlib.suppress(OSError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + text(size).encode())

    def attempt(t):
        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            t.cli.env["CONTEXT7_API_URL"] = f"http://127.0.0.1:{server.server_port}"
            asked = {"operation": "docs", "identifier": "/a/b", "query": "routes", **arguments}
            try:
                return t.run("call", "guidance", *map("=".join, asked.items()))
            finally:
                server.shutdown()

    return attempt


def task(key, make):
    def attempt(t, n):
        return t.call("create_tasks", tasks=[{"name": f"Task {n}", key: make(n)}])

    return attempt


def tasks(size, links=lambda _: {}):
    return [{"name": f"{size} {n}", "key": str(n), **(links(n) if n else {})} for n in range(size)]


def dependencies(t, n):
    ids = [f"t{each}" for each in range(n)]
    for id_ in ids:
        stored_task(t, id_)
    return t.call("create_tasks", tasks=[{"name": f"On {n}", "dependsOn": ids}])


def stored_task(t, id_, size=0):
    t.write(".agent-guidance/tasks/projects/p.json", '{"format": 1, "record": {"name": "P"}}')
    whole = json.dumps({"format": 1, "record": {"name": id_, "projectId": "p", "note": "~"}})
    note = "a" * (size - len(whole) + 1)
    t.write(f".agent-guidance/tasks/tasks/{id_}.json", whole.replace("~", note))
    return t


def agentic(name, make):
    def attempt(t, n):
        t.write(f".agentic-tools-mcp/{name}", json.dumps(make(n)).ljust(n))
        return t.run("import", "agentic-tools")

    return attempt


def old_tasks(n):
    row = {"projectId": "p", "details": text(1_850)}
    rows = [row | {"id": f"t{each}", "name": f"Task {each}"} for each in range(n // 2_010)]
    return {"projects": [{"id": "p", "name": "P"}], "tasks": rows}


def old_memory(n):
    return {"id": f"m{n}", "title": "Note", "details": text(n // 2), "category": "general"}


def patterns(t, n):
    row = {"format": 1, "error": "", "origins": [{"tech_stack": "c", "project": "", "name": ""}]}
    rows = [row | {"code": text(90_000, f"v{each}\n")} for each in range(n // 94_000)]
    file = t.write("export.json", json.dumps({"format": 1, "patterns": rows}).ljust(n))
    return t.run("patterns", "import", file)


def source(make, name="big.py", **asked):
    def attempt(t, n):
        t.write(name, make(n))
        said = t.run("index") + t.call("project_context", relative_path=name, **asked)
        return said + t.call("diagnose")

    return attempt


def functions(n):
    return "".join(f"def f{each}():\n    return {each}\n" for each in range(n // 34)).ljust(n, "\n")


def briefing(t, n):
    t.write("zoo.py", "def feed_quokka():\n    return 1\n")
    return t.call("task_pipeline", task=text(n, "`feed_quokka` returns the wrong amount\n"))


def manifest(t, n):
    t.write("package.json", '{"dependencies": {"react": "19"}}'.ljust(n))
    return t.call("task_pipeline", task="Add a page").lower() + t.call("diagnose")


def patch(t, n):
    t.write("big.txt", "")
    commit(t.root)
    t.write("big.txt", text(n * 27 // 28 - 200))
    return t.call("project_context", operation="diff")


def project_files(t, n):
    for each in range(n):
        if not (file := t.root / f"d{each // 1000}/f{each}.bin").exists():
            file.parent.mkdir(exist_ok=True)
            file.touch()
    return t.call("project_context", operation="tree")


def settings(t, n):
    t.write(".agent-guidance/config.toml", "#" * n)
    return t.call("health_check")


def over_stdio(t, n):
    params = {"name": "health_check", "arguments": {}}
    message = json.dumps({"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": params})
    t.client.process.stdin.write(f"{message.ljust(n - 1)}\n".encode())
    t.client.process.stdin.flush()
    return str(t.timed(t.client.receive))


def over_http(t, n):
    token = "benchmark-token-00"
    t.cli.env["AGENT_GUIDANCE_HTTP_TOKENS"] = json.dumps({"bench": token})
    with HttpServer(t.cli) as server:
        client = server.client(token)
        send = client.connection.request

        def padded(method, url, body, headers):
            send(method, url, body.ljust(n), headers)

        client.connection.request = padded
        return t.timed(lambda: client.call("health_check"))


def output(make):
    """The fact halfway must be shown, on either side of the limit."""

    def attempt(t, n):
        said = t.run("compress", stdin=make(n))
        return said if "ledger" in said and len(said) < 9_000 else ""

    return attempt


def log(n):
    return text(n // 2) + text(n - n // 2, "\nERROR the ledger is corrupt\n")


def records(n):
    rows = [{"id": each, "state": "ok"} for each in range(n // 34)]
    rows[len(rows) // 2]["state"] = "ledger failed"
    return json.dumps(rows, indent=0)[:-1].ljust(n - 1) + "]"


def endless(t, n):
    script = f"yes 'INFO served a request' | head -c {n}; echo ERROR ledger"
    return f"{(said := t.run('run', '--', 'sh', '-c', script)).count('full output')} parts {said}"


def skills(t):
    return t.call("guidance", operation="get", identifier="quokka", include_content=True)


def board(t):
    return t.call("list_tasks")


def memories(t):
    return t.call("list_memories")


def shelved(t):
    return t.run("patterns", "list")


def session(t):
    return t.call("session_continuity", operation="load")


# fmt: off
LIMITS = [
    Limit("skills: bytes of a skill", 1_000_000, skill(lambda n: {"quokka/SKILL.md": text(n, SKILL)}), "Feed a", "1,000,000 bytes"),
    Limit("skills: front matter", 20_000, skill(lambda n: {"quokka/SKILL.md": f"---\n{'description: Feed a quokka.':{n - 1}}\n---\n"}), "Feed a", "20,000 characters"),
    Limit("skills: folders deep", 5, skill(lambda n: {"d/" * (n - 1) + "quokka/SKILL.md": SKILL}), "Feed a", "Nothing fits"),
    Limit("skills: bytes of a library", 200_000_000, library(lambda n: {f"quokka/{k}.txt": text((n - len(SKILL) + k) // 200) for k in range(200)}), "Feed a", "200 MB", skills),
    Limit("skills: files of a library", 100_000, library(lambda n: {f"quokka/{k // 500}/{k}.md": str(k) for k in range(n - 1)}), "Feed a", "100,000 files", skills, slow=True),
    Limit("skills: skills of a library", 100_000, library(lambda n: {f"{k // 500}/s{k}/SKILL.md": text(2_000, f"# S{k}\n") for k in range(n - 1)}), "Feed a", "100,000 files", skills, slow=True),
    Limit("context7: query", 500, lambda t, n: context7(query=text(n))(t), "lorem", "500"),
    Limit("context7: identifier", 500, lambda t, n: context7(identifier="/a/".ljust(n, "b"))(t), "lorem", "500"),
    Limit("context7: bytes of an answer", 2_000_000, lambda t, n: context7(size=n)(t), "lorem", "TOO_LARGE"),
    Limit("context7: seconds", 24, lambda t, n: context7(seconds=n)(t), "lorem", "TIMEOUT", step=2, slow=True),
    Limit("tasks: name", 100, task("name", text), "Created", "100", board),
    Limit("tasks: details", 50_000, task("details", text), "Created", "50,000", board),
    Limit("tasks: tags", 50, task("tags", lambda n: list(map(str, range(n)))), "Created", "50", board),
    Limit("tasks: a tag", 100, task("tags", lambda n: ["a" * n]), "Created", "100", board),
    Limit("tasks: description", 1_000, lambda t, n: t.call("create_project", name=str(n), description=text(n)), "id: ", "1,000", board),
    Limit("tasks: a plan", 1_000, tool("create_tasks", "tasks", lambda n: tasks(n, lambda k: {"dependsOn": [str(k - 1)]})), "Created", "1,000", board),
    Limit("tasks: levels", 100, tool("create_tasks", "tasks", lambda n: tasks(n, lambda k: {"parentId": str(k - 1)})), "Created", "100 levels", board),
    Limit("tasks: dependencies", 1_000, dependencies, "Created", "1,000"),
    Limit("tasks: bytes of an import", 200_000_000, agentic("tasks/tasks.json", old_tasks), "exit 0", "200,000,000 bytes", board, slow=True),
    Limit("files: bytes of a record", 32_000_000, lambda t, n: stored_task(t, "a", n).call("update_task", id="a", status="pending"), "id: a", "32,000,000 bytes"),
    Limit("memory: title", 50, tool("create_memory", "title", content="A note"), "Saved", "50", memories),
    Limit("memory: category", 100, tool("create_memory", "category", title="A", content="B"), "Saved", "100", memories),
    Limit("memory: content", 4_000_000, tool("create_memory", "content", title="A"), "Saved", "4,000,000", memories),
    Limit("memory: query", 1_000, tool("search_memories", "query"), "No ", "1,000"),
    Limit("memory: bytes of an import", 20_000_000, agentic("memories/general/a.json", old_memory), "1 imported", "20,000,000 bytes", memories),
    Limit("patterns: code", 100_000, tool("store_pattern", "code", tech_stack="c"), "pattern_id", "100,000", shelved),
    Limit("patterns: error", 100_000, tool("store_pattern", "error", code="a", tech_stack="c"), "pattern_id", "100,000", shelved),
    Limit("patterns: query", 100_000, tool("find_patterns", "query", tech_stack="c"), "patterns", "100,000"),
    Limit("patterns: stack", 200, tool("store_pattern", "tech_stack", lambda n: "c" * n, code="a"), "pattern_id", "200", shelved),
    Limit("patterns: bytes of an import", 200_000_000, patterns, "exit 0", "200", shelved, slow=True),
    Limit("workflow: a session", 99_000, tool("session_continuity", "task", lambda n: "a" * n, operation="save"), "Saved", "100,000", session, step=1_001),
    Limit("pipeline: a task", 100_000, briefing, "feed_quokka", "100,000"),
    Limit("stack: bytes of a manifest", 1_000_000, manifest, "react", "1,000,000 bytes"),
    Limit("design: query", 20_000, tool("ui_ux", "query", lambda n: text(n, "dialog "), operation="search"), "dialog", "20,000"),
    Limit("code: query", 20_000, tool("project_context", "query", operation="search"), "No ", "20,000"),
    Limit("code: bytes indexed", 2_000_000, source(functions, operation="symbols"), "f0", "2,000,000 bytes"),
    Limit("code: scopes nested", 200, source(lambda n: "function f() {" * n + "}" * n, "big.js", operation="symbols"), "200 symbols", "200 levels"),
    Limit("code: bytes read", 50_000_000, source(text, operation="read"), "lorem", "50,000,000"),
    Limit("code: bytes of a patch", 5_000_000, patch, "+lorem", "5,000,000", step=1_000),
    Limit("optimizer: bytes in the daemon", 1_000_000, output(log), "full output", "full output"),
    Limit("optimizer: lines in the daemon", 40_000, output(lambda n: "a\n" * (n // 2) + "ERROR ledger\n" + "b\n" * ((n - 1) // 2)), "full output", "full output"),
    Limit("optimizer: bytes of JSON", 8_000_000, output(records), "records; columns", "full output"),
    Limit("optimizer: bytes of one part", 1_499_000_000, endless, "1 parts", "2 parts", step=9_000_000, slow=True),
    Limit("core: a message on stdio", 16 * MIB, over_stdio, "ok: ", "TOO_LARGE"),
    Limit("core: a message over HTTP", 4 * MIB, over_http, "ok: ", "too large"),
    Limit("core: levels of an argument", 32, lambda t, n: t.call("create_memory", title="A", content="B", metadata={"a": nested(n - 1)}), "Saved", "32 levels", memories),
    Limit("core: bytes of settings", 1_000_000, settings, "ok: ", "1,000,000"),
    Limit("core: files of a project", 500_000, project_files, "d0/", "500,000 files", slow=True),
]
# fmt: on


def try_limit(bench, limit):
    """Report both sides of a limit, and give how many went wrong."""
    wrong, env = 0, {"AGENT_GUIDANCE_SEARCH_MODEL": "none"}
    with bench.cli(bench.project(), **env) as cli:
        trial, before = Trial(cli), None
        trial.call("task_pipeline", task="Open the gates")
        for size, wanted in ((limit.size, limit.works), (limit.size + limit.step, limit.cause)):
            with trial.watched() as memory:
                said, seconds = limit.attempt(trial, size), trial.seconds
            stored = limit.stored and re.sub(r"handle=\w+", "", limit.stored(trial))
            fault = "" if wanted in said else f"no {wanted!r} in {said[:300]!r} … {said[-300:]!r}"
            if before not in (None, stored):
                fault += f" what was stored changed to {stored[:300]!r}"
            wrong, before = wrong + bool(fault), stored
            title = f"{limit.name}, {size:,}: peak {max(memory) / 1e6:,.0f} MB"
            bench.report(title + (f"; WRONG: {fault}" if fault else ""), seconds, "s")
    for folder in bench.work.iterdir():
        shutil.rmtree(folder)
    return wrong


def run(bench, limits=LIMITS):
    slow, word = bench.option("slow", "no") == "yes", bench.option("only", "")
    chosen = [each for each in limits if word in each.name and (slow or not each.slow)]
    old = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, old[1]))
    try:
        wrong = sum(try_limit(bench, each) for each in chosen)
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, old)
    bench.report(f"Wrong outcomes, at {len(chosen)} limits", wrong, at_most=0)
