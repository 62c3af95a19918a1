"""A program that follows the release's docs keeps working."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from agent_guidance import App, Caller
from agent_guidance.testing import write_files

ROOT = Path(__file__).parents[2]


def samples(release, page):
    return re.findall(r"```python\n(.*?)```", (release / "docs" / page).read_text("utf-8"), re.S)


def run_pytest(folder, env, *arguments):
    argv = [sys.executable, "-m", "pytest", "-q", "-c", os.devnull, "--rootdir", folder, *arguments]
    done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


def test_every_python_name_and_command_is_still_there(release, old, new):
    def offered(program):
        script, reference = (
            Path(__file__).with_name("surface.py"),
            release / "docs/reference/api.md",
        )
        argv = [program.python, "-P", script, reference]
        return set(subprocess.check_output(argv, env=program.env, text=True).splitlines())

    before = offered(old)
    assert {"agent_guidance.App.call(tool=)", "agent-guidance setup --dry-run"} <= before
    assert sorted(before - offered(new)) == []


def test_every_tool_argument_and_setting_is_still_there(release):
    def documented(root):
        names, heading, operation = set(), "", ""
        for page in ("tools", "settings", "hooks"):
            for line in (root / f"docs/reference/{page}.md").read_text("utf-8").splitlines():
                if found := re.match(r"#+ `\[?(\w+)", line):
                    heading, operation = found[1], ""
                    names.add(heading)
                elif found := re.match(r"- `operation=(\w+)", line):
                    operation = found[1]
                elif found := re.match(r" *[-|] `(\w+)", line):
                    names.add(f"{heading} {operation} {found[1]}")
        return names

    before = documented(release)
    assert {"project_context read max_lines", "code  watcher", "guidance_tools"} <= before
    assert sorted(before - documented(ROOT)) == []


def test_the_release_s_own_test_of_its_docs_passes(release, guidance_env):
    run_pytest(release, guidance_env, "--noconftest", "tests/test_docs.py", "-k", "sample")


def test_the_release_s_plugin_template_passes_its_tests(release, guidance_env, tmp_path):
    template = shutil.copytree(release / "plugin_template", tmp_path / "template")
    info = "src/agent_guidance_example-0.1.dist-info"
    files = {
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: agent-guidance-example\nVersion: 0.1\n",
        f"{info}/entry_points.txt": "[agent_guidance]\nexample = agent_guidance_example\n",
    }
    write_files(template, files)
    run_pytest(template, guidance_env | {"PYTHONPATH": str(template / "src")}, "tests")


def test_the_other_samples_run(release, guidance_env, project):
    with App(env=guidance_env, cwd=project) as app:
        services = app.services(Caller(env=guidance_env, cwd=project))
        names = {"services": services, "project": services.project}
        names |= {"title": "Ports", "text": "Which port? The API listens on port 8765."}
        for page in ("stores.md", "code.md", "search.md", "kg-connectors.md"):
            exec("\n".join(samples(release, page)), names)
        assert [names["count_visit"](services) for _ in range(2)] == ["Visit 1", "Visit 2"]
        files = {"a.py": b"from b import f\nf()\n", "b.py": b"def f(): ...\n"}
        assert [link.path for link in names["calls_of"](services, files, "a.py")] == ["b.py"]
        assert names["hits"] == ["n1"]
        names["test_conforms"]()
