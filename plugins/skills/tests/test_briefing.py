import pytest
from agent_guidance import SectionRequest
from agent_guidance.testing import write_files
from agent_guidance_search.testing import wait_for_indexes

BODY = """## Choose an algorithm

Buckets are simple.

## Add the header

Add it, and add more.

## Share counters

Keep them in Redis."""


@pytest.fixture
def brief(catalog, make_app, skill):
    skill(catalog, "rate-limiting", "Add rate limiting or throttling to an API", BODY)
    skill(catalog, "readmes", "Write or fix a README")
    skill(
        catalog,
        "core-dumps",
        "Debug a native crash",
        "## Symbols\n\nLoad them when there are none.",
    )
    app = make_app("search", "stack", "skills", "pipeline")

    def section(task, **options):
        result = app.call("task_pipeline", task=task, timeout=60, **options)
        return result.data["sections"].get("Skills")

    return section


@pytest.fixture(params=["keywords", "model"])
def offered(request, make_app):
    """Give the ids and the text of the Skills section, with the real catalog."""
    if request.param == "model":
        request.getfixturevalue("real_model")
    wait_for_indexes(app := make_app("search", "stack", "skills", "pipeline"))

    def ask(task):
        section = app.call("task_pipeline", task=task, timeout=60).data["sections"].get("Skills")
        text = section["text"] if section else ""
        return [line.split()[1] for line in text.splitlines() if line.startswith("- ")], text

    return ask


@pytest.mark.parametrize(
    "task",
    [
        "fix typo in the README",
        "Fixed crash in Foo.bar() when x is None",
        "add",
        "?",
        "edit api/throttling/x.py",
    ],
)
def test_shared_words_are_no_reason_to_offer_a_skill(brief, task):
    assert brief(task) is None


@pytest.mark.parametrize(
    ("task", "heading"),
    [
        ("Add rate limiting with Redis", "Share counters"),
        ("Add rate limiting", "Choose an algorithm"),
    ],
)
def test_the_passage_follows_the_subject_and_not_the_verb(brief, task, heading):
    assert brief(task)["text"].splitlines()[1] == f"  {heading}:"


def test_an_edited_skill_gives_its_new_passage(brief, skill, catalog):
    brief("Add rate limiting with Redis")
    skill(catalog, "rate-limiting", "Add rate limiting", "## Redis\n\nUse a script.")
    assert "  Use a script." in brief("Add rate limiting with Redis")["text"]


def test_a_project_s_skill_is_named_but_not_inlined(brief, skill, project):
    skill(project / ".claude/skills", "rate-limiting", "Add rate limiting", BODY)
    text = brief("Add rate limiting with Redis")["text"]
    assert "from project" in text and "Keep them" not in text


def test_the_catalog_keeps_to_the_task_and_the_stack(offered, project, skill):
    write_files(project, {"app.py": ""})
    versions = "\n".join(f"{name}: 1.2.3" for name in ("pip", "setuptools", "wheel", "virtualenv"))
    for issue in (
        f"Rows vanish\n\nSome are gone.\n\n### Installed versions\n```\n{versions}\n```",
        "IPV6 rpc_endpoint is not working",
        "`#` in links causes them to be truncated",
    ):
        assert offered(issue)[0] == [], issue

    (project / "app.py").unlink()
    write_files(project, {"app.js": "", "package.json": '{"dependencies": {"express": "^4.19"}}'})
    ids, text = offered("Add JWT auth to Express API")
    assert {"jwt-authentication", "express-servers"} <= set(ids)
    assert "python" not in text and "pyjwt" not in text.lower()

    skill(
        project / ".claude/skills", "house-style", "Use when writing, reviewing or designing tests"
    )
    assert offered("Write unit tests for the invoice parser")[0][0] == "house-style"
    assert "react" not in offered("React to SIGTERM and shut the server down")[1]
    assert "house-style" not in offered("Add JWT auth to Express API")[0]


