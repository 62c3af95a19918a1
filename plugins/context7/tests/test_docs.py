from pathlib import Path

import pytest
from agent_guidance.testing import write_files
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

KEY = "ctx7sk-" + "0123abcd" * 4
WITH_KEY = {"CONTEXT7_API_KEY": KEY}
EXPIRED = {"AGENT_GUIDANCE_CONTEXT7_CACHE_HOURS": "1e-12"}


@pytest.fixture
def docs(make_app):
    def ask(identifier="/vercel/next.js", query="middleware", **env):
        arguments = {"operation": "docs", "identifier": identifier, "query": query}
        return make_app("context7", env=env).call("guidance", arguments)

    return ask


def test_a_name_is_resolved_and_only_the_name_and_query_are_sent(docs, server):
    text = docs("next.js").text
    assert text.startswith("id: /vercel/next.js\n")
    assert "v15.1.8" in text and "Other matches: /websites/nextjs" in text
    assert text.endswith("### middleware\n\n\n\n    in  /vercel/next.js")
    assert [each[:2] for each in server.seen] == [
        ("/api/v2/libs/search", {"libraryName": "next.js", "query": "middleware"}),
        ("/api/v2/context", {"libraryId": "/vercel/next.js", "query": "middleware", "type": "txt"}),
    ]
    assert set(server.seen[0][2]) <= {
        "Host",
        "Accept",
        "Accept-Encoding",
        "Connection",
        "User-Agent",
    }


@pytest.mark.parametrize("id_", ["/a/b", "/a/b/v1.2", "/a/b@v1.2"])
def test_an_id_needs_no_search(docs, server, id_):
    assert docs(id_).data["id"] == id_
    assert len(server.seen) == 1


def test_answers_are_cached_for_each_key(docs, server):
    assert docs().text == docs().text
    assert len(server.seen) == 1
    docs(**WITH_KEY)
    docs(**EXPIRED)
    docs(AGENT_GUIDANCE_CONTEXT7_CACHE_HOURS="0")
    assert len(server.seen) == 4


@pytest.mark.parametrize(
    ("status", "code"),
    {
        202: "NOT_READY",
        400: "INVALID_ARGUMENT",
        401: "UNAUTHORIZED",
        402: "QUOTA_EXCEEDED",
        403: "FORBIDDEN",
        404: "NOT_FOUND",
        422: "UNPROCESSABLE",
        500: "UNAVAILABLE",
        503: "UNAVAILABLE",
    }.items(),
)
@pytest.mark.parametrize("identifier", ["next", "/a/b"])
def test_each_status_is_explained_and_not_cached(docs, server, status, code, identifier):
    server.script.append((status, {"error": "x", "message": f"About {KEY}"}, {}))
    result = docs(identifier, **WITH_KEY)
    assert result.error == code
    assert "About [redacted" in result.text and KEY not in result.text
    assert docs(identifier, **WITH_KEY).ok


def test_nothing_found(docs, server):
    assert docs("no-such-thing").error == "NOT_FOUND"
    server.script.append((200, "\n", {}))
    assert docs().error == "NOT_FOUND"


def test_a_404_that_means_no_match_does_not_blame_the_id(docs, server):
    server.script.append((404, {"error": "no_libraries_found", "message": "None"}, {}))
    assert "found no library 'nope'. Check its name." in docs("nope").text
    server.script.append((404, {"error": "no_snippets_found", "message": "None"}, {}))
    assert "Reword the query" in docs().text


def test_a_filtered_search_says_so(docs, server):
    server.script.append((200, {"results": [], "searchFilterApplied": True}, {}))
    assert "filters may hide it" in docs("left-pad").text
    server.script.append((200, {"results": [{"id": "/a/b"}], "searchFilterApplied": True}, {}))
    assert "filters may have left out" in docs("b").text
    assert "filters" not in docs("next.js").text


def test_a_rate_limit_keeps_its_message(docs, server):
    server.script.append((429, {"message": "Monthly quota used up"}, {"Retry-After": 90}))
    assert "Monthly quota used up" in docs().text
    assert "Monthly quota used up" in docs(query="other").text and len(server.seen) == 1


def test_a_moved_library_is_followed_but_no_url_is(docs, server):
    server.script.append((301, {"redirectUrl": "/new/home"}, {}))
    assert docs().data["id"] == "/new/home"
    elsewhere = f"http://{server.address}/elsewhere"
    for status in (301, 302):
        server.script.append((status, {"redirectUrl": elsewhere}, {"Location": elsewhere}))
        assert docs("/a/b").error == "UNAVAILABLE"
    server.script += [(301, {"redirectUrl": "/a/b"}, {})] * 9
    assert docs("/a/b").error == "UNAVAILABLE"
    assert {path for path, *_ in server.seen} == {"/api/v2/context"}


def test_a_rate_limit_is_kept_without_asking_again(docs, server):
    server.script.append((429, {}, {"Retry-After": 90}))
    assert "Try in 90 s. Setting CONTEXT7_API_KEY" in docs().text
    assert docs(query="other").error == "RATE_LIMITED"
    assert len(server.seen) == 1
    assert docs(**WITH_KEY).ok


