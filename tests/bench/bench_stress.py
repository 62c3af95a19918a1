"""Twenty clients on five projects, while the daemon is killed, the cache deleted, branches switched
and, with `small_disk=FOLDER` on a small file system of its own, the disk filled. Their
hooks brief them, learn fixes and keep the record of sessions meanwhile.

`calls=N` is the total; by default 100,000.
"""

import collections
import contextlib
import itertools
import json
import os
import random
import shutil
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from agent_guidance.testing import commit, write_files
from harness import listed_ids, rss_mb

# What a call may answer while the daemon is being killed or the disk is full.
EXCUSED = "DAEMON_LOST", "STORE_UNAVAILABLE", "IO_ERROR", "INDEXING"


class Site:
    """A project with two branches, and what clients were told is stored in it."""

    def __init__(self, folder, number):
        self.folder, self.number, self.lock = folder, number, threading.Lock()
        self.tasks, self.notes, self.branch = {}, {}, "left"
        files = {
            f"pkg/m{n}.py": f"def helper_{number}_{n}():\n    return {n}\n" for n in range(200)
        }
        commit(write_files(folder, files | {".gitignore": ".agent-guidance/\n"}))
        for branch in ("right", "left"):
            self.git("checkout", "-qb", branch, "main")
            source = f"from pkg.m1 import helper_{number}_1\n\n"
            source += f"def {branch}():\n    helper_{number}_1()\n"
            commit(write_files(folder, {f"{branch}.py": source}))

    def git(self, *words):
        subprocess.run(["git", *words], cwd=self.folder, check=True)

    def switch(self):
        with self.lock:
            self.branch = "left" if self.branch == "right" else "right"
            self.git("checkout", "-q", self.branch)


def act(client, site, name, dice):
    """Make one call; give its reply and whether that is right."""
    roll = dice.random()
    if roll < 0.04 or not site.tasks:
        reply = client.call("create_task", projectId="Work", name=name, details="Do it")
        if reply.startswith("id: "):
            site.tasks[reply.split()[1]] = name
        return reply, reply.startswith("id: ")
    if roll < 0.06 or not site.notes:
        reply = client.call("create_memory", title=name, content=f"The code word is {name}")
        if reply.startswith("id: "):
            site.notes[reply.split()[1]] = name
        return reply, reply.startswith("id: ")
    if roll < 0.45:
        id_, stored = dice.choice(list(site.tasks.items()))
        return (reply := client.call("get_task", id=id_)), stored in reply
    if roll < 0.55:
        id_, stored = dice.choice(list(site.notes.items()))
        return (reply := client.call("search_memories", query=stored)), id_ in listed_ids(reply)
    if roll < 0.75:
        with site.lock:
            reply = client.call(
                "project_context", operation="callers", query=f"helper_{site.number}_1"
            )
            return reply, f"{site.branch}.py" in reply and ("left.py" in reply) != (
                "right.py" in reply
            )
    if roll < 0.9:
        n = dice.randrange(200)
        reply = client.call(
            "project_context", operation="search", query=f"helper_{site.number}_{n}"
        )
        return reply, f"pkg/m{n}.py:1" in listed_ids(reply) or "index" in reply.lower()
    if roll < 0.98:
        reply = client.call("guidance", operation="search", query="reducing context size")
        return reply, "context-budget" in listed_ids(reply)[:3]
    return (reply := client.call("task_pipeline", task=f"Fix {name}")), reply.startswith(
        ("## ", "Not ready")
    )


def work_by_hooks(cli, site, session, name):
    """Play a turn in which a command is mended; give what was said, and whether that is right."""

    def send(event, **fields):
        fields |= {"hook_event_name": event, "session_id": session, "cwd": str(site.folder)}
        done = cli("hook", "--client", "claude-code", stdin=json.dumps(fields), cwd=site.folder)
        return f"exit {done.returncode}: {done.stdout}"

    def shell(command, error=""):
        fields = {"tool_name": "Bash", "tool_input": {"command": command}}
        if error:
            return send("PostToolUseFailure", error=f"Exit code 1\n{error}", **fields)
        return send("PostToolUse", tool_response={"stdout": ""}, **fields)

    said = [
        send("SessionStart", source="compact"),
        send("UserPromptSubmit", prompt=f"Make helper_{site.number}_7 return {name}"),
        send("SubagentStart", agent_id=name),
        send("PreToolUse", tool_name="Edit", tool_input={"file_path": "pkg/m7.py"}),
        shell("python app.py", "ModuleNotFoundError: No module named 'yaml'"),
        shell(f"pip install yaml_for_{site.number}"),
        shell("python app.py"),
        send("Stop"),
    ]
    # A hook may have nothing to say, but it never fails, and tells nothing of another project.
    text = "\n".join(said)
    foreign = (f"{kind}_{n}" for n in range(5) if n != site.number for kind in ("helper", "for"))
    return text, all(s.startswith("exit 0") for s in said) and not any(f in text for f in foreign)


