"""`nox` runs the checks and the tests; `nox -l` lists the other sessions."""

import contextlib
import functools
import http.server
import os
import shutil
import tempfile
import threading
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

import nox

nox.options.sessions = ["lint", "tests"]
nox.options.default_venv_backend = "uv|venv"

ROOT = Path(__file__).parent
PLUGINS = sorted(file.parent for file in ROOT.glob("plugins/*/pyproject.toml"))
PARTS = [ROOT, ROOT / "catalog", *PLUGINS]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
VERSION = PROJECT["project"]["version"]
CLIENTS = (
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.4",
    "@google/gemini-cli@0.72.0",
    "opencode-ai@1.19.5",
    "@modelcontextprotocol/inspector@2.19.0",
    "@modelcontextprotocol/conformance@0.1.16",
)
RELEASED_COMMIT = "6f30a7e"
TASK = "Add JWT auth to the API"


def develop(session: nox.Session, *groups: str) -> None:
    """Install every part editable, with some groups of tools."""
    parts = [f"{part}[model]" if part.name == "search" else str(part) for part in PARTS]
    editable = [word for part in parts for word in ("-e", part)]
    session.install(*editable, *nox.project.dependency_groups(PROJECT, *groups))


@contextlib.contextmanager
def scratch(session: nox.Session) -> Iterator[Path]:
    """Work outside the checkout, with a home of its own and no daemon to leave behind."""
    with tempfile.TemporaryDirectory() as name, session.chdir(name):
        session.env["AGENT_GUIDANCE_HOME"] = str(Path(name, "home"))
        session.env["AGENT_GUIDANCE_SEARCH_MODEL"] = "none"
        session.env["AGENT_EMBEDDING_DAEMON"] = "0"
        yield Path(name)


def prove(session: nox.Session) -> None:
    """Check that every plugin loads, and that a briefing comes out."""
    listed = str(session.run("agent-guidance", "plugins", "list", silent=True))
    enabled = {line.split()[0] for line in listed.splitlines() if " enabled " in line}
    if missing := {plugin.name for plugin in PLUGINS} - enabled:
        session.error(f"not enabled: {missing}\n{listed}")
    briefing = str(session.run("agent-guidance", "brief", TASK, "timeout=30", silent=True))
    if "- jwt-authentication " not in briefing:
        session.error(briefing)


