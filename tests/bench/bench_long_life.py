"""One daemon over 50 small projects and a worktree of each: what it holds, and what it gives back.

Inputs: `django`, whose packages serve as the projects; `models`. `projects=N` changes the number.
Linux only.
"""

import os
import shutil
import subprocess
import time
from pathlib import Path

import psutil
from agent_guidance.testing import commit
from harness import rss_mb

QUIET_SECONDS = 75


def inotify_instances(pid):
    links = [file for file in Path(f"/proc/{pid}/fd").iterdir() if file.is_symlink()]
    return sum(os.path.realpath(file).endswith("inotify") for file in links)


def make_projects(bench, count):
    packages = sorted(each.parent for each in bench.input("django").glob("django/**/__init__.py"))
    small = [each for each in packages if 4 <= len(list(each.glob("*.py"))) <= 30]
    for number in range(count):
        project = bench.scratch() / f"project{number}"
        (project / "app").mkdir(parents=True)
        for file in small[number % len(small)].glob("*.py"):
            shutil.copy(file, project / "app")
        commit(project)
        tree = project.with_name("tree")
        subprocess.run(["git", "worktree", "add", "-q", tree], cwd=project, check=True)
        yield from (project, tree)


def work_in(cli, folder):
    client = cli.mcp(cwd=folder)
    replies = [
        client.call("task_pipeline", task="fix the validation of field names"),
        client.call("project_context", operation="architecture"),
        client.call("project_context", operation="search", query="how is the value checked"),
        client.call("project_context", operation="references", query="self"),
        client.call("create_memory", title="Names", content="Field names are checked twice."),
        client.call("search_memories", query="field names"),
        client.call("create_tasks", tasks=[{"name": "Check the names"}]),
    ]
    client.close()
    failed = [reply for reply in replies if reply.partition(":")[0].isupper()]
    assert not failed, failed


def report(bench, pid, when):
    process = psutil.Process(pid)
    bench.report(f"Daemon {when}", rss_mb(pid), "MB", at_most=300)
    bench.report(f"inotify instances {when}", inotify_instances(pid), at_most=8)
    bench.report(f"Open files {when}", process.num_fds())
    bench.report(f"Threads {when}", process.num_threads())


def run(bench):
    count = int(bench.option("projects", 50))
    folders = list(make_projects(bench, count))
    with bench.cli(folders[0]) as cli:
        staying = cli.mcp()
        assert cli("index").returncode == 0
        pid, peak = cli.daemon_pid(), 0
        work_in(cli, folders[0])
        report(bench, pid, "with one project")
        for folder in folders[1:]:
            work_in(cli, folder)
            peak = max(peak, rss_mb(pid))
        report(bench, pid, f"after {count} projects and their worktrees")
        bench.report("Its peak on the way", peak, "MB", at_most=300)
        time.sleep(QUIET_SECONDS)
        report(bench, pid, f"{QUIET_SECONDS} idle seconds later")
        cache = Path(cli.env["AGENT_GUIDANCE_HOME"], "cache")
        size = sum(file.stat().st_size for file in cache.rglob("*") if file.is_file())
        bench.report("Cache folder", size / 1e6, "MB")
        staying.close()