def fill(folder):
    with contextlib.suppress(OSError), open(folder / "ballast", "wb", buffering=0) as file:
        while file.write(bytes(1 << 20)):
            continue
    time.sleep(2)
    (folder / "ballast").unlink()


def run(bench):
    total, small = int(bench.option("calls", 100_000)), bench.option("small_disk", "")
    home = Path(small or bench.scratch(), "stress-home")
    sites = [Site(bench.scratch(), number) for number in range(5)]
    made, outcomes, wrong, memory = itertools.count(), collections.Counter(), [], []
    with bench.cli(sites[0].folder, AGENT_GUIDANCE_HOME=str(home)) as cli:
        clients = [cli.mcp(cwd=sites[n % 5].folder) for n in range(20)]
        for client in clients:
            client.call("task_pipeline", task="Start")
            client.call("create_project", name="Work", description="All of it")

        def work(n):
            dice = random.Random(n)
            while next(made) < total:
                word = "".join(dice.choices("bcdfghjklmnpqrtvwxz", k=12))
                if dice.random() < 0.005:
                    reply, right = work_by_hooks(cli, sites[n % 5], f"session {n}", word)
                else:
                    reply, right = act(clients[n], sites[n % 5], word, dice)
                outcome = (
                    "right" if right else next((e for e in EXCUSED if reply.startswith(e)), "wrong")
                )
                outcomes[outcome] += 1
                wrong.extend([reply] * (outcome == "wrong"))
                time.sleep(0.05 * (not right))

        troubles = [
            lambda: os.kill(cli.daemon_pid(), 9),
            lambda: shutil.rmtree(home / "cache", True),
        ]
        troubles += [lambda: fill(Path(small))] * bool(small)
        # Trouble comes in the first half, so that the second shows one daemon's memory over time.
        plan = list(zip(range(total // 20, total // 2, total // 20), itertools.cycle(troubles)))
        with ThreadPoolExecutor(20) as pool:
            workers = [pool.submit(work, n) for n in range(20)]
            while not all(worker.done() for worker in workers):
                time.sleep(0.5)
                random.choice(sites).switch()
                if plan and outcomes.total() >= plan[0][0]:
                    plan.pop(0)[1]()
                elif outcomes.total() >= total * (0.6 + 0.1 * len(memory)):
                    memory.append(rss_mb(cli.daemon_pid()))
        for worker in workers:
            worker.result()
        memory.append(rss_mb(cli.daemon_pid()))
        cli("daemon", "stop")
        lost = sum(
            name not in clients[site.number].call(tool, id=id_)
            for site in sites
            for tool, stored in (("get_task", site.tasks), ("get_memory", site.notes))
            for id_, name in stored.items()
        )
        learned = json.loads(cli("patterns", "export").stdout)["patterns"]
        sessions = json.loads(cli("sessions", "list", "--json").stdout)
    with contextlib.closing(sqlite3.connect(home / "data/sessions.sqlite")) as record:
        damage = [row for row in record.execute("PRAGMA integrity_check") if row != ("ok",)]
    time.sleep(3)
    left = [
        p
        for p in psutil.process_iter(["environ"])
        if (p.info["environ"] or {}).get("AGENT_GUIDANCE_HOME") == str(home)
    ]
    shutil.rmtree(home)
    print(
        *(f"  {n} x {text[:300]!r}" for text, n in collections.Counter(wrong).most_common(12)),
        dict(outcomes),
        sep="\n",
    )
    bench.report(f"Stress, {outcomes.total():,} calls: wrong answers", len(wrong), at_most=0)
    bench.report(
        "Stress: calls that failed, with the cause",
        outcomes.total() - outcomes["right"] - len(wrong),
    )
    bench.report(
        f"Stress: lost of {sum(len(s.tasks) + len(s.notes) for s in sites):,} acknowledged writes",
        lost,
        at_most=0,
    )
    bench.report(
        f"Stress: damage to the record of {len(sessions)} sessions", len(damage), at_most=0
    )
    mistaken = [fix for fix in learned if not fix["code"].startswith("pip install yaml_for_")]
    bench.report(f"Stress: wrong, of {len(learned)} learned fixes", len(mistaken), at_most=0)
    bench.report("Stress: daemon after 60% of the calls", memory[0], "MB")
    bench.report("Stress: daemon at the end", memory[-1], "MB")
    bench.report("Stress: processes left behind", len(left), at_most=0)
