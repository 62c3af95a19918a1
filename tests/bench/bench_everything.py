"""Every tool and operation through MCP, the CLI and the Python API, and every command.

Small is a project of two files, with ten tasks, five memories and five patterns. Large is
`django=FOLDER` with 2,000 tasks and 1,000 each of the others. Cold is the first call of a new
daemon, with the indexes on disk. It prints tables of its own, in milliseconds.
"""

import itertools
import json
import re
import shutil
import time

from agent_guidance import App
from agent_guidance.testing import commit, write_files
from harness import median_ms

FILE, SYMBOL = "django/utils/text.py", "slugify"
SMALL = {
    FILE: f"def {SYMBOL}(text):\n    return clean(text)\n\n"
    f"def clean(text):\n    return {SYMBOL}(text)\n",
    "README.md": "# Text",
}
TOPICS = ["login", "cache", "migration", "template", "upload", "admin", "timezone", "session"]
TASK = "Fix the login form's cache headers {n}"
STACK = "django@5+python"
# `{n}` is new in each call; `{task}` and the like are ids; `{made}` is what the row above made.
CALLS = [
    ("task_pipeline", {"task": TASK}),
    ("check_changes", {}),
    *(
        (f"guidance {name}", {"query": TASK})
        for name in ("search", "recommend", "reason", "precode", "verify", "workflow")
    ),
    ("guidance list", {}),
    ("guidance get", {"identifier": "api-design", "include_content": True}),
    ("guidance feedback", {"identifier": "api-design", "rating": 4}),
    ("project_context search", {"query": TASK}),
    *(
        (f"project_context {name}", {"relative_path": FILE})
        for name in ("read", "symbols", "structure")
    ),
    *(
        (f"project_context {name}", {"query": SYMBOL})
        for name in ("references", "callers", "callees")
    ),
    *((f"project_context {name}", {}) for name in ("tree", "diff", "snapshot", "architecture")),
    *(
        (f"ui_ux {name}", {"query": "banking dashboard {n}"})
        for name in ("search", "design_system", "slides")
    ),
    ("kg_search", {"query": SYMBOL}),
    ("kg_context", {"query": SYMBOL}),
    ("kg_node", {"id": f"{FILE}::{SYMBOL}"}),
    ("kg_impact", {"id": f"{FILE}::{SYMBOL}"}),
    ("kg_path", {"from": f"{FILE}::{SYMBOL}", "to": FILE}),
    ("kg_status", {}),
    ("list_projects", {}),
    ("get_project", {"id": "Work"}),
    ("create_project", {"name": "P{n}", "description": "More"}),
    ("update_project", {"id": "Work", "description": "All {n}"}),
    ("delete_project", {"id": "{made}", "confirm": True}),
    ("list_tasks", {}),
    ("next_task", {}),
    ("get_task", {"id": "{task}"}),
    ("create_tasks", {"projectId": "Work", "tasks": '[{{"name": "A{n}"}}, {{"name": "B{n}"}}]'}),
    ("create_task", {"projectId": "Work", "name": "T{n}", "details": "Do it"}),
    ("update_task", {"id": "{task}", "details": "Now {n}"}),
    ("delete_task", {"id": "{made}", "confirm": True}),
    ("list_subtasks", {"taskId": "{task}"}),
    ("get_subtask", {"id": "{subtask}"}),
    ("create_subtask", {"taskId": "{task}", "name": "S{n}", "details": "Do it"}),
    ("update_subtask", {"id": "{subtask}", "details": "Now {n}"}),
    ("delete_subtask", {"id": "{made}", "confirm": True}),
    ("list_memories", {}),
    ("search_memories", {"query": TASK}),
    ("get_memory", {"id": "{memory}"}),
    ("create_memory", {"title": "M{n}", "content": "The limit is {n} a day"}),
    ("update_memory", {"id": "{memory}", "content": "The port is {n}"}),
    ("delete_memory", {"id": "{made}", "confirm": True}),
    ("store_pattern", {"code": "retry(times={n})", "tech_stack": STACK}),
    ("find_patterns", {"query": TASK, "tech_stack": STACK}),
    ("add_feedback", {"pattern_id": "{pattern}", "success": True}),
    ("workflow_gate", {"action": "status"}),
    ("require_edit_approval", {}),
    ("session_continuity save", {"task": TASK}),
    *((name, {}) for name in ("usage_report", "token_stats", "health_check", "diagnose")),
]
COMMANDS = [
    "--help",
    "brief fix the login",
    "check",
    "status",
    "search login",
    "memories list",
    "index",
    "doctor",
    "daemon status",
    "plugins list",
    "session-start",
    "re-gate",
    "tasks",
    "patterns list",
    "skills list",
    "kg status",
    "kg sync --build",
    "setup --dry-run --clients all",
    "tokens list",
    "run -- true",
]


