"""A call is resolved on evidence, or kept apart as possible, or known to go elsewhere."""

import pytest

CASES = {
    "python imports, aliases, re-exports and a src layout": (
        {
            "src/shop/__init__.py": "from .cart import total as total\nfrom . import cart\n",
            "src/shop/cart.py": "def total():\n    pass\n",
            "src/shop/star.py": "from .cart import *\ndef a():\n    total()\n",
            "tests/test_a.py": """
import shop.cart
import shop.cart as c
from shop import total as t, cart
def b(): shop.cart.total()
def d(): c.total()
def e(): t()
def f(): cart.total()
def g():
    from shop.cart import total
    return total()
def shadowed(t): t()
def looped(): return [t() for t in []]
def unknown(x): x.total()
""",
        },
        "total",
        ["src/shop/star.py::a", *(f"tests/test_a.py::{name}" for name in "bdefg")],
        ["tests/test_a.py::unknown"],
    ),
    "python receivers": (
        {
            "db.py": "class Db:\n    def save(self): pass\ndef connect() -> 'Db | None': pass\n",
            "other.py": "class Other:\n    def save(self): pass\n",
            "use.py": """
from typing import Optional
from db import Db, connect
from other import Other
class Child(Db):
    def a(self): self.save()
class Twice(Child):
    def save(self): super().save()
class Holder:
    def __init__(self, db: Db):
        self.db = db
    def b(self): self.db.save()
def c(db: Optional[Db]): db.save()
def d():
    x = Db(1, ")")
    x.save()
def e(): connect().save()
def rebound():
    x = Db()
    x = Other()
    x.save()
""",
        },
        "Db.save",
        [f"use.py::{name}" for name in ("Child.a", "Holder.b", "Twice.save", "c", "d", "e")],
        [],
    ),
    "python names that only look bound": (
        {
            "m.py": """
class A:
    @classmethod
    def make(cls): return cls()
    def given(self, cls): return cls()
    def looped(self):
        for cls in []: cls()
def unpacked():
    x = A
    x, y = 1, 2
    x()
"""
        },
        "A",
        ["m.py::A.make"],
        [],
    ),
    "a function in a callback hides no import": (
        {
            "a.js": "export function run() {}\n",
            "b.js": "import { run } from './a';\nit(() => { const run = () => 1; run() });\n"
            "function b() { run() }\n",
        },
        "a.js::run",
        ["b.js::b"],
        [],
    ),
    "python's order of bases": (
        {
            "m.py": "class A:\n  def f(self): pass\nclass B(A): pass\nclass C(A):\n"
            "  def f(self): pass\nclass D(B, C):\n  def g(self): self.f()\n"
        },
        "C.f",
        ["m.py::D.g"],
        [],
    ),
    "a library's function is not ours": (
        {
            "a.py": "import json\nclass Codec:\n  def loads(self): pass\njson.loads('1')\n",
            "tools/json.py": "def loads(): pass\n",
        },
        "loads",
        [],
        [],
    ),
    "a longer name is another name": (
        {"a.py": "def save(): pass\ndef save_all(): pass\nsave_all()\n"},
        "save",
        [],
        [],
    ),
    "javascript modules": (
        {
            "package.json": '{"dependencies": {"elsewhere": "1"}}',
            "lib/a.js": "export default function run() {}\nexport { run as go };\n",
            "lib/index.js": "export * from './a.js';\nexport { default as start } from './a';\n",
            "b.js": "import r from './lib/a';\nimport { go, start } from './lib';\n"
            "import * as all from './lib/a';\nimport { run } from 'elsewhere';\n"
            "function b() { r() }\nconst c = () => go();\nfunction d() { all.go() }\n"
            "function e() { start() }\nfunction no({ go }) { go(); run() }\n",
        },
        "run",
        [f"b.js::{name}" for name in "bcde"],
        [],
    ),
    "commonjs": (
        {
            "a.js": "function run() {}\nmodule.exports = { run, go: run };\n",
            "b.js": "const a = require('./a');\nconst { run, go: g } = require('./a');\n"
            "exports.b = function () { a.run() };\nfunction c() { run() }\nfunction d() { g() }\n",
        },
        "run",
        ["b.js::b", "b.js::c", "b.js::d"],
        [],
    ),
    "javascript objects and prototypes": (
        {
            "a.js": "var res = Object.create(null);\nres.set = function () {};\n"
            "res.send = function () { this.set() };\nres.no = function () {\n"
            "  x(function () { this.set() }) };\n"
        },
        "res.set",
        ["a.js::res.send"],
        ["a.js::res.no"],
    ),
    "typescript types and path patterns": (
        {
            "tsconfig.json": '{"compilerOptions": {"paths": {"#db/*": ["src/db/*"],}} // c\n}',
            "src/db/repo.ts": "export class Repo<T> { save(x: T): void {} }\n",
            "src/s.ts": """import { Repo } from '#db/repo';
export class S {
  private own = new Repo<string>();
  constructor(private readonly repo: Repo<number>) {}
  a() { this.repo.save(1) }
  b = () => { this.own?.save('') }
}
class Sub extends Repo<1> { c() { super.save(1) } }
async function load(): Promise<Repo<1>> {}
async function d() { const r = await load(); r.save(1) }
function e(r: Repo<1> | null) { r!.save(1) }
""",
        },
        "Repo.save",
        [f"src/s.ts::{name}" for name in ("S.a", "S.b", "Sub.c", "d", "e")],
        [],
    ),
    "components": (
        {
            "Button.tsx": "export const Button = () => <b/>;\n",
            "App.tsx": "import { Button } from './Button';\n"
            "export function App() { return <Button/> }\n",
        },
        "Button",
        ["App.tsx::App"],
        [],
    ),
    "go": (
        {
            "go.mod": "module example.com/m\n",
            "db/db.go": "package db\ntype Db struct{}\nfunc Open() (*Db, error) {}\n",
            "db/save.go": "package db\nfunc (d *Db) Save() {}\nfunc (d *Db) a() { d.Save() }\n",
            "other/db.go": "package other\ntype Db struct{}\nfunc (d Db) Save() {}\n"
            "func no(d Db) { d.Save() }\n",
            "main.go": """package main
import store "example.com/m/db"
type S struct { db *store.Db }
type E struct { store.Db }
func (s S) b() { s.db.Save() }
func c() { d, err := store.Open(); d.Save() }
func e(x E) { x.Save() }
func f() { d := &store.Db{}; d.Save() }
""",
        },
        "db/save.go::Db.Save",
        ["db/save.go::Db.a", *(f"main.go::{name}" for name in ("S.b", "c", "e", "f"))],
        [],
    ),
    "rust methods": (
        {
            "Cargo.toml": '[package]\nname = "my-app"\n',
            "src/lib.rs": "mod db;\nmod more;\npub use db::{Db as Store};\n",
            "src/db.rs": "pub struct Db;\nimpl Db {\n pub fn new() -> Self { Db }\n"
            " fn a(&self) { self.save() }\n}\n",
            "src/more.rs": "use crate::db::Db;\nimpl Db { pub fn save(&self) {} }\n"
            "struct S { db: Box<Db> }\nimpl S { fn b(&self) { self.db.save() } }\n"
            "fn c<'a>(db: &'a mut super::db::Db) { db.save() }\n",
            "tests/t.rs": "use my_app::Store;\nfn d() { let s = Store::new(); s.save(); }\n",
        },
        "Db::save",
        ["src/db.rs::Db.a", "src/more.rs::S.b", "src/more.rs::c", "tests/t.rs::d"],
        [],
    ),
    "rust functions": (
        {
            "src/main.rs": "mod util;\nfn main() { util::parse::<u8>(); }\n",
            "src/util/mod.rs": "pub fn parse<T>() {}\nmod tests {\n use super::*;\n"
            " fn a() { parse() }\n fn b() { assert!(parse()) }\n}\n",
        },
        "parse",
        ["src/main.rs::main", "src/util/mod.rs::tests.a", "src/util/mod.rs::tests.b"],
        [],
    ),
    "a rust function named like its module": (
        {
            "src/lib.rs": "pub mod serve;\npub use self::serve::serve;\n",
            "src/serve.rs": "pub fn serve() {}\n",
            "src/a.rs": "fn a() { crate::serve() }\nfn b() { crate::serve::serve() }\n",
        },
        "serve",
        ["src/a.rs::a", "src/a.rs::b"],
        [],
    ),
    "java": (
        {
            "main/a/Db.java": "package a;\npublic class Db {\n public void save() {}\n"
            " static Db open() { return null; }\n void a() { int save = 1; save(); }\n}\n",
            "main/z/Db.java": "package z;\nclass Db { void save() {} void no() { save(); } }\n",
            "test/a/T.java": "package a;\nclass T extends Db { void b() { save(); } }\n",
            "main/b/S.java": """package b;
import a.Db;
import static a.Db.open;
class S {
  private final Db db = null;
  void c() { db.save(); }
  void d() { var x = new Db(); x.save(); }
  void e() { open().save(); }
}
""",
            "main/b/W.java": "package b;\nimport a.*;\nclass W { void f(Db d) { d.save(); } }\n",
        },
        "a.Db.save",
        [
            "main/a/Db.java::Db.a",
            *(f"main/b/S.java::S.{name}" for name in "cde"),
            "main/b/W.java::W.f",
            "test/a/T.java::T.b",
        ],
        [],
    ),
    "c#": (
        {
            "Db.cs": "namespace App.Data;\npublic partial class Db { void A() { Save<int>(); } }\n",
            "Db.Save.cs": "namespace App.Data { partial class Db { public void Save<T>() {} } }\n",
            "S.cs": """using App.Data;
namespace App;
class S {
  Db Db { get; }
  void B() { Db.Save<int>(); }
  void C(Db? d) { d?.Save<int>(); }
  void D() { var x = new Data.Db(); x.Save<int>(); }
}
class Sub : Db { void E() { base.Save<int>(); } }
""",
        },
        "Db.Save",
        ["Db.cs::Db.A", "S.cs::S.B", "S.cs::S.C", "S.cs::S.D", "S.cs::Sub.E"],
        [],
    ),
}
BY_NAME = {
    "a.c": "static int *save(void) { return 0; }\nvoid run(void) { save(); }\n",
    "a.cpp": "class A { void save() {} };\nvoid run(A a) { a.save(); }\n",
    "a.rb": "class A\n  def save; end\nend\ndef run(a)\n  a.save\nend\n",
    "a.scala": "class A { def save(n: Int) = n }\ndef run(a: A) = a save 1\n",
    "a.ex": "def save(x), do: x\ndef run(a), do: a |> save\n",
    "a.lua": "function M:save() end\nlocal function run(a) a:save() end\n",
    "a.dart": "class A {\n  void save() {}\n}\nString run(A a) => '${a.save()}';\n",
    "a.sql": "CREATE FUNCTION save() RETURNS int AS $$ SELECT 1 $$ LANGUAGE sql;\n"
    "CREATE VIEW run AS SELECT save();\n",
    "a.swift": "extension A {\n  func save() {}\n}\nfunc run(a: A) {\n  a.save()\n}\n",
    "a.sh": "save() { :; }\nrun() { save now; }\n",
}


