"""What a token's holder is told depends on no project out of its reach, and on no other holder.

Two servers start alike. Ann, who may use only the shop, makes the same calls to both. On the busy
one the vault has content, Bob works in it and keeps private state in the shop, and the server's own
user has records across projects. Ann must not be able to tell the two apart.
"""

import difflib
import os
import re
import tempfile

import pytest
from agent_guidance import App, Resource
from agent_guidance.testing import Cli, commit, write_files
from agent_guidance.testing.http import HttpServer
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

with tempfile.TemporaryDirectory() as home, App(env={"AGENT_GUIDANCE_HOME": home}) as installed:
    TOOLS = installed.tools()
    RESOURCES = [each.uri for each in installed.registry.all(Resource)]
OPERATIONS = [(name, each) for name, tool in TOOLS.items() for each in tool.operations]
# These write, but only what is the caller's own.
PRIVATE = {("workflow_gate", None), ("session_continuity", None), ("guidance", "feedback")}
EXAMPLES = int(os.environ.get("SEPARATION_EXAMPLES", "6"))
SHOP = {"app.py": "def login():\n    login()\n", "README.md": "# Login page"}
VAULT = {
    "keys.py": "from shop.app import login\ndef unlock():\n    login()\n",
    "requirements.txt": "django",
    "AGENTS.md": "- Never log in to the vault.",
    ".agents/skills/vault-login/SKILL.md": "---\nname: vault-login\ndescription: Login\n---\nx",
}
WORDS = ["login", "login page", "unlock", "app.py", "../vault/keys.py", "Plan", "go ahead"]
WORDS += ["api-design", "vault-login", "django+python", "python", "KeyError: 'login'", "HEAD"]
FITTING = {
    "tech_stack": ["python", "django+python"],
    "identifier": ["api-design", "vault-login"],
    "relative_path": ["app.py", ".", "../vault/keys.py", "../vault"],
    "handle": ["<handle>", "<their handle>"],
    "pattern_id": ["<pattern>", "<their pattern>"],
}
IDS = ["<record>", "<project>", "<task>", "<memory>", "<their task>", "<their memory>"]
# Random ids, hashes, clocks and durations differ between any two runs.
VARYING = re.compile(
    r"\bp?[0-9a-f]{7,}(?=\b|_)|\d{4}-\d\d-\d\d[T ][\d:.+Z]+|\d\d:\d\d:\d\d"
    r"|[\d,.]+ ?(?:ms|s|min|tokens?)\b|[\d,]+ →"
)


