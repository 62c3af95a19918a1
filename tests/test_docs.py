"""The docs' examples run, and their links lead somewhere."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from agent_guidance.testing import write_files

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)")


def samples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def run_pytest(path, env):
    argv = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", path]
    done = subprocess.run(
        argv, env=env, cwd=path.parent, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def put_on_path(folder, env):
    """Make a project's plugin visible as `pip install -e` would, with no package index."""
    project = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]
    ((name, module),) = project["entry-points"]["agent_guidance"].items()
    about = {
        "METADATA": f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: 0.1.0\n",
        "entry_points.txt": f"[agent_guidance]\n{name} = {module}\n",
    }
    write_files(folder / f"src/{module}-0.1.0.dist-info", about)
    env["PYTHONPATH"] = str(folder / "src")


def test_the_page_on_plugins_works_when_followed_in_order(tmp_path, guidance_env, make_cli):
    page = (ROOT / "docs/plugins.md").read_text("utf-8")
    blocks = re.findall(r"```(toml|python|console)\n(.*?)```", page, re.DOTALL)
    for language, block in blocks:
        first, _, rest = block.partition("\n")
        if language == "console":
            cli = make_cli("notes")
            assert cli(*shlex.split(first.removeprefix("$ agent-guidance "))).stdout == rest
            cli("daemon", "stop")
            continue
        file = tmp_path / first.removeprefix("# ")
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8") as stream:
            stream.write(block)
        if language == "toml":
            put_on_path(tmp_path, guidance_env)
        elif file.parent.name == "tests":
            run_pytest(file, guidance_env)
    run_pytest(tmp_path / "tests/test_tool.py", guidance_env)


def test_a_new_plugin_passes_its_own_tests(tmp_path, guidance_env, make_cli):
    assert make_cli("core")("plugins", "new", "freeze", str(tmp_path)).returncode == 0
    put_on_path(tmp_path, guidance_env)
    run_pytest(tmp_path / "tests", guidance_env)


def test_the_python_sample(guidance_env, project, monkeypatch, capsys):
    monkeypatch.setattr("os.environ", guidance_env)
    monkeypatch.chdir(project)
    exec(samples("getting-started.md")[0].replace('API")', 'API", timeout=60)'), {})
    assert "- jwt-authentication " in capsys.readouterr().out


def anchors(page):
    """The headings, as GitHub spells them in a link."""
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    broken = []
    for path, anchor in LINK.findall(page.read_text("utf-8")):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken
