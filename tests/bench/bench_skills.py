"""Skill ranking and speed. `skills=FOLDER` has `sets/<name>/{skills/,queries.jsonl}`, `pool/`."""

import json
import shutil
import statistics
from pathlib import Path

from agent_guidance import App
from agent_guidance_skills import Library
from harness import listed_ids, median_ms, ndcg
from simple_hybrid import simple_hybrid

TARGETS = {"skillsbench": (0.86, 0.79), "addy": (0.96, 0.66)}
OFF_TOPIC = Path(__file__).with_name("off_topic.txt").read_text("utf-8").splitlines()


def load(bench, name):
    folder = bench.input("skills") / "sets" / name
    lines = (folder / "queries.jsonl").read_text("utf-8").split("\n")
    return folder / "skills", [json.loads(line) for line in lines if line]


def merged(bench, *folders):
    root = bench.scratch()
    for folder in folders:
        shutil.copytree(folder, root, dirs_exist_ok=True)
    return root


def searcher(cli):
    assert cli("index").returncode == 0
    client = cli.mcp()
    client.call("task_pipeline", task="start")
    return lambda query: listed_ids(client.call("guidance", operation="search", query=query))


def baseline(cli, queries):
    with App(env=cli.env, cwd=cli.cwd) as app:
        entries = [each for each in app.services().get(Library).entries if each.kind == "skill"]
    documents = {}
    for entry in entries:
        about = f"{entry.id.replace('-', ' ')}: {entry.description}"
        documents[entry.id] = about, about, Path(entry.path).read_text("utf-8")
    return simple_hybrid(cli, documents, [each["query"] for each in queries], 0.5)


def mean_ndcg(found, queries):
    pairs = zip(found, queries, strict=True)
    return statistics.mean(ndcg(ids, set(each["relevant"])) for ids, each in pairs)


def run(bench):
    for name, (alone, among) in TARGETS.items():
        skills, queries = load(bench, name)
        for pool, target in (([], alone), ([bench.input("skills") / "pool"], among)):
            root = merged(bench, skills, *pool)
            with bench.cli(bench.project(), AGENT_GUIDANCE_ROOT=str(root)) as cli:
                search = searcher(cli)
                found = [search(each["query"]) for each in queries]
                label = f"{name}{' among 1,000 distractors' * bool(pool)}"
                bench.report(
                    f"Skills, NDCG@10: {label}", mean_ndcg(found, queries), at_least=target
                )
                bench.report("The simple hybrid", mean_ndcg(baseline(cli, queries), queries))
                if not pool:
                    refused = statistics.mean(not search(query) for query in OFF_TOPIC)
                    lost = statistics.mean(not ids for ids in found)
                    bench.report(
                        f"Off-topic queries refused: {name}", 100 * refused, "%", at_least=90
                    )
                    bench.report(f"Real queries refused: {name}", 100 * lost, "%", at_most=2)
                elif name == "skillsbench":
                    short = [each["query"] for each in load(bench, "addy")[1]]
                    long = [f"{each['query']}." for each in queries]
                    bench.report(
                        "Skill search at 1,200", median_ms(search, short), "ms", at_most=12
                    )
                    bench.report("The same with a page-long query", median_ms(search, long), "ms")
