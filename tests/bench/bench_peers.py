"""Peers that install from a registry, on the same work as our own rows. evo-ak is in `kg`.

`agm=VENV` has agent-guidance-mcp, which needs Python 3.14; `codegraph=FOLDER` is where npm
installed @colbymchenry/codegraph. Each gets a scratch home and a copy of `django=FOLDER`.
"""

import contextlib
import itertools
import os
import resource
import shutil
import statistics
import subprocess
import time

import psutil
from agent_guidance.testing import McpClient, commit
from bench_code import QUERIES, SYMBOLS, new_queries, opened, timed
from harness import median_ms

QUIET = {"CODEGRAPH_TELEMETRY": "0", "DO_NOT_TRACK": "1", "CODEGRAPH_NO_DAEMON": "1"}


def megabytes(pid):
    process = psutil.Process(pid)
    return sum(each.memory_info().rss for each in (process, *process.children(True))) / 1e6


@contextlib.contextmanager
def served(argv, env, project):
    pipe = subprocess.PIPE
    with subprocess.Popen(
        argv, env=env, cwd=project, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    ) as process:
        client = McpClient(process, "bench")
        client.request("tools/list")
        yield client
        client.close()


def start(bench, name, *how):
    times = []
    for _ in range(5):
        began = time.perf_counter()
        with served(*how):
            times.append((time.perf_counter() - began) * 1000)
    bench.report(f"{name}: spawn to `tools/list`", statistics.median(times), "ms")


def ours(bench, project, unasked, names):
    with bench.cli(project) as cli:
        _, context = opened(cli)
        assert cli("index").returncode == 0
        assert "reverse" in context("callers", query="reverse")
        return {
            "callers": timed(context, "callers", SYMBOLS * 5),
            "callers of a class, asked once": timed(context, "callers", unasked),
            "search for a name": timed(context, "search", names),
        }


def run(bench):
    commit(project := shutil.copytree(bench.input("django"), bench.scratch() / "django"))
    env = {"HOME": str(bench.scratch()), "PATH": os.environ["PATH"], **QUIET}

    program = bench.input("codegraph") / "node_modules/.bin/codegraph"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [program, "init"], env=env, cwd=project, input=b"", capture_output=True, check=True
    )
    spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    bench.report("codegraph: first index of django, CPU", spent, "s")
    how = [program, "serve", "--mcp"], env | {"CODEGRAPH_MCP_TOOLS": "search,callers"}, project
    start(bench, "codegraph", *how)
    with served(*how) as client:
        assert "reverse" in client.call("codegraph_callers", symbol="reverse")
        classes = list(itertools.islice(new_queries(project), 4, 1_000, 5))
        unasked, names = classes[:100], classes[100:]
        works = {
            "callers": ("codegraph_callers", "symbol", SYMBOLS * 5),
            "callers of a class, asked once": ("codegraph_callers", "symbol", unasked),
            "search for a name": ("codegraph_search", "query", names),
        }
        theirs = {
            work: median_ms(lambda name, t=tool, k=key: client.call(t, **{k: name}), asked)
            for work, (tool, key, asked) in works.items()
        }
        searches = median_ms(lambda query: client.call("codegraph_search", query=query), QUERIES)
        bench.report("codegraph: search", searches, "ms")
        bench.report("codegraph: memory for each client", megabytes(client.process.pid), "MB")
    shutil.rmtree(project / ".codegraph")
    for work, took in ours(bench, project, unasked, names).items():
        bench.report(f"codegraph: {work}", theirs[work], "ms")
        most = 1.5 if "callers" in work else 1
        bench.report(f"Our {work}, beside codegraph", took / theirs[work], "times", at_most=most)

    name, how = (
        "Agent Guidance MCP",
        ([bench.input("agm") / "bin/agent-guidance-mcp"], env, project),
    )
    start(bench, name, *how)
    with served(*how) as client:
        bench.report(f"{name}: memory for each client", megabytes(client.process.pid), "MB")
        for label in ("first call", "warm"):
            began = time.perf_counter()
            reply = client.call("task_pipeline", task=QUERIES[0], project_path=str(project))
            bench.report(
                f"{name}: `task_pipeline` on django, {label}", time.perf_counter() - began, "s"
            )
        bench.report(f"{name}: its reply", len(reply.encode()), "bytes")
        searches = median_ms(
            lambda query: client.call("guidance", operation="search", query=query), QUERIES
        )
        bench.report(f"{name}: skill search, its own catalog", searches, "ms")