class World:
    def __init__(self, folder, env, layout, *, busy):
        self.folder, self.ids = folder, {}
        write_files(folder / "code/shop", SHOP)
        write_files(folder / "code/vault", VAULT if busy else {"empty.txt": ""})
        for top in ["code/shop", "code/vault"] if layout == "apart" else ["code"]:
            commit(folder / top)
        if busy:
            write_files(folder / "code/vault", {"app.py": "def login(): ...\n"})
            commit(folder / ("code/vault" if layout == "apart" else "code"), "Fix the login page")
            write_files(folder / "code/vault", {"app.py": "def unlock(): ...\n", "new.py": ""})
        own = {"HOME": str(folder / "home"), "AGENT_GUIDANCE_HOME": str(folder / "home/ag")}
        self.cli = Cli(env | own, folder / "code/shop")
        for name in ("shop", "vault"):
            self.cli("kg", "sync", "--build", cwd=folder / "code" / name)
        with App(env=self.cli.env, cwd=folder / "code/vault") as user:
            for tool, arguments in STOCK if busy else ():
                assert user.call(tool, arguments).ok
        tokens = [("ann", "--project", "shop"), ("bob",)]
        made = [self.cli("tokens", "add", *words).stdout.strip() for words in tokens]
        self.server = HttpServer(self.cli, "--project", "../vault", "--project", ".")
        self.ann, self.bob = map(self.server.client, made)

    def stock(self, client, project, prefix=""):
        """Make something of each kind, and remember its id under a placeholder."""
        said = [client.call(tool, project_path=project, **arguments) for tool, arguments in STOCK]
        found = {
            "task": re.search(r"^- (\w+)", said[1], re.M)[1],
            "memory": said[2].split()[1],
            "pattern": re.search(r"p[0-9a-f]{12}", said[3])[0],
            "handle": said[5].rpartition("=")[2],
        }
        self.ids |= {f"<{prefix}{kind}>": id_ for kind, id_ in found.items()}
        self.ids |= {"<project>": "default", "<record>": "default"}

    def fill(self, value):
        if isinstance(value, dict):
            return {key: self.fill(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.fill(each) for each in value]
        if isinstance(value, str):
            return self.ids.get(value, value).replace("<top>", str(self.folder))
        return value

    def plain(self, text):
        text = text.replace(str(self.folder), "<top>")
        for id_ in re.findall(r"(?:^ *- |^id: )([a-z0-9]{10})\b", text, re.M):
            self.ids.setdefault(id_, id_)
        for id_ in self.ids.values():
            text = text.replace(id_, "<id>") if len(id_) == 10 else text
        # This list is in the order of its random ids.
        return VARYING.sub("#", text).partition("give a projectId")[0]


STOCK = [
    ("task_pipeline", {"task": "Fix the login page"}),
    ("create_tasks", {"tasks": [{"name": "Login page"}]}),
    ("create_memory", {"title": "Login", "content": "The login page uses sessions"}),
    ("store_pattern", {"code": "login", "tech_stack": "python", "error": "KeyError: 'login'"}),
    ("guidance", {"operation": "feedback", "identifier": "api-design", "rating": 5}),
    ("guidance", {"operation": "list"}),
]


@pytest.fixture(scope="module", params=["apart", "in one repository"])
def worlds(request, tmp_path_factory):
    env = {k: v for k, v in os.environ.items() if not k.startswith(("AGENT_", "XDG_", "CLAUDE"))}
    env |= {"AGENT_GUIDANCE_SEARCH_MODEL": "none", "AGENT_GUIDANCE_PIPELINE_SECONDS": "60"}
    env |= {"AGENT_GUIDANCE_TRACKER_SCOPE": "user", "AGENT_GUIDANCE_MEMORY_SCOPE": "user"}
    env |= {"CONTEXT7_API_URL": "http://127.0.0.1:9"}  # So that no query leaves the machine.
    top = tmp_path_factory.mktemp("worlds").resolve()
    calm = World(top / "calm", env, request.param, busy=False)
    with calm.server:
        busy = World(top / "busy", env, request.param, busy=True)
        with busy.server:
            busy.stock(busy.bob, "vault", "their ")
            busy.bob.call("task_pipeline", task="Look around", project_path="shop")
            calm.ids |= busy.ids
            for world in (calm, busy):
                world.stock(world.ann, "shop")
            # Both are asked equally often, as calls are counted.
            for _ in range(120):
                reports = [world.ann.call("diagnose") for world in (calm, busy)]
                if all("Up to date" in report for report in reports):
                    break
            yield calm, busy
    calm.cli.close()
    busy.cli.close()


def values(name, schema):
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if schema["type"] == "array":
        return st.lists(values(name, schema["items"]), min_size=1, max_size=2)
    if "properties" in schema:
        parts = {key: values(key, part) for key, part in schema["properties"].items()}
        needed = {key: parts.pop(key) for key in schema.get("required", ())}
        return st.fixed_dictionaries(needed, optional=parts)
    is_id = name == "id" or name.endswith("Id")
    return {
        "string": st.sampled_from(FITTING.get(name, IDS + WORDS[:1] if is_id else WORDS)),
        "integer": st.integers(1, 5),
        "number": st.just(60 if name == "timeout" else 0.5),
        "boolean": st.sampled_from([True, False]),
        "object": st.just({}),
    }[schema["type"]]


def calls(name, operation):
    parameters = TOOLS[name].operations[operation].signature.parameters
    schema = {"type": "object", "properties": {k: each.schema for k, each in parameters.items()}}
    schema["required"] = [key for key, each in parameters.items() if each.required]
    chosen = {"operation": operation} if operation else {}
    return values("", schema).map(lambda arguments: ((name, operation), arguments | chosen))


def is_private(name, operation):
    return (name, operation) in PRIVATE or TOOLS[name].operations[operation].tool.read_only


@pytest.mark.parametrize(("name", "operation"), OPERATIONS)
def test_no_tool_tells_of_what_is_out_of_reach(worlds, name, operation):
    _, busy = worlds
    anything = st.sampled_from(OPERATIONS).flatmap(lambda each: calls(*each))
    projects = st.sampled_from(["shop"] * 8 + ["vault", "../vault", "<top>/code/vault", ".."])

    # The servers keep their state between examples, so a failure cannot be shrunk.
    @settings(max_examples=EXAMPLES, phases=[Phase.generate], database=None)
    @given(calls(name, operation), anything, projects)
    def compare(hers, other, project):
        for which, arguments in (other, hers):
            for where in ["vault", "shop"] if is_private(*which) else ["vault"]:
                busy.bob.call(which[0], project_path=where, **busy.fill(arguments))
        arguments = hers[1] | {"project_path": project}
        told = [each.plain(each.ann.call(name, **each.fill(arguments))) for each in worlds]
        differences.extend([(arguments, *told)] if told[0] != told[1] else [])

    differences = []
    compare()
    for arguments, calm_reply, busy_reply in differences:
        changed = difflib.unified_diff(calm_reply.splitlines(), busy_reply.splitlines(), n=0)
        assert busy_reply == calm_reply, "\n".join([str(arguments), *changed])
    for world in worlds:
        assert "stage" in world.ann.call("workflow_gate", action="reset").lower()


def test_no_list_or_resource_does_either(worlds):
    requests = [("tools/list", {}), ("prompts/list", {}), ("server/discover", {})]
    requests += [("resources/read", {"uri": re.sub(r"{\w+}", "vault-login", u)}) for u in RESOURCES]
    for request in requests:
        calm, busy = (each.plain(str(each.ann.request(*request))) for each in worlds)
        assert busy == calm, request
