"""What it costs to keep up with django's files: with and without the watcher, and in a worktree.

Inputs: `django`, the unpacked source distribution; `models`.
"""

import itertools
import json
import re
import shutil
import statistics
import subprocess
import time

from agent_guidance.testing import commit, write_files
from bench_code import SYMBOLS, new_queries, opened, timed, tree_cpu


def git(folder, *words):
    subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)


def after(change, action, rounds=9):
    """Give the median time of an action, in milliseconds, that follows a change each time."""
    times = []
    for number in range(rounds):
        change(number)
        start = time.perf_counter()
        action(number)
        times.append((time.perf_counter() - start) * 1000)
        time.sleep(0.2)
    return statistics.median(times)


def save(file, number):
    """Save as editors do: write another file, and rename it."""
    draft = file.with_suffix(".tmp")
    draft.write_text(f"{file.read_text()}\n\ndef saved_{number}():\n    return saved_{number}()\n")
    draft.replace(file)


def index_seconds(cli, folder):
    """Give the wall time of `index` in a folder, and the daemon's CPU time meanwhile."""
    cpu, start = tree_cpu(cli.daemon_pid()), time.perf_counter()
    assert cli("index", cwd=folder).returncode == 0
    return time.perf_counter() - start, tree_cpu(cli.daemon_pid()) - cpu


def with_watcher(bench, project):
    with bench.cli(project) as cli:
        _, context = opened(cli)
        assert cli("index").returncode == 0
        source = (project / "django/contrib/admin/options.py").read_text("utf-8")
        names = sorted(set(re.findall(r"def (\w{9,})", source)))[:40]
        for label, asked in [("common names", SYMBOLS), ("40 methods", names)]:
            took = timed(context, "references", asked)
            bench.report(f"references, {label}, each asked once", took, "ms", at_most=12)
        exact = timed(context, "search", ['"no such table"', '"must be a list"', '"elect_relat"'])
        bench.report("Search for exact text", exact, "ms")
        queries = new_queries(project)
        classes = list(itertools.islice(queries, 4, 200, 5))
        bench.report("Search for a name", timed(context, "search", classes), "ms")
        took = after(
            lambda number: (project / f"django/new_{number}").mkdir(),
            lambda _: context("search", query=next(queries)),
        )
        bench.report("A search after mkdir", took, "ms", at_most=50)
        git(project, "worktree", "add", tree := bench.scratch() / "tree")
        wall, cpu = index_seconds(cli, tree)
        bench.report("index in a new worktree", wall, "s", at_most=2.5)
        bench.report("The same, CPU", cpu, "s")


def without_watcher(bench, project):
    with bench.cli(
        project, AGENT_WATCHER_ENABLED="false", AGENT_GUIDANCE_SEARCH_MODEL="none"
    ) as cli:
        _, context = opened(cli)
        assert cli("index").returncode == 0
        bench.report(
            "callers, no watcher", timed(context, "callers", SYMBOLS * 5), "ms", at_most=20
        )
        took = after(
            lambda number: save(project / "django/utils/text.py", number),
            lambda number: context("callers", query=f"saved_{number}"),
        )
        bench.report("callers after a save, no watcher", took, "ms", at_most=50)


def with_results(bench):
    """A small project beside 35 MB of untracked JSON."""
    project = bench.project()
    rows = [{"id": f"case_{n}", "loss": n / 7, "text": f"word{n * 7919}"} for n in range(8_000)]
    write_files(project, {f"results/{n}.json": json.dumps([n, rows], indent=1) for n in range(56)})
    write_files(project, {"a.py": "def f(): pass\nf()\n"})
    with bench.cli(project, AGENT_GUIDANCE_SEARCH_MODEL="none") as cli:
        _, context = opened(cli)
        bench.report("First callers beside 35 MB of JSON", timed(context, "callers", ["f"]), "ms")
        bench.report("The rest of that index, CPU", index_seconds(cli, project)[1], "s")


def run(bench):
    project = shutil.copytree(bench.input("django"), bench.scratch() / "django")
    commit(project)
    with_watcher(bench, project)
    without_watcher(bench, project)
    with_results(bench)
