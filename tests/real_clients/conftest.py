"""Real coding clients, in a scratch home, against a scripted model on loopback.

REAL_CLIENTS_PATH lists, like PATH, the folders that hold Node and the clients' programs.
"""

import json
import os
import subprocess
import sysconfig
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from agent_guidance.testing import Cli, write_files

PROGRAMS = os.environ.get("REAL_CLIENTS_PATH")
SUBTASK = "Count the flux files"


class Model(ThreadingHTTPServer):
    """Makes the scripted tool calls, one for each request that offers tools, and then stops.

    A subagent is known by its task, and has a script and requests of its own.
    """

    def __init__(self, client):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.client, self.script, self.requests, self.calls = client, [], [], 0
        self.subagent_script, self.subagent_requests = [], []
        self.fetched = []

    def events(self, request):
        self.calls += 1
        if request.get("tools"):
            said = request.get("messages") or request.get("input") or request["contents"]
            told = [json.dumps(each) for each in said if each.get("role") == "user"]
            is_subagent = any(SUBTASK in each for each in told) and "Delegate" not in str(told)
            script = self.subagent_script if is_subagent else self.script
            (self.subagent_requests if is_subagent else self.requests).append(request)
            if script:
                return self.client.calls(f"c{self.calls}", *script.pop(0))
        return self.client.stops(f"c{self.calls}")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """Stand in for Context7, which has nothing."""
        if "/v2/" in self.path:
            self.server.fetched.append(self.path)
        self.send_error(404)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count" in self.path.lower():
            self.send_error(404)
            return
        self.send_response(200)
        if self.path.endswith(":generateContent"):  # Gemini CLI asks for a summary.
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(self.server.events({})[0]).encode())
            return
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in self.server.events(request):
            kind = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


class ClaudeCode:
    name, prefix = "claude-code", "mcp__agent-guidance__"

    def files(self, url):
        return {}

    def env(self, url):
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", **quiet}

    def command(self, prompt):
        allowed = f"{self.prefix.rstrip('_')},Bash,Write,EnterWorktree"
        return ["claude", "-p", prompt, "--permission-mode", "default", "--allowedTools", allowed]

    def write(self, path, text):
        return "Write", {"file_path": str(path), "content": text}

    def shell(self, command):
        return "Bash", {"command": command}

    def delegate(self):
        task = {"description": "d", "prompt": SUBTASK, "subagent_type": "general-purpose"}
        return [("Agent", task)]

    def calls(self, id, name, arguments):
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        block = {"type": "tool_use", "id": id, "name": name, "input": {}}
        return self._message(id, block, delta, "tool_use")

    def stops(self, id):
        delta = {"type": "text_delta", "text": "done"}
        return self._message(id, {"type": "text", "text": ""}, delta, "end_turn")

    def _message(self, id, block, delta, reason):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"m{id}", "role": "assistant", "content": [], "usage": usage}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        ]


class Codex:
    name, prefix = "codex", "mcp__agent_guidance."

    def files(self, url):
        config = f"""model = "gpt-5.5"
model_provider = "m"
check_for_update_on_startup = false
analytics.enabled = false
features = {{plugins = false, apps = false}}
model_providers.m = {{name = "m", base_url = "{url}/v1", wire_api = "responses"}}
"""
        return {".codex/config.toml": config}

    def env(self, url):
        return {}

    def command(self, prompt):
        # The flag stands in for the person who trusts the hooks in /hooks.
        trusted = "--dangerously-bypass-hook-trust"
        return ["codex", "exec", "-s", "workspace-write", trusted, prompt]

    def write(self, path, text):
        return (
            "apply_patch",
            f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n",
        )

    def shell(self, command):
        return "exec_command", {"cmd": command}

    def delegate(self):
        # It does not wait for its subagents by itself.
        return [("multi_agent_v1.spawn_agent", {"message": SUBTASK}), self.shell("sleep 8")]

    def calls(self, id, name, arguments):
        if isinstance(arguments, str):
            return self._item(type="custom_tool_call", call_id=id, name=name, input=arguments)
        namespace, _, name = name.rpartition(".")
        where = {"namespace": namespace} if namespace else {}
        call = {"call_id": id, "name": name, "arguments": json.dumps(arguments)}
        return self._item(type="function_call", **call, **where)

    def stops(self, id):
        content = [{"type": "output_text", "text": "done"}]
        return self._item(type="message", role="assistant", content=content)

    def _item(self, **item):
        return [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "r"}},
        ]


