import pytest
from agent_guidance.testing import write_files


class Context:
    """Calls `project_context` in one project."""

    def __init__(self, app, root):
        self.app, self.root = app, root

    def __call__(self, operation, **arguments):
        return self.app.call("project_context", {"operation": operation, **arguments})

    def write(self, files):
        write_files(self.root, files)
        return self

    def callers(self, query):
        """Give the resolved callers as `path::symbol`, then the possible ones."""
        result = self("callers", query=query)
        assert result.ok, result.text
        resolved = [each for one in result.data["definitions"] for each in one["callers"]]
        return tuple(
            sorted(f"{each['path']}::{each['symbol']}" for each in sites)
            for sites in (resolved, result.data["possible"])
        )

    def service(self, kind, action):
        """Give what an action makes of a service."""
        return action(self.app.services().get(kind))

    def found(self, query):
        self("architecture")
        return [hit["path"] for hit in self("search", query=query).data["hits"]]


@pytest.fixture
def make_context(make_app, project):
    def make(root=project, plugins=(), **env):
        return Context(make_app("code", "search", "stack", *plugins, env=env, cwd=root), root)

    return make


@pytest.fixture
def context(make_context):
    return make_context()
