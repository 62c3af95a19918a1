"""A long-lived app gives back what it no longer uses."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from agent_guidance import Services, Tool, hookimpl
from agent_guidance._call import kept
from agent_guidance._stores import trimming
from agent_guidance.testing import write_files


class Keeper:
    def __init__(self):
        self.open = set()

    @hookimpl
    def guidance_tools(self):
        return [Tool(self.hold, project_argument="project_path")]

    def hold(self, services: Services, tidy: bool = False) -> str:
        """Keep one object for the project, and one for all."""
        for name in (services.project.root.name, "shared"):
            services.keep((Keeper, name), lambda name=name: Thing(name, self.open), idle=3600)
        if tidy:
            services.app.tidy()
        return "held"


class Thing:
    def __init__(self, name, names):
        names.add(name)
        self.close = lambda: names.remove(name)


def test_the_projects_used_longest_ago_make_room(make_app, project, monkeypatch):
    monkeypatch.setattr(kept, "_CROWDING", [(2, 0)])
    write_files(project, {f"{name}/file": "" for name in "abcd"})
    app = make_app(keeper := Keeper())
    for name in "abcda":
        assert app.call("hold", project_path=name).ok
    app.tidy()
    assert keeper.open == {"a", "d", "shared"}
    for name in "bc":
        app.call("hold", project_path=name)
    app.call("hold", project_path="d", tidy=True)
    assert keeper.open == {"b", "c", "d", "shared"}


def test_the_cache_folder_stays_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(trimming, "MAX_BYTES", 250)
    days = {"new": 0, "in-use": 0.01, "recent": 1, "over": 2}
    for folder, ages in [("full", days), ("roomy", {"kept": 29, "old": 31})]:
        for name, age in ages.items():
            write_files(
                tmp_path / folder, {f"index/{name}.sqlite": "x" * 80, "model.bin": "x" * 999}
            )
            os.utime(tmp_path / folder / f"index/{name}.sqlite", (time.time() - age * 86400,) * 2)
        trimming.trim_cache(tmp_path / folder)
    left = {file.stem for file in tmp_path.rglob("*.*")}
    assert left == {"new", "in-use", "recent", "kept", "model"}


def test_calls_in_many_threads_each_keep_their_projects_objects():
    shared, held = kept.Kept(), set()

    def call(number):
        for turn in range(300):
            project, name = Path(f"project{number}"), (number, turn)
            with shared.calling(project):
                shared.get(name, lambda name=name: Thing(name, held), 0.0, project)
                if number == 0:
                    shared.release()
                assert name in held

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(call, range(16)))
    finally:
        sys.setswitchinterval(usual)
