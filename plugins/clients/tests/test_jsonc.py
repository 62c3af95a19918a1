import json

import pytest
from agent_guidance_clients._setup import jsonc
from agent_guidance_clients._setup.diff import own_lines
from hypothesis import given, settings
from hypothesis import strategies as st

TEXTS = st.text('a/*",}]\\ é\n', max_size=5)
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.dictionaries(TEXTS, VALUES, min_size=1, max_size=4)
INDENTS = st.sampled_from([None, 2, 4, "\t"])
quick = settings(derandomize=True, max_examples=150, database=None, deadline=None)


@quick
@given(OBJECTS, VALUES, INDENTS, st.booleans())
def test_put_then_remove_restores_the_text(document, value, indent, comments):
    text = json.dumps(document, indent=indent)
    if comments:
        text = text.replace("\n", ' // it\'s "kept", {\n')
    added = jsonc.put(text, ["servers", "ours", 0], value)
    assert jsonc.loads(added) == document | {"servers": {"ours": [value]}}
    if not comments:
        json.loads(added)
    assert jsonc.put(added, ["servers", "ours", 0], value) == added
    assert jsonc.remove(added, ["servers", "ours", 0]) == text


@quick
@given(OBJECTS, INDENTS, st.data())
def test_removing_any_key_leaves_strict_json_and_the_comments(document, indent, data):
    key = data.draw(st.sampled_from(sorted(document)))
    text = jsonc.remove(f"/* head */{json.dumps(document, indent=indent)}", [key])
    rest = {name: value for name, value in document.items() if name != key}
    assert json.loads(text.removeprefix("/* head */")) == rest


@pytest.mark.parametrize(
    "text",
    [
        '{\n  "servers": {\n    "a": 1,\n  },\n}\n',
        '{\n  "servers": {\n    // none yet\n  }\n}\n',
        '{"servers": {"a": 1 /* one */ }}',
        '{\n  "servers": {"a": 1,}\n}',
    ],
)
def test_files_as_people_write_them(text):
    added = jsonc.put(text, ["servers", "ours"], {"args": ["x"]})
    assert jsonc.loads(added)["servers"]["ours"] == {"args": ["x"]}
    assert jsonc.remove(added, ["servers", "ours"]) == text


@settings(derandomize=True, max_examples=150, database=None)
@given(
    st.dictionaries(
        st.sampled_from(["a", "b", "env", "list"]),
        st.recursive(
            st.just("hunter2"),
            lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from("xyz"), inner),
            max_leaves=8,
        ),
    ),
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_the_diff_of_an_edit_shows_nothing_that_was_there(theirs, indent):
    before = json.dumps(theirs | {"servers": theirs, "last": "hunter2"}, indent=indent)
    after = jsonc.put(before, ["servers", "ours"], {"command": "serve", "args": ["x"]})
    after = jsonc.put(after, ["hooks", "Stop", 0], {"command": "hook"})
    for old, new in (before, after), (after, before):
        shown = "\n".join(own_lines(old, new, prose=False))
        assert "hunter2" not in shown
        assert "serve" in shown
