"""The code index on django: building it, searching, callers, edits, reads and the briefing.

Inputs: `django`, the unpacked source distribution; `models`. Tokens are GPT-2's.
"""

import ast
import itertools
import json
import random
import re
import shutil
import statistics
import threading
import time

import psutil
from agent_guidance.testing import commit
from bench_output import token_counter
from harness import median_ms, rss_mb

QUERIES = [
    "how are database migrations ordered by their dependencies",
    "csrf token rotation on login",
    "QuerySet.select_related",
    "get_object_or_404",
    "parse multipart upload boundary",
    "timezone aware datetime conversion",
    "cache key for a page that varies on headers",
    "admin changelist pagination",
    "password hashing iterations",
    "template inheritance block override",
]
SYMBOLS = ["reverse", "get_object_or_404", "mark_safe", "Model.save", "atomic", "slugify"]
REVERSE = "django/urls/base.py"


def new_queries(project):
    """Give queries that never repeat: four phrases from tests' names, then a class's name."""
    top = next(project.glob("**/django/utils")).parents[1]
    tests, source = (
        "".join(path.read_text("utf-8", "replace") for path in sorted(top.glob(pattern)))
        for pattern in ("tests/*/test*.py", "django/**/*.py")
    )
    phrases = sorted({n.replace("_", " ") for n in re.findall(r"def test_(\w{25,})", tests)})
    classes = sorted(set(re.findall(r"(?m)^class (\w+)", source)))
    for each in (phrases, classes):
        random.Random(0).shuffle(each)
    return (
        query for n, name in enumerate(classes) for query in (*phrases[4 * n : 4 * n + 4], name)
    )


def tree_cpu(pid):
    """Count a process with its children, be they running or ended."""
    process = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


class Peak(threading.Thread):
    """Samples the memory of a process and its children together."""

    def __init__(self, pid):
        super().__init__(daemon=True)
        self.process, self.megabytes, self.done = psutil.Process(pid), 0, threading.Event()
        self.start()

    def run(self):
        while not self.done.wait(0.1):
            try:
                pids = [self.process.pid, *(each.pid for each in self.process.children())]
                self.megabytes = max(self.megabytes, sum(map(rss_mb, pids)))
            except psutil.NoSuchProcess:
                continue


def opened(cli):
    """Give a client whose gate is open, and a function that calls `project_context`."""
    client = cli.mcp()
    client.call("task_pipeline", task="look around")
    return client, lambda operation, **rest: client.call(
        "project_context", operation=operation, **rest
    )


def costs(bench, project, label, *, targets):
    """Report what the index costs; with `targets`, beside those for django."""

    def report(work, measured, unit, most):
        bench.report(f"{work}, {label}", measured, unit, at_most=most if targets else None)

    queries = new_queries(project)
    with bench.cli(project, AGENT_GUIDANCE_SEARCH_MODEL="none") as cli:
        client = cli.mcp()
        pid = cli.daemon_pid()
        before, peak, start = tree_cpu(pid), Peak(pid), time.perf_counter()
        client.call("task_pipeline", task=QUERIES[0])
        report("task_pipeline, first call", time.perf_counter() - start, "s", 2)
        _, context = opened(cli)
        while context("callees", query="slugify").startswith("INDEXING"):
            continue
        report("Until callers can answer", time.perf_counter() - start, "s", None)
        # Prose and data come after the source, and each call would wait for a batch of them.
        assert cli("index").returncode == 0
        peak.done.set()
        report("First code index, CPU", tree_cpu(pid) - before, "s", 11)
        report("First code index, wall", time.perf_counter() - start, "s", None)
        report("First code index, peak of daemon and workers", peak.megabytes, "MB", 400)
        searched = timed(context, "search", itertools.islice(queries, 50))
        report("Code search, keywords only", searched, "ms", 12)
        much_used = timed(context, "callers", SYMBOLS)
        report("Callers of a much-used function, asked once", much_used, "ms", 12)
        report("Callers, repeated", timed(context, "callers", SYMBOLS * 5), "ms", 12)
        report("Callers of reverse, repeated", timed(context, "callers", ["reverse"] * 9), "ms", 12)
        unasked = list(itertools.islice(new_queries(project), 4, 500, 5))
        report("Callers of a class, asked once", timed(context, "callers", unasked), "ms", 12)
        report("References", timed(context, "references", SYMBOLS[:3]), "ms", None)
        edited = next(project.glob("**/django/utils/text.py"))
        largest = edited.parents[2] / "tests/admin_views/tests.py"
        edits = {
            "An edit": edited,
            "A new file": None,
            "An edit of the longest source file": largest,
        }
        for work, path in edits.items():
            times = []
            for number in range(7):
                name = f"added_{len(work)}_{number}"
                with (path or edited.with_name(f"{name}.py")).open("a") as file:
                    file.write(f"\n\ndef {name}():\n    return {name}()\n")
                start = time.perf_counter()
                assert "1 call from" in context("callers", query=name)
                times.append((time.perf_counter() - start) * 1000)
            report(f"{work} seen by the next call", statistics.median(times), "ms", 100)
        warm = median_ms(lambda task: client.call("task_pipeline", task=task), QUERIES)
        report("task_pipeline, warm, keywords only", warm, "ms", 100)
        report("Daemon without the model", rss_mb(pid), "MB", None)
        if targets:
            accuracy(bench, cli, project)
            savings(bench, context, cli, project)