@pytest.mark.parametrize(
    ("description", "keys", "heading"),
    [
        ("Use runes in Svelte", {"versions": "svelte 5+"}, "Runes"),
        ("Use runes in Svelte 5", {}, "Runes"),
        ("Use runes in Svelte", {}, "Runes in Svelte 5"),
    ],
)
def test_no_passage_for_another_major(brief, catalog, skill, project, description, keys, heading):
    skill(catalog, "runes", description, f"## {heading}\n```js\nlet a = $state(0);\n```", **keys)
    for version, quoted in (("4.2", False), ("5.1", True)):
        manifest = f'{{"dependencies": {{"svelte": "{version}"}}}}'
        write_files(project, {"package.json": manifest, "a.ts": ""})
        text = brief("Use Svelte runes")["text"]
        assert text.startswith("- runes") and ("$state" in text) is quoted


def test_explain_and_the_search_place(catalog, make_app, skill):
    skill(catalog, "rate-limiting", "Add rate limiting or throttling to an API", BODY)
    app = make_app("search", "stack", "skills")

    def text(place, task, **options):
        [section] = [each for each in app.sections(place) if each.name == "Skills"]
        reply = section.function(SectionRequest(task=task, options=options), app.services())
        return reply and reply.text

    assert "\n  why: matches rate, limiting;" in text("briefing", "Add rate limiting", explain=True)
    assert text("search", "throttling").startswith("- rate-limiting")
    assert text("search", "violins") is None


def test_a_search_of_everything_gives_only_the_skills_that_it_is_about(make_app):
    app = make_app("search", "stack", "skills", "pipeline")

    def listed(query):
        section = app.call("search_page", query=query, internal=True).data["sections"].get("Skills")
        return {line.split()[1] for line in section["text"].splitlines()} if section else set()

    for query in ("parse", "get_user", "how are routes registered", "default value of an option"):
        assert listed(query) == set(), query
    assert listed("kubernetes") == {"kubernetes-deployments", "kubernetes-troubleshooting"}
    assert listed("rate limit the login endpoint") == {"rate-limiting"}


def test_a_phrase_must_name_the_subject(offered):
    for task in ("Sort the results by score", "Handle an empty header", "Remove the lock file"):
        assert offered(task)[0] == [], task
    assert offered("Add dark mode")[0] == ["dark-mode-and-theming"]


def test_a_framework_with_several_skills_brings_no_guess(offered, project):
    write_files(project, {"app.py": "", "requirements.txt": "django==5.2\nflask==3.0\n"})
    assert offered("Django forgets the greeting")[0] == []
    assert offered("Move the greeting to flask/hello/views.py")[0] == []
    assert offered("Flask forgets the greeting")[0] == ["flask-applications"]


def test_the_project_s_own_words_make_a_skill_less_likely(make_app, project):
    app = make_app("search", "stack", "skills", "pipeline")

    def chance():
        reply = app.call("task_pipeline", task="Rate limit the harbour ledger", timeout=60)
        return reply.data["sections"]["Skills"]["data"][0]["relevance"]

    chances = [chance()]
    for files in ({"harbour/a.txt": "", "README.md": ""}, {"README.md": "It keeps a ledger."}):
        write_files(project, files)
        chances.append(chance())
    assert chances[0] > chances[1] > chances[2]


def test_scores_never_rise(make_app):
    app = make_app("search", "stack", "skills")
    for query in ("slow page", "deploy a new version safely", "tests fail on the build server"):
        results = app.call("guidance", operation="search", query=query).data["results"]
        scores = [each["relevance"] for each in results]
        assert len(scores) > 3 and scores == sorted(scores, reverse=True)


def test_a_skill_that_is_only_a_guess_is_not_quoted(make_app):
    app = make_app("search", "stack", "skills", "pipeline")
    task = "Cookies with Max-Age=0 are not expired by the CookieJar"
    assert "Cache-Control" not in app.call("task_pipeline", task=task).text
