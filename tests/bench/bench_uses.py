"""`callers` against each language's own tools, on 200 symbols of a repository drawn at random.

Inputs: `repositories`, a folder of source trees; `truth`, with `<name>.jsonl` for each one to
measure (see `truth/README.md`); optionally `only=NAME,NAME`, `explain=1` to list each miss, and
`codegraph`, where npm installed @colbymchenry/codegraph. Tokens are GPT-2's.

Symbols are drawn from outside test files, and overloads count as one. A file that uses a symbol is
"in the reply" if the reply lists it, on any page, other than as something else. A resolved line
is true if the tool resolves a name on it to the symbol; lines for which it has no answer are not
counted either way.
"""

import collections
import json
import os
import random
import re
import shutil
import statistics
import subprocess
from importlib import metadata

from agent_guidance import App
from agent_guidance.testing import commit
from bench_output import token_counter
from bench_peers import QUIET, served

DRAWN = 200
PLUGINS = ("code", "search", "stack")
TEST = re.compile(r"(^|/)_*(tests?|testing|benches|examples?)_*/|[._]test\.|(^|/)test_")
PATH = re.compile(r"[\w./@+\[\]-]+\.\w+(?=:\d)")


class Truth:
    def __init__(self, file):
        rows = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
        at = {(r[1], r[2], r[3].rpartition(".")[2]): (r[1], r[3]) for r in rows if r[0] == "symbol"}
        only = {place[:2]: symbol for place, symbol in at.items()}
        words = {place[2] for place in at}
        self.uses = {symbol: set() for symbol in at.values()}
        self.answered = collections.defaultdict(set)
        for _, path, line, word, target, target_line in (r for r in rows if r[0] == "use"):
            if target is not None:
                self.answered[word].add((path, line))
            # Under an alias, the word is not the symbol's.
            renamed = (
                only.get((target, target_line)) if word not in words and path != target else None
            )
            if symbol := at.get((target, target_line, word)) or renamed:
                self.uses[symbol].add((path, line))
        for _, path, line, word, target, _ in (r for r in rows if r[0] == "use"):
            if target is None:
                self.answered[word].discard((path, line))
        symbols = sorted(each for each in self.uses if not TEST.search(each[0]))
        self.drawn = random.Random(0).sample(symbols, min(DRAWN, len(symbols)))


def places(*lists):
    return {(e["path"], n) for each in lists for e in each for n in e.get("lines") or [e["line"]]}


def measure(truth, app, count, explain):
    totals, tokens = collections.Counter(), []
    for path, name in truth.drawn:
        reply = app.call("project_context", operation="callers", query=f"{path}::{name}")
        text, data = reply.text, reply.data or {}
        symbols = data.get("definitions", ())
        resolved = places(*(e[key] for e in symbols for key in ("callers", "uses", "imports")))
        others = (e[key] for e in symbols for key in ("through", "routes"))
        listed = resolved | places(data.get("possible", ()), data.get("text", ()), *others)
        true = truth.uses[path, name]
        false = (resolved & truth.answered[name.rpartition(".")[2]]) - true
        files = {file for file, _ in true}
        absent, unresolved = (files - {file for file, _ in each} for each in (listed, resolved))
        totals.update(files=len(files), absent=len(absent), unresolved=len(unresolved))
        totals.update(true=len(resolved & true), false=len(false), claimed=len(resolved))
        tokens.append(count(text))
        if explain:
            lost = [min(e for e in true if e[0] == file) for file in sorted(unresolved)]
            for place in [*lost[:3], *sorted(false)[:3]]:
                fault = "false" if place in false else "absent" if place[0] in absent else "unsure"
                print(
                    f"{fault} {name} {place[0]}:{place[1]} ({len(lost)} files, {len(false)} false)"
                )
    return totals, statistics.median(tokens)


def codegraph(bench, name, project, truth, count):
    env = {"HOME": str(bench.scratch()), "PATH": os.environ["PATH"], **QUIET}
    program = bench.input("codegraph") / "node_modules/.bin/codegraph"
    subprocess.run(
        [program, "init"], env=env, cwd=project, input=b"", capture_output=True, check=True
    )
    env["CODEGRAPH_MCP_TOOLS"] = "search,callers"
    totals, tokens = collections.Counter(), []
    with served([program, "serve", "--mcp"], env, project) as client:
        for path, symbol in truth.drawn:
            word = symbol.rpartition(".")[2]
            asked = {"symbol": symbol, "file": path}
            if "not found" in client.call("codegraph_callers", **asked)[:300]:
                asked["symbol"] = word
            tokens.append(count(client.call("codegraph_callers", **asked)))
            lines = client.call("codegraph_callers", **asked, limit=100).splitlines()
            listed = {m[0] for line in lines if line.startswith("- ") for m in PATH.finditer(line)}
            files = {file for file, _ in truth.uses[path, symbol]}
            answered = {file for file, _ in truth.answered[word]}
            totals.update(files=len(files), found=len(files & listed))
            totals.update(false=len((listed & answered) - files))
    bench.report(
        f"{name}, codegraph: files in the reply", 100 * totals["found"] / totals["files"], "%"
    )
    right = 100 * totals["found"] / max(totals["found"] + totals["false"], 1)
    bench.report(f"{name}, codegraph: listed files that are true", right, "%")
    bench.report(f"{name}, codegraph: median reply", statistics.median(tokens), "tokens")


def run(bench):
    count, only = token_counter(bench), bench.option("only", "")
    for file in sorted(bench.input("truth").glob("*.jsonl")):
        if only and file.stem not in only.split(","):
            continue
        name, truth = file.stem, Truth(file)
        source = bench.input("repositories") / name
        commit(project := shutil.copytree(source, bench.scratch() / name, symlinks=True))
        home = str(bench.scratch())
        env = {"HOME": home, "AGENT_GUIDANCE_HOME": home, "AGENT_GUIDANCE_SEARCH_MODEL": "none"}
        plugins = [metadata.entry_points(group="agent_guidance")[each].load() for each in PLUGINS]
        with App(plugins, env=env, cwd=project) as app:
            while app.call("project_context", operation="callers", query="a").error == "INDEXING":
                continue
            totals, tokens = measure(truth, app, count, bench.option("explain", ""))
        files, judged = totals["files"], totals["true"] + totals["false"]
        work = f"{name}: of {files:,} files that use a symbol"
        bench.report(
            f"{work}, in the reply", 100 - 100 * totals["absent"] / files, "%", at_least=99
        )
        bench.report(
            f"{work}, resolved", 100 - 100 * totals["unresolved"] / files, "%", at_least=85
        )
        work = (
            f"{name}: of {judged:,} resolved lines ({totals['claimed'] - judged:,} more unjudged)"
        )
        bench.report(f"{work}, true", 100 * totals["true"] / judged, "%", at_least=98)
        bench.report(f"{name}: median reply", tokens, "tokens", at_most=400)
        if bench.option("codegraph", ""):
            codegraph(bench, name, project, truth, count)