class Gemini:
    name, prefix = "gemini", "mcp_agent-guidance_"

    def files(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        return {".gemini/settings.json": json.dumps(settings, indent=2)}

    def env(self, url):
        trusted = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy", **trusted}

    def command(self, prompt):
        ours = [
            f"{self.prefix}{tool}"
            for tool in ("task_pipeline", "workflow_gate", "guidance", "project_context")
        ]
        allowed = ",".join(["write_file", "run_shell_command", *ours])
        return ["gemini", "-m", "gemini-2.5-flash", "--allowed-tools", allowed, "-p", prompt]

    def write(self, path, text):
        return "write_file", {"file_path": str(path), "content": text}

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def delegate(self):
        return [("invoke_agent", {"agent_name": "generalist", "prompt": SUBTASK})]

    def calls(self, id, name, arguments):
        return self._part({"functionCall": {"name": name, "args": arguments}})

    def stops(self, id):
        return self._part({"text": "done"})

    def _part(self, part):
        content = {"role": "model", "parts": [part]}
        return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


class OpenCode:
    name, prefix = "opencode", "agent-guidance_"

    def files(self, url):
        options = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"x": {}}}
        config = {"model": "m/x", "share": "disabled", "provider": {"m": provider}}
        return {".config/opencode/opencode.json": json.dumps(config, indent=2)}

    def env(self, url):
        unwanted = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        offline = {"npm_config_offline": "true", "npm_config_registry": url}
        return {f"OPENCODE_DISABLE_{name}": "1" for name in unwanted} | offline

    def command(self, prompt):
        return ["opencode", "run", "--title", "t", *prompt.split()]

    def write(self, path, text):
        return "write", {"filePath": str(path), "content": text}

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}

    def delegate(self):
        return [("task", {"description": "d", "prompt": SUBTASK, "subagent_type": "general"})]

    def calls(self, id, name, arguments):
        call = {
            "index": 0,
            "id": id,
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        return self._choice({"tool_calls": [call]}, "tool_calls")

    def stops(self, id):
        return self._choice({"content": "done"}, "stop")

    def _choice(self, delta, reason):
        return [{"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}]


class Session:
    """One client with its model, and our program in the same home."""

    def __init__(self, client, model, home, project):
        self.client, self.model = client, model
        write_files(
            home, client.files(model.url) | {"ag/config/config.toml": "search.model='none'"}
        )
        path = [PROGRAMS, sysconfig.get_path("scripts"), os.defpath]
        env = {"HOME": str(home), "AGENT_GUIDANCE_HOME": str(home / "ag")}
        env["AGENT_GUIDANCE_HOOK_SECONDS"] = "20"
        self.cli = Cli(env | {"PATH": os.pathsep.join(path)} | client.env(model.url), project)

    def tool(self, name, **arguments):
        return f"{self.client.prefix}{name}", arguments

    def run(self, *words):
        done = subprocess.run(
            words,
            env=self.cli.env,
            cwd=self.cli.cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def turn(self, prompt, *script):
        """Have the person say something, and give each request to the model as text."""
        self.model.script[:], self.model.requests[:] = script, []
        self.run(*self.client.command(prompt))
        assert not self.model.script
        return [json.dumps(request, ensure_ascii=False) for request in self.model.requests]


@pytest.fixture(params=[ClaudeCode, Codex, Gemini, OpenCode], ids=lambda client: client.name)
def session(request, tmp_path_factory, project):
    if not PROGRAMS:
        pytest.skip("REAL_CLIENTS_PATH is not set")
    client = request.param()
    with Model(client) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        session = Session(client, model, tmp_path_factory.mktemp("home"), project)
        yield session
        session.cli.close()
        model.shutdown()
