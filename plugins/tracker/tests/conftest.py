import json
import subprocess

import pytest


class Tasks:
    """The tracker's tools, on one app."""

    def __init__(self, app):
        self.app = app
        self.folder = app.caller.cwd / ".agent-guidance/tasks"

    def __call__(self, tool, **arguments):
        result = self.app.call(tool, arguments)
        assert result.ok, result.text
        return result

    def refused(self, tool, **arguments):
        before = self("list_tasks").data
        result = self.app.call(tool, arguments)
        assert not result.ok, result.text
        assert self("list_tasks").data == before
        return result.text

    def project(self, name="Shop"):
        return self("create_project", name=name, description="About it").data["id"]

    def add(self, name, **arguments):
        arguments = {"projectId": "Shop", "details": "Details", **arguments}
        return self("create_task", name=name, **arguments).data["id"]

    def get(self, id_):
        return self("get_task", id=id_).data

    def names(self, tool="list_tasks", **arguments):
        return [task["name"] for task in self(tool, **arguments).data["tasks"]]

    def file(self, id_):
        return self.folder / f"tasks/{id_}.json"

    def edit(self, id_, **changes):
        whole = json.loads(self.file(id_).read_text("utf-8"))
        whole["record"] |= changes
        self.file(id_).write_text(json.dumps(whole), "utf-8")


@pytest.fixture
def make_tasks(make_app):
    return lambda **options: Tasks(make_app("files", "search", "tracker", **options))


@pytest.fixture
def tasks(make_tasks):
    """A tracker with the project Shop."""
    made = make_tasks()
    made.project()
    return made


@pytest.fixture
def git(guidance_env):
    def run(folder, *words):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        argv = ["git", *who, *map(str, words)]
        return subprocess.run(argv, cwd=folder, env=guidance_env, capture_output=True, check=False)

    return run