def stock(cli, size):
    """Fill the stores, and give an id of each kind."""
    client = cli.mcp()

    def first_id(reply):
        return re.search(r'(?:id: |_id":")([\w-]+)', reply)[1]

    client.call("create_project", name="Work", description="All of it")
    for start in range(0, 2 * size, 500):
        names = [
            f"Rework {TOPICS[n % 8]} step {n}" for n in range(start, min(start + 500, 2 * size))
        ]
        client.call("create_tasks", projectId="Work", tasks=[{"name": name} for name in names])
    for n in range(size):
        topic = TOPICS[n % 8]
        memory = client.call(
            "create_memory",
            title=f"{topic} {n}",
            content=f"The {topic} limit of zone {n} is {n * 7}",
        )
        pattern = client.call(
            "store_pattern", code=f"def {topic}_{n}(request): pass", tech_stack=STACK
        )
    task = first_id(client.call("create_task", projectId="Work", name="Main", details="Do it"))
    subtask = first_id(client.call("create_subtask", taskId=task, name="Part", details="Do it"))
    assert cli("kg", "sync", "--build").returncode == 0
    client.call("kg_search", query=SYMBOL)
    assert cli("index").returncode == 0
    return {
        "task": task,
        "subtask": subtask,
        "memory": first_id(memory),
        "pattern": first_id(pattern),
    }


def measure(bench, project, size):
    numbers, made, rows = itertools.count(), [], {}
    with bench.cli(project) as cli:
        ids = stock(cli, size)

        def timed(label, template, send, times):
            tool, _, operation = label.partition(" ")

            def once(_):
                known = {**ids, "n": next(numbers), "made": made.pop() if "delete" in tool else ""}
                arguments = {
                    k: v.format(**known) if isinstance(v, str) else v for k, v in template.items()
                }
                reply = send(tool, arguments | ({"operation": operation} if operation else {}))
                assert not re.match(r"[A-Z_]{6,}: ", reply), f"{label}: {reply}"
                made.extend(re.findall(r"\Aid: (\S+)", reply) if "create" in tool else ())

            return median_ms(once, range(times))

        def by_cli(tool, arguments):
            done = cli(
                "call",
                tool,
                *(
                    f"{k}={v if isinstance(v, str) else json.dumps(v)}"
                    for k, v in arguments.items()
                ),
            )
            return done.stdout or done.stderr

        cli("re-gate")
        for label, template in CALLS:
            cli.close()
            client = cli.mcp()

            def by_mcp(tool, arguments, client=client):
                return client.call(tool, **arguments)

            cold = timed(label, template, by_mcp, 1)
            time.sleep(0.3)
            rows[label] = [
                cold,
                timed(label, template, by_mcp, 9),
                timed(label, template, by_cli, 3),
            ]
        commands = {
            line: median_ms(lambda _, line=line: cli(*line.split()), range(5)) for line in COMMANDS
        }
        cli.close()
        with App(env=cli.env, cwd=project) as app:
            for label, template in CALLS:
                rows[label].append(timed(label, template, lambda *call: app.call(*call).text, 9))
    return rows, commands


def table(head, small, large):
    print(f"\n| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for label in small:
        cells = [f"{ms:,.{int(ms < 10)}f}" for ms in (*small[label], *large[label])]
        print(f"| `{label}` | {' | '.join(cells)} |")


def run(bench):
    commit(project := write_files(bench.scratch(), SMALL))
    small, small_commands = measure(bench, project, 5)
    commit(project := shutil.copytree(bench.input("django"), bench.scratch() / "django"))
    large, large_commands = measure(bench, project, 1000)
    ways = "MCP cold", "MCP", "CLI", "Python"
    table(
        ["Call", *(f"{size} {way}" for size in ("Small:", "Large:") for way in ways)], small, large
    )
    table(
        ["Command", "Small", "Large"],
        *({k: [v] for k, v in each.items()} for each in (small_commands, large_commands)),
    )
