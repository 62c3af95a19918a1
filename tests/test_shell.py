import shlex

import pytest
from agent_guidance import split_shell
from hypothesis import given, settings
from hypothesis import strategies as st


def read(script, **options):
    return [(each.joint, *each.words) for each in split_shell(script, **options)]


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        (
            "a 1 && b || c; d & e",
            [("", "a", "1"), ("&&", "b"), ("||", "c"), (";", "d"), ("&", "e")],
        ),
        ("a &&\n  b\nc", [("", "a"), ("&&", "b"), (";", "c")]),
        ("a |& b |\n c", [("", "a"), ("|", "b"), ("|", "c")]),
        ("a\\\n  -x \\\r\n  -y", [("", "a", "-x", "-y")]),
        ("a 'b; c' \"d # e\" f#g # h; i", [("", "a", "b; c", "d # e", "f#g")]),
        ("a $(b | c) d", [("", "a", "$(b | c)", "d")]),
        ("cat <<'END'\nit's; not\nEND\nb", [("", "cat"), (";", "b")]),
        ("# see <<END\nb", [("", "b")]),
        ("a -c 'x\ny'", [("", "a", "-c", "x\ny")]),
        ("a 'open; b", [("", "a", "'open; b")]),
        ("| a", [("", "a")]),
        ("", []),
    ],
)
def test_commands_and_what_joins_them(script, commands):
    assert read(script) == commands


def test_by_line_a_stray_quote_spoils_only_its_line():
    assert read("it's done\nmake test", by_line=True) == [("", "make", "test")]


@pytest.mark.parametrize(
    ("line", "words", "writes"),
    [
        ("a > x 2>&1 b", ("a", "b"), ("x",)),
        ("echo 10>>'x y'", ("echo", "10"), ("x y",)),
        ("a &> x < y 2>/dev/null", ("a",), ("x",)),
        ("grep '>' x", ("grep", ">", "x"), ()),
    ],
)
def test_redirections(line, words, writes):
    [command] = split_shell(line)
    assert (command.text, command.words, command.writes) == (line, words, writes)


def test_subshells_are_numbered():
    commands = split_shell("a; (b; (c)) && (d); e")
    assert [each.subshell for each in commands] == [0, 1, 1, 2, 0]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("ab \"'\\;|&()>#$"), min_size=1, max_size=4))
def test_quoted_words_come_back(words):
    assert read(shlex.join(words)) == [("", *words)]
