"""Patterns: ranking on CoSQA, and speed at 10,000 records."""

import json
import random
import re
import statistics
import time

from agent_guidance import App, ClientEvent
from harness import median_ms, rss_mb
from simple_hybrid import simple_hybrid

STACK = "python@3"


def pairs(bench):
    lines = (bench.input("eval") / "patterns/cosqa.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def reciprocal_rank(found, wanted):
    return 1 / (found.index(wanted) + 1) if wanted in found else 0


def quality(bench):
    data = pairs(bench)
    with bench.cli(bench.project()) as cli:
        client, ids, ranks = cli.mcp(), {}, []
        for code in dict.fromkeys(pair["code"] for pair in data):
            stored = client.call("store_pattern", code=code, tech_stack=STACK)
            ids[code] = json.loads(stored)["pattern_id"]
        assert cli("index").returncode == 0
        for pair in data:
            reply = client.call("find_patterns", query=pair["query"], tech_stack=STACK, limit=10)
            found, wanted = (
                [each["id"] for each in json.loads(reply)["patterns"]],
                ids[pair["code"]],
            )
            ranks.append(reciprocal_rank(found, wanted))
        documents = {code: (code, code) for code in ids}
        simple = simple_hybrid(cli, documents, [pair["query"] for pair in data], 0.85)
    bench.report("Patterns, CoSQA MRR@10", statistics.mean(ranks), at_least=0.81)
    ranks = map(reciprocal_rank, simple, [pair["code"] for pair in data])
    bench.report("The simple hybrid", statistics.mean(ranks))


def speed(bench, size):
    """Fill a store with variants of CoSQA's snippets, every fifth an error fix."""
    data, chance, project = pairs(bench), random.Random(1), bench.project()
    words = sorted({word for pair in data for word in re.findall("[a-z]{4,}", pair["code"])})
    records = [
        {
            "format": 1,
            "code": f"{chance.choice(data)['code']}\n# {number}",
            "error": "" if number % 5 else f"ValueError: {' '.join(chance.sample(words, 4))}",
            "origins": [{"tech_stack": STACK}],
        }
        for number in range(size)
    ]
    export = bench.scratch() / "patterns.json"
    export.write_text(json.dumps({"format": 1, "patterns": records}))
    label = f"{size:,} patterns, keywords only"
    with bench.cli(project, AGENT_GUIDANCE_SEARCH_MODEL="none") as cli:
        start = time.perf_counter()
        assert cli("patterns", "import", "--here", str(export)).returncode == 0
        assert cli("index").returncode == 0
        bench.report(f"Import and index {label}", time.perf_counter() - start, "s")
        client = cli.mcp()

        def find(pair):
            reply = client.call("find_patterns", query=pair["query"], tech_stack=STACK)
            assert "patterns" in json.loads(reply)

        def store(pair):
            reply = client.call("store_pattern", code=pair["code"], tech_stack=STACK)
            assert json.loads(reply)["success"]

        bench.report(f"Search {label}", median_ms(find, data[:200]), "ms")
        bench.report(f"Store one among {label}", median_ms(store, data[:50]), "ms")
        bench.report(f"Daemon with {label}", rss_mb(cli.daemon_pid()), "MB")
        log = "".join(f"tests/test_{word}.py::test_{word} PASSED\n" for word in words[:200])
        with App(env=cli.env | {"AGENT_GUIDANCE_PLUGINS_ONLY": "patterns"}, cwd=project) as app:

            def fail(record):
                output = f"{log}E   {record['error']}\n"
                event = ClientEvent("after_tool", tool="shell", output=output, failed=True)
                assert "stored fix" in app.emit(event).context

            taken = median_ms(fail, records[:500:5])
            bench.report(f"Match a failed command's output to {size // 5:,} fixes", taken, "ms")


def run(bench):
    quality(bench)
    speed(bench, 10_000)