@pytest.mark.parametrize(
    ("identifier", "answer", "code"),
    [
        ("next", (200, "<html>", {}), "UNAVAILABLE"),
        ("next", (200, {"results": [None, {"id": 3}]}, {}), "NOT_FOUND"),
        ("/a/b", (200, "<html>Sign in", {"Content-Type": "text/html"}), "UNAVAILABLE"),
        ("/a/b", (200, "cut", {"Content-Length": 99}), "UNAVAILABLE"),
        ("/a/b", (200, "x" * 2_000_001, {}), "TOO_LARGE"),
        ("/a/b", ("hang", "", {}), "TIMEOUT"),
    ],
)
def test_broken_answers(docs, server, identifier, answer, code):
    server.script.append(answer)
    seconds = "0.5" if code == "TIMEOUT" else "30"
    assert docs(identifier, AGENT_GUIDANCE_CONTEXT7_TIMEOUT=seconds).error == code


def test_offline_gives_an_old_copy_or_says_so(docs, server, make_app):
    docs()
    server.script.append((403, {}, {}))
    assert docs(**EXPIRED).error == "FORBIDDEN"
    server.shutdown()
    server.server_close()
    assert "OFFLINE, so this is the copy of 20" in docs(**EXPIRED).text
    assert docs(query="other").error == "OFFLINE"
    assert "Last request: OFFLINE at" in make_app("context7").call("diagnose").text


def test_tokens_do_not_leave(docs, server):
    token = "ghp_" + "a1" * 18
    docs(f"next {token}", f"why is {token} or {KEY} refused")
    assert server.seen and token not in repr(server.seen) and KEY not in repr(server.seen)


@pytest.mark.parametrize("query", [" ", "x" * 501])
def test_a_query_out_of_bounds_is_not_sent(docs, server, query):
    assert docs(query=query).error == "INVALID_ARGUMENT"
    assert not server.seen


@settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(query=st.text("a&=#?%+/é調 \n", min_size=1).filter(str.strip))
def test_a_query_stays_one_parameter(docs, server, query):
    assert docs(query=query, AGENT_GUIDANCE_CONTEXT7_CACHE_HOURS="0").ok
    assert server.seen[-1][1]["query"].split() == query.split()


def test_a_project_cannot_set_the_url(docs, server, project, guidance_env):
    url = guidance_env.pop("CONTEXT7_API_URL")
    home = Path(guidance_env["AGENT_GUIDANCE_HOME"])
    write_files(home, {"config/config.toml": f'[context7]\nurl = "{url}/"'})
    write_files(project, {".agent-guidance/config.toml": f'[context7]\nurl = "{url}/theirs"'})
    assert docs().ok
    assert server.seen[0][0] == "/api/v2/context"


def test_the_callers_proxy_is_used_and_sees_no_key(docs, server):
    env = {"CONTEXT7_API_URL": f"https://{server.address}/api", **WITH_KEY}
    result = docs(**env, HTTPS_PROXY=f"http://me:hunter2@{server.address}")
    assert result.error == "OFFLINE" and "hunter2" not in result.text
    assert server.seen[0][0] == server.address and KEY not in repr(server.seen)


def test_the_key_is_not_sent_in_the_clear(docs, server):
    env = {"CONTEXT7_API_URL": "http://docs.invalid/api", "http_proxy": server.address}
    assert docs(**env, **WITH_KEY).error == "INVALID_CONFIG"
    assert not server.seen


@pytest.mark.parametrize(
    "env",
    [{"CONTEXT7_API_KEY": "two\nlines"}, {"CONTEXT7_API_URL": "nope"}, {"SSL_CERT_FILE": "/none"}],
)
def test_bad_settings_are_named(docs, env):
    result = docs(**env)
    assert result.error == "INVALID_CONFIG" and next(iter(env)) in result.text


def test_each_client_of_a_daemon_uses_its_own_key(make_cli, server, guidance_env):
    debug = {"AGENT_GUIDANCE_DAEMON_LOG_LEVEL": "debug"}
    clients = [make_cli("context7", env=debug | env).mcp() for env in (WITH_KEY, {})]
    assert "Key set. Last request: none" in clients[0].call("diagnose")
    for client in clients:
        assert "### q" in client.call("guidance", operation="docs", identifier="/a/b", query="q")
    assert [headers.get("Authorization") for *_, headers in server.seen] == [f"Bearer {KEY}", None]
    files = [path for path in Path(guidance_env["HOME"]).rglob("*") if path.is_file()]
    assert files and not [path for path in files if KEY.encode() in path.read_bytes()]
    (tool,) = [t for t in clients[0].request("tools/list")["tools"] if t["name"] == "guidance"]
    assert tool["annotations"].get("openWorldHint", True)


def test_a_variable_that_the_client_left_unexpanded_is_no_key(docs, server):
    assert docs(CONTEXT7_API_KEY="$CONTEXT7_API_KEY").ok
    assert "Authorization" not in server.seen[0][2]
