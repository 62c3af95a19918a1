"""The tracker on the files store, at 10,000 tasks."""

import json
import random
import time

from agent_guidance import App, SectionRequest
from harness import listed_ids, median_ms, rss_mb

WORDS = [f"{a}{b}" for a in ("pay", "log", "map", "key", "net", "job") for b in range(400)]


def fill(project, size):
    """Write the files of ten projects, as a clone would bring them; give the tasks' folder."""
    chance, root = random.Random(1), project / ".agent-guidance/tasks"

    def write(collection, id_, record):
        (root / collection).mkdir(parents=True, exist_ok=True)
        text = json.dumps({"format": 1, "record": record}, indent=2)
        (root / collection / f"{id_}.json").write_text(text)

    for number in range(10):
        write("projects", f"p{number}", {"name": f"Project {number}"})
    for number in range(size):
        record = {
            "name": f"{' '.join(chance.sample(WORDS, 4))} {number}",
            "details": " ".join(chance.sample(WORDS, 30)),
            "projectId": f"p{number * 10 // size}",
            "parentId": f"t{number - number % 5}" if number % 5 else None,
            "dependsOn": [f"t{chance.randrange(number - number % 5)}"]
            if number > 5 and number % 3 == 0
            else [],
            "status": chance.choice(["pending", "pending", "done"]),
            "priority": chance.randint(1, 10),
            "createdAt": f"2026-01-01T00:00:00.{number:06}Z",
        }
        write("tasks", f"t{number}", record)
    return root / "tasks"


def measure(bench, size, target=None):
    project = bench.project()
    folder = fill(project, size)
    # Files under two seconds old are read again at each start, as their times prove nothing yet.
    time.sleep(2)

    def report(work, action, repeats=40, **goal):
        bench.report(f"{work}, {size:,} tasks", median_ms(action, range(repeats)), "ms", **goal)

    def call(tool, **arguments):
        text = client.call(tool, **arguments)
        assert text.startswith("id: ") or listed_ids(text), text
        return text

    def edit_and_get(number):
        file = folder / f"t{number}.json"
        file.write_text(file.read_text().replace('"name": "', '"name": "edited '))
        assert "edited" in call("get_task", id=f"t{number}")

    with bench.cli(project) as cli:
        for start in ("after a clone", "after a restart"):
            cli.close()
            client = cli.mcp()
            report(f"First list {start}", lambda _: call("list_tasks"), 1)
        new = {"projectId": "p3", "details": "Something to do"}
        report(
            "Create a task", lambda n: call("create_task", name=f"new {n}", **new), at_most=target
        )
        report("List a page", lambda _: call("list_tasks"), at_most=target)
        handle = call("list_tasks", includeCompleted=False).rpartition("handle=")[2]
        report("List the next page", lambda _: call("more", handle=handle), at_most=target)
        report("Finish a task", lambda n: call("update_task", id=f"t{n}", completed=True))
        report("Edit a file, then get its task", edit_and_get)
        report("Next task", lambda _: call("next_task"), 15)
        report("Claim the next task", lambda _: call("next_task", claim=True), 15)
        bench.report(f"Memory of the daemon, {size:,} tasks", rss_mb(cli.daemon_pid()), "MB")


def pages(bench, size):
    """The parts of shared pages, called in process as the daemon calls them."""
    fill(project := bench.project(), size)
    with bench.cli(project) as cli, App(env=cli.env, cwd=project) as app:

        def ask(place, task="", **options):
            [section] = [each for each in app.sections(place) if each.name == "Tasks"]
            return section.function(SectionRequest(task=task, options=options), app.services())

        version = ask("dashboard")["version"]
        for work, action in {
            "The dashboard's tasks": lambda _: ask("dashboard"),
            "The same while nothing changes": lambda _: ask("dashboard", version=version),
            "Related tasks for a briefing": lambda n: ask("briefing", " ".join(WORDS[n::300])),
        }.items():
            bench.report(f"{work}, {size:,} tasks", median_ms(action, range(15)), "ms")


def run(bench):
    measure(bench, 10_000, target=8)
    pages(bench, 2_000)
