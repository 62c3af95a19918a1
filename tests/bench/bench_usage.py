"""What recording adds to a call, and the reports and the dashboard on a full history."""

import contextlib
import json
import random
import statistics
import subprocess
import time
import urllib.request
from pathlib import Path

from agent_guidance import App
from agent_guidance.testing.processes import PROGRAM
from agent_guidance_usage import plugin
from agent_guidance_usage._history import History
from agent_guidance_usage._record import Record
from agent_guidance_usage._settings import Settings
from harness import cpu_seconds, median_ms, rss_mb

FULL = Settings().max_calls
CALLS = 4_000


def fill(cli, count):
    """Give a history of 30 days, in sessions of 200 calls."""
    chance, now = random.Random(1), time.time()
    with App([plugin], env=cli.env, cwd=cli.cwd) as app:
        history = History.of(app.services())
        for n in range(count):
            who = "", str(cli.cwd.resolve()), f"{n // 200:012}", "claude-code", "mcp"
            what = f"tool_{chance.randrange(30)}", "", "", chance.expovariate(0.1)
            facts = f"skill-{chance.randrange(100)}" * (n % 10 == 0), n % 2, 900, n % 7 * 500, 0
            at = now - 30 * 86_400 * (1 - n / count)
            history.add(Record(at, *who, *what, *facts), Settings(max_calls=count))
            if n % 10_000 == 0:
                with history.read():
                    pass


def overhead(bench):
    with contextlib.ExitStack() as stack:
        sides = []
        for plugins in ("stack,usage", "stack"):
            only = {"AGENT_GUIDANCE_PLUGINS_ONLY": plugins}
            cli = stack.enter_context(bench.cli(bench.project(), **only))
            fill(cli, FULL)
            sides.append((cli.mcp(), cli.daemon_pid()))

        times, before = ([], []), [cpu_seconds(pid) for _, pid in sides]
        # The two take turns, so that other load on the machine falls on both.
        for _ in range(CALLS):
            for (client, _), taken in zip(sides, times, strict=True):
                taken.append(median_ms(lambda each: each.call("more", handle="none"), [client]))
        on, off = (cpu_seconds(pid) - start for (_, pid), start in zip(sides, before, strict=True))
    added = {
        "time": statistics.median(times[0]) - statistics.median(times[1]),
        "the daemon's CPU, writing included": (on - off) * 1000 / CALLS,
    }
    for kind, ms in added.items():
        bench.report(f"Recording adds to a call over stdio: {kind}", ms, "ms", at_most=0.2)


def reports(bench, count):
    with bench.cli(bench.project(), AGENT_GUIDANCE_USAGE_MAX_CALLS=str(count)) as cli:
        fill(cli, count)
        client, size = cli.mcp(), f"{count:,} calls kept"
        for tool, given in [
            ("usage_report", {}),
            ("usage_report", {"scope": "all"}),
            ("token_stats", {}),
        ]:
            took = median_ms(lambda call: client.call(call[0], **call[1]), [(tool, given)] * 7)
            bench.report(" ".join([tool, *given.values()]) + f", {size}", took, "ms")
        file = cli.env["AGENT_GUIDANCE_HOME"] + "/data/usage.sqlite"
        bench.report(f"History on disk, {size}", Path(file).stat().st_size / 1e6, "MB")
        dashboard(bench, cli, client, size)


@contextlib.contextmanager
def serving(cli):
    argv, pipe = [*PROGRAM, "dashboard"], subprocess.PIPE
    with subprocess.Popen(argv, env=cli.env, cwd=cli.cwd, stdout=pipe, stderr=pipe) as process:
        origin, _, token = process.stdout.readline().decode().strip().partition("/#token=")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.addheaders = [("Authorization", f"Bearer {token}")]

        def get(path):
            with opener.open(f"{origin}/api/{path}") as answer:
                return json.load(answer)

        try:
            yield process, get
        finally:
            process.terminate()


def dashboard(bench, cli, client, size):
    with serving(cli) as (process, get):

        def after_a_call(period):
            client.call("health_check")
            time.sleep(0.5)
            return median_ms(get, [f"usage?period={period}"])

        for period in ("day", "all"):
            took = statistics.median(map(after_a_call, [period] * 5))
            bench.report(f"Dashboard update, period {period}, {size}", took, "ms")
        took = median_ms(get, ["usage?period=all"] * 9)
        bench.report(f"Dashboard poll, no change, {size}", took, "ms")
        bench.report(f"Memory of the dashboard, {size}", rss_mb(process.pid), "MB")


def tasks(bench, count=2_000):
    with bench.cli(bench.project()) as cli:
        client = cli.mcp()
        for start in range(0, count, 200):
            plan = [
                {"name": f"Step {n}", "dependsOn": [f"Step {n - 1}"] if n % 20 else []}
                for n in range(start, start + 200)
            ]
            client.call("create_tasks", tasks=plan)
        with serving(cli) as (_, get):
            whole = get("panel?name=Tasks")
            assert len(whole["tasks"]) == count
            asks = {"all": "", "no change": f"version={whole['version']}", "search": "query=step+7"}
            for name, option in asks.items():
                took = median_ms(get, [f"panel?name=Tasks&{option}"] * 9)
                bench.report(f"Dashboard, {count:,} tasks: {name}", took, "ms")


def run(bench):
    tasks(bench)
    overhead(bench)
    for count in (FULL, 10 * FULL):
        reports(bench, count)