@pytest.mark.parametrize("case", CASES)
def test_callers(context, case):
    files, query, resolved, possible = CASES[case]
    assert context.write(files).callers(query) == (sorted(resolved), possible)


@pytest.mark.parametrize("name", BY_NAME)
def test_calls_by_name_are_marked(context, name):
    assert context.write({name: BY_NAME[name]}).callers("save") == ([], [f"{name}::run"])
    assert "by name only" in context("callers", query="save").text


def test_an_unknown_name_gets_suggestions_and_no_matches(context):
    context.write({"a.py": "def save(): pass\ndef save_all(): pass\nsave_all()\n"})
    result = context("callers", query="sav")
    assert result.error == "NOT_FOUND"
    assert "Suggestions, not matches: save, save_all" in result.text


def test_definitions_are_grouped_and_totals_true(context):
    calls = "".join(f"def c{n}():\n    f()\n    f()\n" for n in range(30))
    context.write({"a.py": f"def f(): pass\n{calls}", "b.py": "def f(): pass\n"})
    text = context("callers", query="f", limit=5).text
    assert "## a.py::f" in text
    assert "60 calls from 30 callers in 1 file" in text
    assert "## b.py::f (line 1) def f()\nResolved: no callers" in text
    handle = text.split("25 more callers: more handle=")[1].split()[0]
    assert context.app.call("more", {"handle": handle}).text.count("- a.py:") == 25
    assert context.callers("b.py::f") == ([], [])


def test_callees_constructors_and_overrides(context):
    source = """import os
class A:
    def __init__(self): pass
    def go(self): pass
class B(A):
    def go(self): pass
def main(x):
    A().go()
    x.flush()
    os.getcwd()
"""
    [main] = context.write({"a.py": source})("callees", query="main").data["definitions"]
    assert [(c["name"], c["line"], c["lines"]) for c in main["callees"]] == [
        ("A", 2, [8]),
        ("A.go", 4, [8]),
    ]
    assert [each["name"] for each in main["possible"]] == ["flush"]
    assert context.callers("A.__init__") == (["a.py::main"], [])
    assert "Overrides a.py::A.go, which has 1 call" in context("callers", query="B.go").text


def test_circular_definitions_end(context):
    files = {
        "a.py": "from b import *\nfrom b import x, B\nclass A(B): pass\nx()\nA().f()\n",
        "b.py": "from a import *\nfrom a import x, A\nclass B(A):\n  def f(self): pass\n",
    }
    assert context.write(files).callers("f") == (["a.py::"], [])