def build(session: nox.Session, folder: Path) -> None:
    """Build the distributions of a release."""
    session.install("uv")
    shutil.rmtree(folder, ignore_errors=True)
    release = {"AGENT_GUIDANCE_RELEASE": "1"}
    session.run("uv", "build", "-q", "--all-packages", "-o", str(folder), str(ROOT), env=release)
    for wheel in folder.glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            (name,) = (name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
            if b"@ file:" in archive.read(name):
                session.error(f"{wheel.name} holds a path of this machine")


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, types, imports, the generated docs and the catalog."""
    develop(session, "test", "lint")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    sources = [str(plugin / "src") for plugin in PLUGINS]
    others = "catalog/src", "plugin_template/src", "tools", "hatch_build.py", "noxfile.py"
    for platform in ("linux", "darwin", "win32"):
        session.run("mypy", "--platform", platform, "core/src", *sources, *others)
    session.run("python", "tools/check_imports.py")
    session.run("python", "tools/reference.py", "--check")
    with scratch(session):
        catalog = ROOT / "catalog/src/agent_guidance_catalog"
        session.run("agent-guidance", "skills", "lint", "--strict", str(catalog))


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Arguments after `--` go to pytest."""
    develop(session, "test")
    session.run("pytest", "-q", *(session.posargs or ["-n", "auto"]))


@nox.session
def docs(session: nox.Session) -> None:
    """Write the references in docs/reference/ from the code."""
    develop(session, "test")
    session.run("python", "tools/reference.py")


@nox.session
def bench(session: nox.Session) -> None:
    """Run benchmarks: `nox -s bench -- [TOPIC]… [name=FOLDER]…`."""
    develop(session, "test")
    session.run("python", "tests/bench/run.py", *session.posargs)


@nox.session
def fit(session: nox.Session) -> None:
    """Fit a ranking's weights again from data: `nox -s fit -- TOPIC [name=VALUE]…`."""
    develop(session, "test")
    session.run("python", "tools/fit/run.py", *session.posargs)


@nox.session
def real_clients(session: nox.Session) -> None:
    """Run real clients and MCP Inspector in a scratch home, against a mock model. Needs Node 22."""
    develop(session, "test")
    folder = Path(session.create_tmp()).resolve()
    session.run_install(
        "npm", "install", "--silent", "--prefix", str(folder), *CLIENTS, external=True
    )
    programs = [str(Path(shutil.which("node") or "").parent), str(folder / "node_modules/.bin")]
    found = {"REAL_CLIENTS_PATH": os.pathsep.join(programs)}
    session.run("pytest", "-q", "tests/real_clients", *session.posargs, env=found)


@nox.session
def platforms(session: nox.Session) -> None:
    """Check that the install resolves to wheels on macOS, Windows and Linux."""
    session.install("uv")
    session.run("python", "tools/check_wheels.py")


@nox.session
def windows(session: nox.Session) -> None:
    """Run the main job and the tests under Wine. Arguments after `--` choose tests."""
    session.install("uv")
    session.run("python", "tools/windows.py", *session.posargs)


@nox.session
def promises(session: nox.Session) -> None:
    """Install the release, and check that what it stores opens and what its docs show works."""
    develop(session, "test")
    with tempfile.TemporaryDirectory() as folder:
        session.run("git", "clone", "-q", str(ROOT), folder, external=True)
        session.run("git", "-C", folder, "checkout", "-q", RELEASED_COMMIT, external=True)
        session.install("uv")
        own = "--python", str(Path(folder, ".venv"))
        session.run("uv", "venv", "-q", own[1])
        session.run(
            "uv", "pip", "install", "-q", *own, "--no-sources", f"{folder}[plugins]", "pytest"
        )
        found = {"RELEASE_CHECKOUT": folder}
        session.run("pytest", "-q", "tests/released", *session.posargs, env=found)


@nox.session(venv_backend="venv")
def from_git(session: nox.Session) -> None:
    """Install the last commit from its git URL; then make, install and test a new plugin."""
    url = ROOT.as_uri().replace("file://", "git+file://localhost", 1)
    with scratch(session):
        session.install("--no-cache-dir", f"agent-guidance[plugins] @ {url}")
        prove(session)
        session.run("agent-guidance", "plugins", "new", "release-freeze")
        session.chdir("agent-guidance-release-freeze")
        session.install("-e", ".", "pytest")
        session.run("pytest", "-q")
        session.run("agent-guidance", "call", "release_freeze_status")


@nox.session(venv_backend="venv")
def from_wheels(session: nox.Session) -> None:
    """Install from a folder of wheels."""
    with scratch(session) as folder:
        build(session, folder / "dist")
        session.install("--find-links", "dist", f"agent-guidance[plugins]=={VERSION}")
        prove(session)


@nox.session(venv_backend="venv")
def release(session: nox.Session) -> None:
    """Build dist/, and install it by name from an index on loopback. Publishes nothing."""
    build(session, ROOT / "dist")
    with scratch(session) as folder:
        session.run("uvx", "-q", "twine", "check", "--strict", *map(str, ROOT.glob("dist/agent*")))
        # With every dependency on this index too, pip is given no other to look at.
        pinned = f"agent-guidance[plugins]=={VERSION}"
        session.run(
            "pip", "download", "-q", "-d", "all", "--find-links", str(ROOT / "dist"), pinned
        )
        for file in (folder / "all").iterdir():
            page = (
                folder
                / "index"
                / file.name.partition("-")[0].lower().replace("_", "-").replace(".", "-")
            )
            page.mkdir(parents=True, exist_ok=True)
            file.rename(page / file.name)
        handler = functools.partial(
            http.server.SimpleHTTPRequestHandler, directory=folder / "index"
        )
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            index = {
                "PIP_INDEX_URL": f"http://127.0.0.1:{server.server_port}",
                "PIP_FIND_LINKS": None,
            }
            index |= {"PIP_EXTRA_INDEX_URL": None, "PIP_CONFIG_FILE": os.devnull}
            session.run("pip", "install", "agent-guidance[plugins]", env=index, silent=True)
            server.shutdown()
        prove(session)


@nox.session(venv_backend="uv")
@nox.parametrize("extra", ["", *(plugin.name for plugin in PLUGINS)])
def subset(session: nox.Session, extra: str) -> None:
    """Install the core alone, or one plugin with only what it declares, and use each tool."""
    with scratch(session):
        session.install("--no-sources", f"{ROOT}[{extra}]" if extra else str(ROOT))
        session.run("python", str(ROOT / "tools/smoke.py"))
