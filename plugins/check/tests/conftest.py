import pytest
from agent_guidance.testing import commit, write_files

PLUGINS = "check", "code", "pipeline", "search", "stack", "rules"


class Repository:
    """A project in which to commit, edit and check."""

    def __init__(self, app, root):
        self.app, self.root = app, root

    def write(self, files):
        """Write files; None deletes one."""
        write_files(self.root, {path: text for path, text in files.items() if text is not None})
        for path in (path for path, text in files.items() if text is None):
            (self.root / path).unlink()
        return self

    def commit(self, files):
        commit(self.write(files).root)
        return self

    def replace(self, path, old, new):
        text = (self.root / path).read_bytes().decode()
        assert old in text
        return self.write({path: text.replace(old, new)})

    def check(self, **arguments):
        result = self.app.call("check_changes", **arguments)
        assert result.ok, result.text
        assert not result.data.get("failed"), result.text
        return result

    def places(self, section="Broken", **arguments):
        found = self.check(**arguments).data["sections"].get(section, {"data": []})["data"]
        return [f"{each['path']}:{each['line']}" for each in found]


@pytest.fixture
def make_repository(make_app, project):
    return lambda *more, **env: Repository(make_app(*PLUGINS, *more, env=env), project)


@pytest.fixture
def repository(make_repository):
    return make_repository()
