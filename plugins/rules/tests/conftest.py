import pytest
from agent_guidance import Caller
from agent_guidance.testing import write_files
from agent_guidance_rules import Rules


@pytest.fixture
def app(make_app):
    return make_app("search", "stack", "code", "rules", "pipeline")


@pytest.fixture
def rules(app, project, guidance_env):
    """Write some files, and give the service as a client would get it."""

    def of(files=None, client=""):
        write_files(project, files or {})
        return app.services(Caller(cwd=project, env=guidance_env, client=client)).get(Rules)

    return of
