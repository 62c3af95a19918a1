"""Two servers on PostgreSQL behind the docs' TLS proxy, 50 clients, and one server killed.

Everything listens on 127.0.0.1. It needs PostgreSQL, nginx and openssl. `tasks=N` sets the work.
"""

import collections
import contextlib
import os
import re
import shutil
import socket
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException, HTTPSConnection
from pathlib import Path

from agent_guidance import App
from agent_guidance._transport.http.tokens import Tokens
from agent_guidance.testing.http import HttpClient, HttpServer
from agent_guidance_postgres.testing import Cluster
from harness import Missing

CLIENTS, MOST_ROUNDS, MOST_SECONDS = 50, 60, 240
DOCS = Path(__file__).parents[2] / "docs/http.md"


@contextlib.contextmanager
def proxy(folder, ports):
    """Run nginx with the docs' own configuration. Give a function that connects to it."""
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        raise Missing("nginx on the PATH")
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -out cert.pem -keyout key.pem"
    argv = ["openssl", *certificate.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    block = re.search(r"```nginx\n(.*?)```", DOCS.read_text(), re.S)[1]
    block = block.replace("listen 443", f"listen 127.0.0.1:{port}")
    block = block.replace("/etc/ssl/guidance", str(folder))
    servers = "".join(f"server 127.0.0.1:{each};" for each in ports)
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\nhttp {{ access_log off; "
        f"{temporary}\n{block.replace('server 127.0.0.1:8765;', servers)}}}"
    )
    context = ssl.create_default_context(cafile=folder / "cert.pem")
    with subprocess.Popen([nginx, "-c", folder / "nginx.conf", "-e", folder / "log"]) as process:
        try:
            while not (folder / "pid").exists():
                assert process.poll() is None
                time.sleep(0.05)
            yield lambda: HTTPSConnection("127.0.0.1", port, timeout=120, context=context)
        finally:
            process.terminate()


class Trial:
    """Each client claims a task, saves and loads a session, and finishes the task, until done."""

    def __init__(self, count):
        self.count = count
        self.claims = collections.defaultdict(set)
        self.wrong, self.cut_off, self.under_way = [], [], threading.Event()
        self.deadline = time.monotonic() + MOST_SECONDS

    def call(self, client, tool, **arguments):
        """Call as an agent does: again if the server was lost, and after a briefing if asked."""
        for _ in range(5):
            try:
                text = client.call(tool, **arguments)
            except (OSError, HTTPException, IndexError):
                client.connection.close()
                text = "502"
            if text.startswith("502"):
                self.cut_off.append(tool)
            elif text.startswith("PRIORITY_REQUIRED"):
                self.call(client, "task_pipeline", task="Work on the plan")
            else:
                break
        return text

    def work(self, client):
        for _ in range(MOST_ROUNDS):
            text = self.call(client, "next_task", claim=True)
            if not text.startswith("id: "):
                # A claim whose answer was lost is found as an agent would find it.
                listed = self.call(client, "list_tasks", includeCompleted=False)
                if not (own := re.search(r"- (\w+) .*claimed by you", listed)):
                    self.wrong += [text] if re.match(r"[A-Z_]{4,}:|\d{3} ", text) else []
                    return
            task = text.split()[1] if text.startswith("id: ") else own[1]
            self.claims[task].add(client.token)
            if len(self.claims) >= self.count // 2:
                self.under_way.set()
            self.call(client, "session_continuity", operation="save", task=task)
            for tool, arguments, expected in (
                ("session_continuity", {"operation": "load"}, f"task: {task}"),
                ("get_task", {"id": task}, "claimed by you"),
                ("update_task", {"id": task, "status": "done"}, f"id: {task}"),
            ):
                if expected not in (text := self.call(client, tool, **arguments)):
                    self.wrong.append(text)
            if time.monotonic() > self.deadline:
                return


def run(bench):
    trial = Trial(int(bench.option("tasks", 400)))
    with contextlib.ExitStack() as stack:
        url = stack.enter_context(Cluster()).create()
        tables = "TRACKER", "MEMORY", "PATTERNS", "HTTP"
        env = {f"AGENT_GUIDANCE_{table}_STORE": "postgres" for table in tables}
        env |= {"AGENT_GUIDANCE_POSTGRES_URL": url, "AGENT_GUIDANCE_SEARCH_MODEL": "none"}
        folder = bench.project()
        clones = folder, shutil.copytree(folder, bench.scratch() / folder.name)
        machines = [stack.enter_context(bench.cli(each, **env)) for each in clones]
        with App(env=machines[0].env, cwd=folder) as app:
            tokens = [Tokens(app).add(f"client{n}") for n in range(CLIENTS)]
            for start in range(0, trial.count, 100):
                plan = [{"name": f"Task {n}"} for n in range(start, min(start + 100, trial.count))]
                assert app.call("create_tasks", tasks=plan).ok
        servers = [stack.enter_context(HttpServer(each)) for each in machines]
        connect = stack.enter_context(proxy(bench.scratch(), [each.port for each in servers]))
        clients = [
            HttpClient(stack.enter_context(contextlib.closing(connect())), t) for t in tokens
        ]
        with ThreadPoolExecutor(CLIENTS) as pool:
            jobs = [pool.submit(trial.work, client) for client in clients]
            assert trial.under_way.wait(MOST_SECONDS), trial.wrong[:3]
            servers[0].process.kill()
        for job in jobs:
            job.result()
        stranded = len(set(re.findall(r"token=client\d+", servers[0].log)))
        totals = trial.call(clients[0], "list_tasks")
        done = int(re.search(r"([\d,]+)/[\d,]+ done", totals)[1].replace(",", ""))
    label = f"Two servers, {CLIENTS} clients, one killed"
    bench.report(f"{label}: clients on the killed server", stranded, at_least=1)
    bench.report(f"{label}: calls cut off", len(trial.cut_off), at_most=CLIENTS)
    bench.report(f"{label}: wrong answers", len(trial.wrong), at_most=0)
    doubles = sum(len(holders) > 1 for holders in trial.claims.values())
    bench.report(f"{label}: tasks claimed twice", doubles, at_most=0)
    bench.report(f"{label}: tasks done", done, at_least=trial.count)
    for text in trial.wrong[:3]:
        print(text)
