"""Whether users' words find the catalog's skills, and whether real tasks are spared the others.

The tasks in catalog_tasks.jsonl and catalog_short_tasks.jsonl are model-labelled, written from the
skills' names alone. The offer is fitted on the first file and on half of the second, whose other
half is used here. `subjects` and `issues` add the real tasks that the fit holds out, and `eval` the
queries of code search. `model=none` measures with keywords only.
"""

import collections
import json
import statistics
import sys
from pathlib import Path

from bench_skills import OFF_TOPIC, searcher
from harness import listed_ids

sys.path.append(str(Path(__file__).parents[2] / "tools/fit"))
from _real_tasks import on_topic, with_issues, with_subjects

REAL = {"issue": "issues", "title": "issue titles", "subject": "commit subjects"}


def read_rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def offered(client, task):
    briefing = client.call("task_pipeline", task=task, timeout=60)
    return listed_ids(briefing.partition("## Skills")[2].partition("\n\n")[0])


def written_tasks(bench, cli):
    tasks = read_rows(Path(__file__).with_name("catalog_tasks.jsonl"))
    short = read_rows(Path(__file__).with_name("catalog_short_tasks.jsonl"))[1::2]
    search, client = searcher(cli), cli.mcp()
    for name, find, target in (
        ("search", search, 92),
        ("briefing", lambda q: offered(client, q), 85),
    ):
        for kind, asked in (("tasks", tasks), ("short tasks", short)):
            found = [
                not set(each["relevant"]).isdisjoint(find(each["query"])[:3]) for each in asked
            ]
            label = f"Catalog, {name}: a fitting skill in the top three, {len(asked)} {kind}"
            bench.report(label, 100 * statistics.mean(found), "%", at_least=target)
        refused = statistics.mean(not find(query) for query in OFF_TOPIC)
        label = f"Catalog, {name}: off-topic requests that get none"
        bench.report(label, 100 * refused, "%", at_least=90)


def real_tasks(bench, cli):
    """An offer that nobody labelled counts as off topic."""
    issues = read_rows(bench.input("issues") / "issues.jsonl")
    results = collections.defaultdict(list)
    for repository in (*with_issues(issues), *with_subjects(bench.input("subjects"))):
        if repository.held_out:
            client = cli.mcp(cwd=repository.checkout(bench.scratch()))
            for kind, id_, text in repository.asked():
                results[kind].append([skill in on_topic(id_) for skill in offered(client, text)])
    for kind, name in REAL.items():
        offers = [is_right for each in results[kind] for is_right in each]
        label = f"{len(results[kind]):,} held-out {name} that get a skill"
        bench.report(label, 100 * statistics.mean(map(bool, results[kind])), "%", at_most=20)
        right = 100 * statistics.mean(offers or [1])
        bench.report(f"Of those {len(offers)} offers, on topic", right, "%", at_least=90)


def code_queries(bench, cli):
    files = sorted((bench.input("eval") / "code-search").glob("*.jsonl"))
    queries = [row["query"] for file in files for row in read_rows(file)]
    shown = statistics.mean("## Skills" in cli("search", query).stdout for query in queries)
    bench.report(f"`search`: of {len(queries)} queries about code, get a skill", 100 * shown, "%")


def run(bench):
    env = {"AGENT_GUIDANCE_PLUGINS_ONLY": "search,stack,rules,skills,pipeline"}
    if model := bench.option("model", ""):
        env["AGENT_GUIDANCE_SEARCH_MODEL"] = model
    with bench.cli(bench.project(), **env) as cli:
        written_tasks(bench, cli)
        real_tasks(bench, cli)
        code_queries(bench, cli)
