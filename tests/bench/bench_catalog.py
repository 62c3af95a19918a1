"""Whether users' words find the catalog's skills.

The tasks in catalog_tasks.jsonl are model-labelled, written from the skills' names alone.
"""

import json
import statistics
from pathlib import Path

from bench_skills import OFF_TOPIC, searcher
from harness import listed_ids


def run(bench):
    lines = Path(__file__).with_name("catalog_tasks.jsonl").read_text("utf-8").splitlines()
    tasks = [json.loads(line) for line in lines]
    with bench.cli(bench.project()) as cli:
        search, client = searcher(cli), cli.mcp()

        def offered(task):
            return listed_ids(
                client.call("task_pipeline", task=task)
                .partition("## Skills")[2]
                .partition("\n\n")[0]
            )

        for name, find, target in (("search", search, 92), ("briefing", offered, 85)):
            found = [
                not set(task["relevant"]).isdisjoint(find(task["query"])[:3]) for task in tasks
            ]
            label = f"Catalog, {name}"
            bench.report(
                f"{label}: a fitting skill in the top three, {len(tasks)} tasks",
                100 * statistics.mean(found),
                "%",
                at_least=target,
            )
            refused = statistics.mean(not find(query) for query in OFF_TOPIC)
            bench.report(
                f"{label}: off-topic requests that get none", 100 * refused, "%", at_least=90
            )
