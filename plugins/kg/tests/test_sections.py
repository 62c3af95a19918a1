"""The graph's sections of `check` and `status`."""

import json

from agent_guidance import SectionRequest
from agent_guidance.testing import commit, write_files


def section(graph, place, **options):
    services = graph.app.services(graph.caller())
    (ours,) = [each for each in graph.app.sections(place) if each.order == 700]
    reply = ours.function(SectionRequest(options=options), services)
    return reply and reply.text


def test_check_names_the_requirements_and_contracts_of_changed_files(graph):
    code = {"rank.py": "def score(): pass\n", "api/v1.py": "", "other.py": "", "export.py": ""}
    commit(write_files(graph.root / "app", code))
    seam = {"name": "find-api", "owner": "app", "source": [{"repo": "app", "path": "api"}]}
    link = {"from": "app:rank.py::score", "rel": "implements", "to": "usecase:UC-1"}
    files = {
        "contracts.yaml": json.dumps({"seams": [seam]}),
        "bindings/b.yaml": json.dumps({"bindings": [link]}),
        "uses.md": "# Uses\n## UC-1 Find\n## UC-2 Export\nSee export.py.\n",
    }
    write_files(graph.root, files)
    sources = {"h": {"connector": "harness"}, "app": {"connector": "git", "repo": "app"}}
    graph.configure(sources | {"wiki": {}}, ["app"])
    graph.hold([graph.page("wiki:page:deal", "# UC-9\nSee rank.py.", "customer")])
    assert section(graph, "status") is None
    graph.sync(sources=sources)
    graph.build()
    paths = ["app/rank.py", "app/api/new.py", "app/export.py", "app/other.py"]
    assert section(graph, "check", paths=paths).splitlines() == [
        "- seam:find-api is defined in app/api/new.py",
        "- usecase:UC-1 is implemented in app/rank.py",
        "- usecase:UC-2 mentions app/export.py",
    ]
    assert "UC-2 is defined in uses.md" in section(graph, "check", paths=["uses.md"])
    assert section(graph, "check", paths=["app/other.py"]) is None
    line = section(graph, "status")
    assert line.startswith("demo: ") and "\n" not in line
