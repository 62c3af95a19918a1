"""A language that another plugin adds is parsed in the workers, and its faults cost it alone."""

import pytest
from agent_guidance import hookimpl
from agent_guidance_code import Language, Syntax

QUERY = "(function_declaration name: (_) @name) @function (function_call name: (_) @named)"


@pytest.fixture
def with_language(make_context, tmp_path):
    def make(name, grammar="tree_sitter_lua", query=QUERY):
        (file := tmp_path / "query.scm").write_text(query)

        class Plugin:
            @hookimpl
            def guidance_languages(self):
                return [Language(name, (name,), Syntax(f"{grammar}:language", (file,)))]

        files = {f"a.{name}": "function go() end\nfunction run() go() end", "b.py": "def go(): 1"}
        return make_context(plugins=[Plugin()]).write(files)

    return make


def test_files_that_were_indexed_before_it_was_added_are_parsed(with_language, make_context):
    assert make_context().write({"a.late": ""})("callers", query="run").error == "NOT_FOUND"
    assert with_language("late").callers("a.late::go") == ([], ["a.late::run"])


@pytest.mark.parametrize(
    ("name", "how", "cause"),
    [
        ("absent", {"grammar": "tree_sitter_absent"}, "tree-sitter-absent is not installed"),
        ("faulty", {"query": "(no_such_node) @named"}, "query.scm is faulty"),
    ],
)
def test_a_language_that_cannot_be_parsed_says_why_and_is_searched(with_language, name, how, cause):
    context = with_language(name, **how)
    assert cause in context("symbols", relative_path=f"a.{name}").text
    assert f"- a.{name}:2 " in context("callers", query="go").text


def test_a_function_that_the_workers_could_not_load_is_refused():
    with pytest.raises(ValueError, match="top of a module"):
        Language("x", ("x",), Syntax("tree_sitter_lua:language", (), repair=lambda text: text))
