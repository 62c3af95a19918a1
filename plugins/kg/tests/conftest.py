import itertools
import shutil
import subprocess
import sys
from pathlib import Path

import attrs
import pytest
import yaml
from agent_guidance import Connector, hookimpl
from agent_guidance.testing import commit, write_files
from agent_guidance_kg._building import builder
from agent_guidance_kg._config.host import Host
from agent_guidance_kg._connectors import markdown
from agent_guidance_kg._sync import syncer
from agent_guidance_kg.protocol import seal

PLUGINS = "search", "stack", "code", "kg"
INTERNAL = {"level": "internal"}
SINKS = [
    {"id": "agent", "kind": "agent-session", "clearance": INTERNAL},
    {"id": "team", "kind": "agent-session", "clearance": {"level": "customer"}},
]


class Script:
    """A plugin whose connector sends what the test has set."""

    def __init__(self):
        self.streams = {}
        self.cursors = []

    def run(self, context):
        self.cursors.append(context.cursor)
        yield from self.streams.get(context.source_id, ())

    @hookimpl
    def guidance_connectors(self):
        return [Connector("script", self.run)]


class Graph:
    """A harness whose sources are scripted, in a real app."""

    hello = {"type": "hello", "protocol": "kg/1", "connector": "script", "version": "1"}  # noqa: RUF012
    closed = {"type": "closed", "status": "ok"}  # noqa: RUF012

    def __init__(self, app, script, root, home):
        self.app, self.script, self.root = app, script, root
        self.env = {**app.caller.env, "EVO_KG_HOME": str(home)}
        self.host = Host(self.env, app)
        self.folder = self.host.home.folder("demo")
        self.configure({"wiki": {}})

    def configure(self, sources, repos=(), **keys):
        listed = [
            {"id": name, "connector": "script", "label": dict(INTERNAL), **about}
            for name, about in sources.items()
        ]
        identifiers = [{"kind": "UseCase", "pattern": r"\bUC-\d+\b"}]
        knowledge = {"version": 1, "project": "demo", "policy": {"sinks": SINKS}}
        knowledge |= {"sources": listed, "identifiers": identifiers, **keys}
        manifest = {"name": "demo", "workspace": ".", "repos": [{"name": each} for each in repos]}
        files = {"harness.yaml": manifest, "knowledge.yaml": knowledge}
        write_files(self.root, {name: yaml.safe_dump(data) for name, data in files.items()})

    @staticmethod
    def page(id_, text="", level=None, **fields):
        item = {"id": id_, "kind": "page", "rev": "1", "rev_time": "2025-01-01T00:00:00Z"}
        item |= {
            "body": {"format": "markdown", "text": text},
            "fragments": markdown.fragments(text),
        }
        return seal(item | fields | ({"label": {"level": level}} if level else {}))

    @classmethod
    def file(cls, source, path, text, kind="code", level=None):
        body = {"format": "code" if kind == "code" else "yaml", "text": text}
        fields = {"kind": kind, "body": body, "fragments": [], "props": {"path": path}}
        return cls.page(f"{source}:file:{path}", level=level, title=path, **fields)

    @staticmethod
    def listing(scope, count):
        return {"type": "listing", "scope": scope, "complete": True, "count": count}

    def send(self, *messages, source="wiki", **options):
        """Run one source with these messages, and give the report."""
        self.script.streams[source] = [self.hello, *messages, self.closed]
        return self.sync(sources=[source], **options)[0]

    def hold(self, items, source="wiki"):
        """Make these the source's only items."""
        run = self.send(*items, self.listing(f"{source}:", len(items)), source=source)
        if run["held"]:
            run = self.sync(sources=[source], accept_removals=True)[0]
        assert run["status"] == "ok", run

    def sync(self, **options):
        return list(
            syncer.sync(self.host, self.host.home.find(self.root), syncer.Options(**options))
        )

    def build(self, *, ok=True, **options):
        report = builder.build(self.host, self.host.home.find(self.root), **options)
        assert (report["status"] == "ok") == ok, report
        return report

    def caller(self, sink=None, **fields):
        env = self.env | ({"AGENT_GUIDANCE_KG_SINK": sink} if sink else {})
        return attrs.evolve(self.app.caller, **{"env": env, "cwd": self.root, **fields})

    def call(self, tool, arguments=None, /, sink=None, **keywords):
        return self.app.call(tool, arguments, caller=self.caller(sink), **keywords)

    def edges(self, id_, side="out", sink=None):
        result = self.call("kg_node", id=id_, sink=sink)
        assert result.ok, result.text
        return {(edge["rel"], edge["node"]) for edge in result.data[side]}

    def found(self, query, **arguments):
        return [n["id"] for n in self.call("kg_search", query=query, **arguments).data["results"]]

    def items(self, source="wiki"):
        sources = self.call("kg_status", sink="cli").data["sources"]
        return next(each["items"] for each in sources if each["id"] == source)


@pytest.fixture
def make_graph(make_app, tmp_path):
    script, numbers = Script(), itertools.count()
    app = make_app(*PLUGINS, script)

    def make():
        top = tmp_path.resolve() / str(next(numbers))
        return Graph(app, script, top / "root", top / "kg")

    return make


@pytest.fixture
def graph(make_graph):
    return make_graph()


@pytest.fixture
def cli_in(make_cli):
    return lambda folder, **env: make_cli(*PLUGINS, cwd=folder, env=env)


@pytest.fixture
def shelf(tmp_path):
    """The sample harness, with its repository committed."""
    root = shutil.copytree(Path(__file__).parent / "fixtures/kg1", tmp_path / "kg1") / "harness"
    commit(root / "app")
    knowledge = root / "knowledge.yaml"
    knowledge.write_text(knowledge.read_text().replace("python3", repr(sys.executable)))
    return root.resolve()


@pytest.fixture
def git():
    def run(folder, *words):
        done = subprocess.run(
            ["git", *words], cwd=folder, check=True, capture_output=True, text=True
        )
        return done.stdout.strip()

    return run
