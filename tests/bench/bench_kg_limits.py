"""The knowledge graph's limits, tried as in the topic `limits`, and with its options."""
# ruff: noqa: E501

import json
import sys

import bench_limits
from bench_limits import KIB, MIB, Limit, functions, imported, nested, text

CONNECTOR = """
import json, sys, time
from agent_guidance_kg.protocol import seal
def send(**message): print(json.dumps(message))
def page(id, text="", **more):
    return seal({"id": f"wiki:page:{id}", "kind": "page", "rev": "1", "title": "quokka",
        "rev_time": "2025-01-01T00:00:00Z", "body": {"format": "text", "text": text}, **more})
def sized(id, size):
    room = size - len(json.dumps(page(id))) - 1
    send(**page(id, ("lorem ipsum " * (room // 12 + 1))[:room]))
def folder(id, size):
    for each in range(size): send(**page(f"{id}/{each}"))
    send(type="listing", scope=f"wiki:page:{id}/", complete=True, count=size)
send(type="hello", protocol="kg/1", connector="wiki", version="1")
"""


def harness(t, **source):
    sources = [{"id": "wiki", "label": {"level": "internal"}, **source}]
    t.write("harness.yaml", "name: bench\nrepos: []\n")
    t.write("knowledge.yaml", json.dumps({"version": 1, "project": "bench", "sources": sources}))


def connector(body, *, syncs=1, **source):
    """Sync and build from a program that runs `body`, in which `n` is the size."""

    def attempt(t, n):
        t.write("wiki.py", f"{CONNECTOR}n = {n}\n{body}\nsend(type='closed', status='ok')")
        harness(t, connector="exec", command=[sys.executable, "wiki.py"], **source)
        return [t.run("kg", "sync", "--build") for _ in range(syncs)][-1]

    return attempt


def repository(make, *query):
    def attempt(t, n):
        harness(t, connector="git", path=imported(t.root / "app", make(n)))
        return t.run("kg", "sync", "--build") + t.run("kg", "query", *query)

    return attempt


def plan(make):
    def attempt(t, n):
        harness(t, connector="harness")
        t.write("plans/active/feed.yaml", make(n))
        return t.run("kg", "sync", "--build") + t.call("kg_node", id="plan:feed")

    return attempt


def impact(t, n):
    repository(lambda _: [{f"f{each}.md": "# A" for each in range(n)}], "status")(t, n)
    return t.call("kg_impact", paths=[f"f{each}.md" for each in range(n)])


def graph(t):
    """Give what the graph holds. After a refused sync, its reply also says that it is behind."""
    lines = t.call("kg_search", query="quokka").splitlines()
    return "\n".join(line for line in lines if not line.startswith("behind: "))


# fmt: off
LIMITS = [
    Limit("kg: bytes of a file", 512 * KIB, repository(lambda n: [{"a.py": functions(n)}], "impact", "a.py"), "calls on values", "512 KiB"),
    Limit("kg: commits", 2_000, repository(lambda n: ({"a.md": str(k)} for k in range(n)), "node", "a.md"), "commits 2,000", "commits 2,000"),
    Limit("kg: paths of a commit", 100, repository(lambda n: [{f"{k}.md": "" for k in range(n)}], "status"), "101 references", "101 references"),
    Limit("kg: bytes of YAML", 2 * MIB, plan(lambda n: text(n, "id: feed\ncontext: |\n").replace("\nl", "\n ")), "id: plan:feed", "2,097,152 bytes", graph),
    Limit("kg: levels of YAML", 64, plan(lambda n: f"id: feed\nrisks: {nested(n - 1)}"), "id: plan:feed", "64 levels"),
    Limit("kg: values of YAML", 500_000, plan(lambda n: f"id: feed\nrisks: {[1] * (n - 5)}"), "id: plan:feed", "500,000 values"),
    Limit("kg: paths of kg_impact", 5_000, impact, "0 dependents", "5,000"),
    Limit("kg: bytes of a line", 16 * MIB, connector("sized(n, n)"), "exit 0", "16,777,216 bytes", graph),
    Limit("kg: levels of a message", 64, connector("send(type='state', cursor=eval('[' * n + ']' * n))"), "exit 0", "64 levels"),
    Limit("kg: listings", 10_000, connector("for k in range(n): folder(k, 10)"), "exit 0", "10,000 listings", graph, slow=True),
    Limit("kg: bad lines", 1_000, connector("send(**page(n)); print('?\\n' * n)"), "changed 1", "1,000 bad lines", graph),
    Limit("kg: bytes on stderr", 256 * MIB, connector("send(**page(n)); sys.stderr.writelines(['.' * 4096] * (n // 4096) + ['.' * (n % 4096)])"), "exit 0", "on stderr", graph),
    Limit("kg: bytes of a cursor", 128_000, connector("send(type='state', cursor='.' * (n - 2))", syncs=2), "exit 0", "128,000 bytes"),
    Limit("kg: seconds of a run", 1, connector("time.sleep(n)", timeout=3), "exit 0", "timed out", step=3),
    Limit("kg: lines of a run", 1_000_000, connector("folder(n, n - 3)"), "exit 0", "1,000,000 lines", graph, slow=True),
    Limit("kg: bytes of a run", 1_023, connector("for k in range(n): sized(f'{n}/{k}', 1 << 20)"), "exit 0", "1,073,741,824 bytes", graph, slow=True),
]
# fmt: on


def run(bench):
    bench_limits.run(bench, LIMITS)
