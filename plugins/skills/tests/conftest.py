from pathlib import Path

import pytest
from agent_guidance.testing import write_files


@pytest.fixture
def skill():
    """Write a skill into a folder of skills."""

    def write(folder, name, description, body="Text.", **keys):
        more = "".join(f"{key.replace('_', '-')}: {value}\n" for key, value in keys.items())
        text = f"---\nname: {name}\ndescription: {description}\n{more}---\n# Title\n\n{body}\n"
        return write_files(folder / name, {"SKILL.md": text})

    return write


@pytest.fixture
def catalog(tmp_path, guidance_env):
    """An empty folder in the catalog's place."""
    (folder := tmp_path / "catalog").mkdir()
    guidance_env["AGENT_GUIDANCE_ROOT"] = str(folder)
    return folder


@pytest.fixture
def users(guidance_env):
    return Path(guidance_env["HOME"], ".claude/skills")


@pytest.fixture
def app(catalog, make_app):
    return make_app("search", "stack", "rules", "skills")


@pytest.fixture
def guidance(app):
    return lambda operation, **arguments: app.call("guidance", operation=operation, **arguments)


@pytest.fixture
def found(guidance):
    def ids(query, operation="search", **arguments):
        return [
            each["id"] for each in guidance(operation, query=query, **arguments).data["results"]
        ]

    return ids
