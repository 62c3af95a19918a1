"""Fifty HTTP clients at once, on loopback, each asking for briefings back to back.

`calls=N` sets the calls of each client, and `python=PATH` measures another install's server.
The project is empty, or a copy of `served=FOLDER`. On a busy machine, pass `timeout=SECONDS`.
"""

import json
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from agent_guidance.testing import commit
from agent_guidance.testing.http import HttpServer
from harness import cpu_seconds

CLIENTS = 50


def timed(client, tool, arguments, count):
    """Give each call's time in ms, or None where it failed."""
    times = []
    for n in range(count):
        params = {"name": tool, "arguments": arguments(f"{client.token[-2:]}{n}")}
        start = time.perf_counter()
        result = client.request("tools/call", params)
        sound = result.get("isError") is False and "Not ready in time" not in str(result)
        times.append((time.perf_counter() - start) * 1000 if sound else None)
    return times


def run(bench):
    count = int(bench.option("calls", 40))
    program = bench.option("python", sys.executable), "-P", "-m", "agent_guidance"
    tokens = {f"client{n}": f"benchmark-token-{n:02}" for n in range(CLIENTS)}
    patience = {"timeout": float(given)} if (given := bench.option("timeout", "")) else {}
    project = bench.project()
    if served := bench.option("served", ""):
        commit(shutil.copytree(served, project, dirs_exist_ok=True))
    with bench.cli(project, AGENT_GUIDANCE_HTTP_TOKENS=json.dumps(tokens)) as cli:
        for words in (["index"], ["daemon", "stop"]):
            options = {"env": cli.env, "cwd": cli.cwd, "capture_output": True}
            subprocess.run([*program, *words], check=True, **options)
        with HttpServer(cli, program=program) as server:
            clients = [server.client(token) for token in tokens.values()]
            for tool, arguments, target in (
                ("health_check", lambda _: {}, None),
                ("task_pipeline", lambda n: {"task": f"Add JWT auth to API {n}", **patience}, 340),
            ):
                timed(clients[0], tool, lambda n, make=arguments: make(f"warm {n}"), count)
                before = cpu_seconds(server.process.pid)
                with ThreadPoolExecutor(CLIENTS) as pool:
                    jobs = [pool.submit(timed, each, tool, arguments, count) for each in clients]
                spent = cpu_seconds(server.process.pid) - before
                times = [each for job in jobs for each in job.result()]
                cuts = statistics.quantiles(filter(None, times), n=100)
                label = f"{CLIENTS} HTTP clients at once, `{tool}`"
                bench.report(f"{label}: errors in {len(times):,}", times.count(None), at_most=0)
                bench.report(f"{label}: server CPU a call", spent / len(times) * 1000, "ms")
                bench.report(f"{label}: p50", cuts[49], "ms", at_most=target)
                bench.report(f"{label}: p99", cuts[98], "ms")
