"""Memories: recall on LoCoMo, and speed at 10,000 records."""

import json
import random
import re
import statistics
import time
import uuid

from harness import listed_ids, median_ms, rss_mb
from simple_hybrid import simple_hybrid

ONLY_KEYWORDS = {"AGENT_GUIDANCE_SEARCH_MODEL": "none"}
OFF_TOPIC = [
    "Add a retry with backoff to the payment webhook",
    "Why does the Docker build fail on arm64?",
    "Migrate the users table to UUID keys",
    "Upgrade React to version 19",
    "Profile the slow SQL query in the invoice report",
    "Rotate the TLS certificate of the load balancer",
    "Fix the flaky integration test for OAuth login",
    "Configure ESLint for the monorepo",
    "Parse CSV uploads with a streaming reader",
    "Set up Kubernetes autoscaling for the workers",
]


def conversations(bench):
    lines = (bench.input("eval") / "memories/locomo.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def baseline(cli, conversation):
    """Give the simple hybrid's recall for each query."""
    texts = {turn["id"]: f"{turn['title']}: {turn['content']}" for turn in conversation["memories"]}
    documents, asked = {id_: (text, text) for id_, text in texts.items()}, conversation["queries"]
    found = simple_hybrid(cli, documents, [each["query"] for each in asked], 0.7)
    pairs = zip(asked, found, strict=True)
    return [statistics.mean(id_ in ids for id_ in each["relevant"]) for each, ids in pairs]


def quality(bench):
    recalls = {0.3: [], 0: []}
    silent, simple = [], []
    for conversation in conversations(bench):
        with bench.cli(bench.project()) as cli:
            client, ids = cli.mcp(), {}
            for turn in conversation["memories"]:
                saved = client.call("create_memory", title=turn["title"], content=turn["content"])
                ids[turn["id"]] = saved.split()[1]
            assert cli("index").returncode == 0
            for asked in conversation["queries"]:
                for threshold, scores in recalls.items():
                    reply = client.call(
                        "search_memories", query=asked["query"], threshold=threshold
                    )
                    found = listed_ids(reply)
                    scores.append(statistics.mean(ids.get(t) in found for t in asked["relevant"]))
            replies = [client.call("search_memories", query=query) for query in OFF_TOPIC]
            silent += [each.startswith(("No memory fits", "No sure match")) for each in replies]
            simple += baseline(cli, conversation)
    bench.report("Memories, LoCoMo recall@10", statistics.mean(recalls[0.3]), at_least=0.72)
    bench.report("The same with no threshold", statistics.mean(recalls[0]))
    bench.report("The simple hybrid", statistics.mean(simple))
    bench.report(
        "Off-topic memory searches that say nothing surely fits", 100 * statistics.mean(silent), "%"
    )


def speed(bench, size, *, vectors):
    """Fill a store through the importer, with notes that each join two turns of LoCoMo."""
    data = conversations(bench)
    turns = [turn for each in data for turn in each["memories"]]
    queries = [asked["query"] for each in data for asked in each["queries"]]
    chance, project = random.Random(1), bench.project()
    source = project / ".agentic-tools-mcp/memories/general"
    source.mkdir(parents=True)
    for number in range(size):
        one, other = chance.sample(turns, 2)
        note = {
            "id": str(uuid.UUID(int=chance.getrandbits(128))),
            "title": one["title"],
            "details": f"{one['content'][:90]} {other['content'][:60]} ({number})",
            "category": f"topic {number % 20}",
            "dateCreated": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1.7e9 + number)),
        }
        (source / f"{number}.json").write_text(json.dumps(note))
    label = f"{size:,} memories" + ("" if vectors else ", keywords only")
    with bench.cli(project, **({} if vectors else ONLY_KEYWORDS)) as cli:
        start = time.perf_counter()
        assert f"{size:,} imported" in cli("import", "agentic-tools").stdout
        bench.report(f"Import {label}", time.perf_counter() - start, "s")
        start = time.perf_counter()
        assert cli("index").returncode == 0
        bench.report(f"Index {label}", time.perf_counter() - start, "s")
        cli("daemon", "stop")
        client = cli.mcp()

        def search(query):
            assert "Keywords only" not in client.call("search_memories", query=query)

        def create(turn):
            content = " ".join(reversed(re.findall(r"\S+", turn["content"])))
            assert client.call("create_memory", title="New", content=content).startswith("id: ")

        bench.report(f"First search after a restart, {label}", median_ms(search, queries[:1]), "ms")
        target = 15 if size == 10_000 else None
        taken = median_ms(search, chance.sample(queries, 200))
        bench.report(f"Search {label}", taken, "ms", at_most=target)
        taken = median_ms(lambda _: client.call("list_memories"), range(50))
        bench.report(f"List a page of {label}", taken, "ms")
        bench.report(f"Save one among {label}", median_ms(create, chance.sample(turns, 50)), "ms")
        bench.report(f"Daemon with {label}", rss_mb(cli.daemon_pid()), "MB")


def run(bench):
    quality(bench)
    speed(bench, 10_000, vectors=False)
