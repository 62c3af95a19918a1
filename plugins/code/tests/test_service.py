"""The API for other plugins."""

import subprocess
import sys

import pytest
from agent_guidance import Services, Tool, hookimpl
from agent_guidance_code import Code, Facts, Link, Resolver, changed_keys, language_of
from agent_guidance_code._index import pool as _pool
from agent_guidance_code._index.worker import parse as parse_here
from agent_guidance_code._languages import LANGUAGES
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.fixture
def parse(make_app):
    held = []

    def take(services: Services) -> str:
        """Hand the service to the test."""
        held.append(services.get(Code))
        return ""

    class Plugin:
        @hookimpl
        def guidance_tools(self):
            return [Tool(take)]

    make_app("code", "search", "stack", Plugin()).call("take")
    return lambda files: dict(held[0].parse((p, text.encode()) for p, text in files.items()))


def test_content_that_is_not_on_disk(parse):
    facts = parse(
        {
            "a.py": 'class A:\n    @cached\n    def f(self,\n          x):\n        """Do it."""\n',
            "b.py": "from a import A\nclass B(A):\n    def f(self): super().f()\n",
        }
    )
    assert facts["a.py"].symbols[1][:8] == ("A.f", "method", 3, 5, 2, 4, "def f(self, x)", "Do it.")
    assert Facts.load(facts["b.py"].dump()) == facts["b.py"]
    links = Resolver(facts, facts.get).resolve("b.py")
    assert links.imports == ["a.py"]
    assert links.calls == [("B.f", [3], "a.py", "A.f", True)]
    assert links.inherits == [Link("B", "a.py", "A")]
    assert links.overrides == [Link("B.f", "a.py", "A.f")]


def test_a_parser_that_hangs_costs_one_file(parse, monkeypatch):
    real = _pool._Worker.parse

    def die_on_poison(worker, batch):
        if any(b"poison" in content for _, content in batch):
            worker._process.kill()
        return real(worker, batch)

    monkeypatch.setattr(_pool._Worker, "parse", die_on_poison)
    facts = parse({"a.py": "def a(): pass", "b.py": "poison = 1", "c.py": "def c(): pass"})
    assert [len(each.symbols) for each in facts.values()] == [1, 0, 1]
    assert "crashed" in facts["b.py"].problem


def test_loading_the_plugin_is_light():
    code = "import sys, agent_guidance_code.plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"tree_sitter", "numpy"}.isdisjoint(loaded)


def _files(paths, lines, head=""):
    texts = st.lists(st.sampled_from(lines), max_size=5).map(lambda some: head + "\n".join(some))
    return st.lists(st.tuples(st.sampled_from(paths), st.none() | texts), min_size=4, max_size=14)


EDITS = st.one_of(
    _files(
        ["a.py", "b.py", "p/__init__.py", "p/a.py", "src/p/__init__.py", "x/p/__init__.py"],
        [
            *("from a import *", "from b import f", "from p import a, f", "from . import a"),
            *("import p", "def f(): pass", "class A:\n def m(self): f()", "f(); a.f(); p.f()"),
            *("from a import A", "class B(A):\n def m(self): super().m()", "f = A()", "f.m()"),
        ],
    ),
    _files(
        ["a.ts", "b.ts", "a/index.ts", "c.js"],
        [
            *("export * from './a'", "import { f } from './a'", "import f from './b'"),
            *("export function f() {}", "export default function g() {}", "f()"),
        ],
    ),
    _files(
        ["a.go", "b.go", "x/a.go"],
        ["type T struct{}", "func (t T) M() { F() }", "func F() T {}", "func G() { F().M() }"],
        "package p\n",
    ),
    _files(
        ["A.cs", "B.cs", "C.cs"],
        [
            *("using N;", "namespace N;", "partial class A { void F() { G(); } }"),
            *("partial class A { void G() {} }", "class B : A { void G() { F(); } }"),
        ],
    ),
    _files(
        ["src/lib.rs", "src/a.rs", "src/a/b.rs", "src/c.rs"],
        [
            *("mod a;", "pub use crate::a::*;", "use super::T;", "pub struct T;"),
            *("impl T { fn m() {} }", "fn f() { T::m(); a::f(); b::f(); }"),
        ],
    ),
    _files(["a.c", "b.c", "x/b.h"], ['#include "b.h"', "void f() {}", "void g() { f(); }"]),
)


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(EDITS)
def test_resolving_only_dependents_equals_resolving_all(edits):
    facts, links = {}, {}
    for path, text in edits:
        old = facts.pop(path, None)
        links.pop(path, None)
        if text is not None:
            facts[path] = parse_here(language_of(path), text.encode())
        keys = changed_keys(path, old, facts.get(path))
        resolver = Resolver(facts, facts.get)
        for each in facts:
            if each not in links or keys & links[each].depends:
                links[each] = resolver.resolve(each)
        for each in facts:
            assert links[each][:-1] == Resolver(facts, facts.get).resolve(each)[:-1]


PIECES = [
    *"(){}[]<>.,:;=\"'\n |#@~?*",
    "class ",
    "def ",
    "fn ",
    "func ",
    "import ",
    "use ",
    "a",
    "self",
]
NOISE = st.lists(st.sampled_from([*PIECES, "::", "function ", "from ", "é"]), max_size=40).map(
    "".join
)


@settings(derandomize=True, deadline=None, max_examples=1500, database=None)
@given(st.sampled_from(sorted(LANGUAGES)), NOISE)
def test_any_text_parses_and_resolves(language, text):
    path = f"a.{LANGUAGES[language].extensions[0]}"
    facts = {path: parse_here(language, text.encode())}
    Resolver(facts, facts.get).resolve(path)
    for each in facts[path].symbols:
        assert 1 <= each.first_line <= each.line <= each.head_line <= each.end_line
