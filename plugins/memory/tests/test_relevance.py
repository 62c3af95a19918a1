import pytest
from agent_guidance.testing import write_files
from agent_guidance_search.testing import wait_for_indexes

SESSIONS = {
    "Session lifetime": "Users are signed out after 30 minutes without activity.",
    "Session timeout banner": "The session timeout banner uses the warning colour.",
    "Session timeout test": "The session timeout test is flaky on CI; rerun once.",
    "Timeout for HTTP": "Outgoing HTTP calls have a timeout; the session object is shared.",
    "Session table": "The session table has an index on the timeout column.",
    "Session timeout copy": "Legal approved the wording of the session timeout dialog.",
    "DB session": "A database session must set a statement timeout.",
    "Session timeout metric": "We chart session timeout events in the ops dashboard.",
    "Planning session": "The long planning session decided to postpone the timeout refactor.",
    "Session timeout translation": "The session timeout message lacks a German translation.",
}


def test_the_answer_is_not_buried_by_notes_that_share_the_words(real_model, open_app, save, search):
    app = open_app()
    ids = [save(app, title, content) for title, content in SESSIONS.items()]
    wait_for_indexes(app)
    assert ids[0] in search(app, "how long is the session timeout")[:5]


@pytest.mark.parametrize("others", [0, 2, 9])
def test_the_project_s_name_is_no_match(real_model, open_app, save, tmp_path, others):
    app = open_app(cwd=write_files(tmp_path / "acme-ledger", {"pyproject.toml": ""}))
    release = save(app, "Releasing acme-ledger", "Acme Ledger is released from main on Mondays.")
    for title, content in list(SESSIONS.items())[:others]:
        save(app, title, content)
    wait_for_indexes(app)

    def reply(query):
        return app.call("search_memories", query=query).text

    assert reply("Add CSV export to acme-ledger").startswith(("No sure match", "No memory fits"))
    for query in ("when is acme-ledger released", "acme-ledger"):
        assert reply(query).startswith(f"- {release}")
