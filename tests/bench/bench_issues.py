"""Real issues: does the briefing name a file, and a definition, that the fix changed?

Inputs: `issues`, a folder with issues.jsonl; `weights`, the `work` folder of `nox -s fit --
briefing`, so that each repository is ranked by weights that never saw it. `only=a,b` picks
repositories, `most=N` takes N issues of each, evenly spread, and `shallow=1` leaves out history.
`days=N` saves indexing: issues within N days of each other are all asked at the first one's commit.
`model=NAME` turns the embedding model on, which the ranking uses only where history is short.
"""

import json
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from bench_output import token_counter
from harness import listed_ids

sys.path.append(str(Path(__file__).parents[2] / "tools/fit"))
from _changes import git, read_issues, snapshots

TARGETS = {"Python": (66, 90, 60), "other languages": (66, 88, 55)}
MEASURES = "File@1", "File@5", "Definition@5"


def holds_change(cli, hit, lines):
    """Whether a hit is a definition that holds a changed line; a class, outside its methods."""
    path, _, line = hit.rpartition(":")
    if path not in lines:
        return False
    answer = cli("call", "project_context", "operation=symbols", f"path={path}", "--json")
    symbols = json.loads(answer.stdout)["symbols"] if answer.returncode == 0 else []
    for own in (each for each in symbols if each["line"] == int(line)):
        members = [
            each
            for each in symbols
            if own["kind"] not in ("function", "method")
            and each["kind"] in ("function", "method")
            and own["line"] < each["line"] <= own["end_line"]
        ]
        for changed in lines[path]:
            around = [
                each for each in (own, *members) if each["line"] <= changed <= each["end_line"]
            ]
            if around == [own]:
                return True
    return False


def index_commit(bench, cli, project, commit):
    if bench.option("shallow", ""):
        (project / ".git/shallow").write_text(f"{commit}\n")
    subprocess.run(["git", "checkout", "-qf", commit], cwd=project, check=False)
    assert cli("index").returncode == 0


def briefings(bench, name, folder, issues):
    """Check out each issue's commit in turn, and give its row of results."""
    git(folder, "clone", "-qsn", ".", str(project := bench.scratch()))
    env = {"AGENT_GUIDANCE_SEARCH_MODEL": bench.option("model", "none")}
    if bench.option("weights", ""):
        weights = bench.input("weights") / f"without-{name}.json"
        env["AGENT_GUIDANCE_CODE_BRIEFING_WEIGHTS"] = str(weights)
    count = token_counter(bench)
    with bench.cli(project, **env) as cli:
        client = cli.mcp()
        indexed = None
        for issue in issues:
            if issue.commit != indexed:
                index_commit(bench, cli, project, indexed := issue.commit)
            start = time.perf_counter()
            briefing = client.call("task_pipeline", task=issue.text, timeout=60)
            took = (time.perf_counter() - start) * 1000
            section = briefing.partition("## Code\n")[2].partition("\n\n")[0]
            hits = listed_ids(section)
            files = list(dict.fromkeys(hit.rpartition(":")[0] for hit in hits))
            row = {f"File@{k}": not issue.lines.keys().isdisjoint(files[:k]) for k in (1, 5)}
            row["Definition@5"] = any(holds_change(cli, hit, issue.lines) for hit in hits[:5])
            row |= {"sure": "\nFairly sure" in section, "ms": took, "tokens": count(briefing)}
            if re.search(r"\n\d+\t", section):
                row["quoted"] = holds_change(cli, hits[0], issue.lines)
            if bench.option("show", ""):
                print(f"\n=== {issue.id} {row} {list(issue.lines)}\n{briefing}", flush=True)
            yield row


def share(rows, key):
    return 100 * statistics.mean([row[key] for row in rows] or [0])


def run(bench):
    groups = defaultdict(list)
    for name, (folder, issues) in read_issues(bench.input("issues") / "issues.jsonl").items():
        if name not in bench.option("only", name).split(","):
            continue
        most = min(int(bench.option("most", len(issues))), len(issues))
        chosen = [issues[n * len(issues) // most] for n in range(most)]
        if days := float(bench.option("days", 0)):
            chosen = [issue for group in snapshots(folder, chosen, days) for issue in group]
        rows = list(briefings(bench, name, folder, chosen))
        is_python = any(path.endswith(".py") for path in issues[0].lines)
        groups["Python" if is_python else "other languages"] += rows
        counts = " / ".join(str(sum(row[key] for row in rows)) for key in MEASURES)
        took = statistics.median(row["ms"] for row in rows)
        target = 100 if name == "django" else None
        bench.report(f"{name} ({counts} of {len(rows)}): a briefing", took, "ms", at_most=target)
    for group, rows in groups.items():
        for key, target in zip(MEASURES, TARGETS[group], strict=True):
            bench.report(
                f"{len(rows)} issues, {group}: {key}", share(rows, key), "%", at_least=target
            )
    rows = [row for each in groups.values() for row in each]
    sure, quoted = [row for row in rows if row["sure"]], [row for row in rows if "quoted" in row]
    bench.report("Briefings that are sure", share(rows, "sure"), "%")
    bench.report("Of those, the first file is right", share(sure, "File@1"), "%")
    bench.report("Briefings that quote a definition", 100 * len(quoted) / len(rows), "%")
    bench.report("Of those, the fix changed it", share(quoted, "quoted"), "%")
    tokens = [row["tokens"] for row in rows]
    bench.report("Briefings for issues, median", statistics.median(tokens), "tokens")
    bench.report("The same, largest", max(tokens), "tokens", at_most=2000)
