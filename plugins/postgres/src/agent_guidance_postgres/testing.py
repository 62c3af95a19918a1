"""A throwaway PostgreSQL server, for tests and benchmarks."""

from __future__ import annotations

import contextlib
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import psycopg

PASSWORD = "open-sesame-4711"
_INHERITED = "PATH", "SYSTEMROOT", "COMSPEC"


class NoServer(RuntimeError):
    """PostgreSQL's server programs are not installed."""


class Cluster:
    """A server on loopback, in a temporary folder, for as long as its `with` block lasts.

    Args:
        durable: Flush each commit to disk, as a real server does.
    """

    def __init__(self, *, durable: bool = False) -> None:
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not (initdb := debian[-1] if debian else shutil.which("initdb")):
            raise NoServer("PostgreSQL's initdb was not found: apt-get install postgresql")
        self._programs = Path(initdb).resolve().parent
        self._durable = durable
        self.user: dict[str, Any] = {}
        self.port = _free_port()

    def __enter__(self) -> Self:
        self._folder = Path(tempfile.mkdtemp(prefix="postgres"))
        (self._folder / "password").write_text(PASSWORD)
        # The server refuses to run as root.
        if sys.platform != "win32" and os.geteuid() == 0:
            import pwd

            nobody = pwd.getpwnam("nobody")
            self.user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self._folder, self._folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        access = ("--username=team", "--auth=scram-sha-256", "--pwfile=password")
        self.run("initdb", "data", "--no-sync", "--no-locale", "--encoding=UTF8", *access)
        with (self._folder / "data/postgresql.conf").open("a") as file:
            file.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\nfsync = {self._durable}\n"
                "unix_socket_directories = ''\nshared_buffers = 32MB\n"
            )
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(RuntimeError):
            self.stop()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        """Start the server, and wait until it accepts connections."""
        self.run("pg_ctl", "start", "--wait", "--pgdata=data", "--log=log")

    def stop(self, mode: str = "immediate") -> None:
        """Stop the server: by default as a crash would, or in good order with `fast`."""
        self.run("pg_ctl", "stop", "--wait", "--pgdata=data", f"--mode={mode}")

    def url(self, database: str = "postgres") -> str:
        """Give the URL of a database, with the password."""
        return f"postgresql://team:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def create(self, options: str = "") -> str:
        """Make an empty database and give its URL."""
        name = f"db{secrets.token_hex(6)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def run(self, program: str, *arguments: str) -> None:
        """Run one of the server's programs, such as `pg_dump`, in the temporary folder."""
        done = subprocess.run(
            [self._programs / program, *arguments],
            cwd=self._folder,
            env={name: os.environ.get(name, "") for name in _INHERITED} | {"LC_ALL": "C"},
            capture_output=True,
            text=True,
            check=False,
            **self.user,
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}")


@contextlib.contextmanager
def pooled(cluster: Cluster, url: str) -> Iterator[str]:
    """Run PgBouncer before a database, pooling by transaction. Give the URL through it."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        raise NoServer("PgBouncer was not found: apt-get install pgbouncer")
    port = _free_port()
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        Path(folder, "users").write_text(f'"team" "{PASSWORD}"\n')
        Path(folder, "pool.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={cluster.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nlog_connections = 0\n"
            "log_disconnections = 0\n"
        )
        options = {"cwd": folder, "stderr": subprocess.PIPE, "text": True, **cluster.user}
        with subprocess.Popen([program, "pool.ini"], **options) as pooler:
            try:
                assert pooler.stderr and any("process up" in line for line in pooler.stderr)
                yield url.replace(f":{cluster.port}/", f":{port}/")
            finally:
                pooler.kill()


def _free_port() -> int:
    """Pick one below those of outgoing connections, which could take it during a restart."""
    while True:
        port = 15_000 + secrets.randbelow(15_000)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