def timed(context, operation, queries):
    return median_ms(lambda query: context(operation, query=query), queries)


def true_callers(project):
    """Find the calls of django's `reverse` with Python's own parser."""
    found = set()
    for path in project.rglob("*.py"):
        source = path.read_bytes()
        if b"reverse" not in source:
            continue
        nodes = list(ast.walk(ast.parse(source)))
        relative = path.relative_to(project).as_posix()
        spellings = {"reverse"} if relative == REVERSE else set()
        for node in nodes:
            for alias in node.names if isinstance(node, ast.ImportFrom | ast.Import) else ():
                whole = ".".join(filter(None, [getattr(node, "module", ""), alias.name]))
                if whole in ("django.urls.reverse", "django.urls.base.reverse"):
                    spellings.add(alias.asname or alias.name)
                elif whole in ("django.urls", "django.urls.base"):
                    spellings.add(f"{alias.asname or alias.name}.reverse")
        calls = (node.func for node in nodes if isinstance(node, ast.Call))
        found |= {(relative, f.end_lineno) for f in calls if ast.unparse(f) in spellings}
    return found


def data(cli, **arguments):
    words = [f"{key}={value}" for key, value in arguments.items()]
    return json.loads(cli("call", "project_context", *words, "--json").stdout)


def accuracy(bench, cli, project):
    cli("call", "task_pipeline", "task=look around")
    [definition] = data(cli, operation="callers", query=f"{REVERSE}::reverse")["definitions"]
    reported = {(each["path"], line) for each in definition["callers"] for line in each["lines"]}
    truth = true_callers(project)
    files = {path for path, _ in truth}
    found = 100 * len(files & {path for path, _ in reported}) / len(files)
    bench.report(f"Files that call reverse, found of {len(files)}", found, "%", at_least=95)
    true = 100 * len(reported & truth) / len(reported)
    bench.report(
        f"Reported calls of reverse that are true, of {len(reported)}", true, "%", at_least=98
    )


def savings(bench, context, cli, project):
    """Read every eighth file of over 300 lines as a skeleton and its median function."""
    count = token_counter(bench)
    long = [p for p in sorted(project.glob("django/**/*.py")) if p.read_bytes().count(b"\n") > 300]
    whole = chosen = 0
    for path in long[::8]:
        relative = path.relative_to(project).as_posix()
        symbols = data(cli, operation="symbols", relative_path=relative)["symbols"]
        functions = [each for each in symbols if each["kind"] in ("function", "method")] or symbols
        functions.sort(key=lambda each: each["end_line"] - each["line"])
        name = functions[len(functions) // 2]["name"]
        text = context("read", relative_path=relative, view_mode="skeleton")
        while "more handle=" in text.rpartition("\n")[2]:
            text += "\n" + cli("more", text.rpartition("handle=")[2]).stdout.rstrip()
        text += context("read", relative_path=relative, target_symbol=name)
        whole += count(path.read_text("utf-8"))
        chosen += count(text)
    saved = 100 * (1 - chosen / whole)
    bench.report("Tokens saved by a skeleton and one symbol", saved, "%", at_least=70)


def with_model(bench, project):
    with bench.cli(project) as cli:
        client, context = opened(cli)
        assert cli("index").returncode == 0
        queries = new_queries(project)
        searched = timed(context, "search", itertools.islice(queries, 50))
        bench.report("Code search, django", searched, "ms", at_most=12)
        warm = median_ms(lambda task: client.call("task_pipeline", task=task), QUERIES)
        bench.report("task_pipeline, warm, django", warm, "ms", at_most=100)
        pid = cli.daemon_pid()
        bench.report("Daemon with the model and django", rss_mb(pid), "MB", at_most=250)
        timed(context, "search", itertools.islice(queries, 1_000))
        bench.report("The same after 1,000 more searches", rss_mb(pid), "MB", at_most=250)


def run(bench):
    project = shutil.copytree(bench.input("django"), bench.scratch() / "django")
    commit(project)
    costs(bench, project, "django", targets=True)
    with_model(bench, project)
