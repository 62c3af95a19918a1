import attrs
import pytest
from agent_guidance import ClientEvent, SectionRequest


class Client:
    """One session of a client with hooks, and its MCP connection."""

    def __init__(self, app, name="one", client="gemini", owner="", mcp_session=""):
        self.app = app
        self.hook = attrs.evolve(
            app.caller, interface="hook", client=client, session=name, owner=owner
        )
        self.mcp = attrs.evolve(self.hook, interface="mcp", session=mcp_session, id=f"mcp-{name}")

    def emit(self, kind, **fields):
        return self.app.emit(ClientEvent(kind, **fields), self.app.services(self.hook)).context

    def start(self, source="startup"):
        return self.emit("session_start", source=source)

    def say(self, prompt):
        return self.emit("prompt", prompt=prompt)

    def ran(self, command, output="", code=0):
        self.emit("before_tool", tool="shell", command=command)
        fields = {"command": command, "output": output, "exit_code": code, "failed": code != 0}
        return self.emit("after_tool", tool="shell", **fields)

    def write(self, name, text, **fields):
        file = self.hook.cwd / name
        told = self.emit("before_tool", tool="edit", paths=(str(file),), **fields)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        self.emit("after_tool", tool="edit", paths=(str(file),), **fields)
        return told

    def call(self, tool, **arguments):
        result = self.app.call(tool, arguments, caller=self.mcp)
        assert result.ok, result.text
        return result.text

    def panel(self, **options):
        [section] = [each for each in self.app.sections("dashboard") if each.name == "Sessions"]
        return section.function(SectionRequest(options=options), self.app.services(self.hook))

    def entries(self):
        [own] = [each for each in self.panel()["sessions"] if each["name"] == self.hook.session]
        return self.panel(session=own["id"])["entries"]


@pytest.fixture
def connect():
    return Client


@pytest.fixture
def open_app(make_app):
    def open_app(*plugins, cwd=None, **settings):
        env = {f"AGENT_GUIDANCE_SESSIONS_{key.upper()}": str(v) for key, v in settings.items()}
        return make_app("search", "pipeline", "sessions", *plugins, env=env, cwd=cwd)

    return open_app
