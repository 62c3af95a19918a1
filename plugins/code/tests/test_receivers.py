"""What a receiver or an imported name stands for, by each language's own rules."""

import json

import pytest


def test_rust_unwrapping_and_macro_arguments(context):
    source = """struct Db;
impl Db {
    fn open() -> io::Result<Self> { todo!() }
    fn new() -> Db { Db }
    fn any(&self) {}
}
fn tried() { let db = Db::open().map_err(|e| e)?; db.any(); }
fn unwrapped() { Db::open().expect("open").any(); }
fn wrapped() { Db::open().any(); }
fn asserted(db: &Db) { assert_eq!(1, (2, db.any())); }
fn chained() { println!("{}", Db::new().any()); }
fn quoted(db: &Db) { quote! { db.any() }; }
fn attributed() { #[cfg(any(test))] let x = 1; }
"""
    assert context.write({"lib.rs": source}).callers("Db.any") == (
        [f"lib.rs::{name}" for name in ("asserted", "chained", "tried", "unwrapped")],
        ["lib.rs::quoted"],
    )


def test_csharp_extensions_global_usings_and_partial_constructors(context):
    files = {
        "Lib/A.cs": "namespace Lib; partial class Cart {}",
        "Lib/Cart.cs": "namespace Lib; partial class Cart { public Cart() {} }",
        "Lib/More.cs": """namespace Lib; static class More {
            public static void Ask(this IDbConnection db) {}
            public static void Pay(this Cart cart) {} }""",
        "App/GlobalUsings.cs": "global using Lib;",
        "App/Use.cs": """namespace App; class Use {
            void Fits(SqlConnection db) { db.Ask(); new Cart().Pay(); }
            void Unsure(Oracle db) { db.Ask(); } }""",
        "Else/Use.cs": "namespace Else; class Use { void Unseen(SqlConnection db) { db.Ask(); } }",
    }
    fits = ["App/Use.cs::Use.Fits"]
    assert context.write(files).callers("Ask") == (fits, ["App/Use.cs::Use.Unsure"])
    assert context.callers("Pay") == context.callers("Cart.Cart") == (fits, [])
    assert context.write({"App/GlobalUsings.cs": ""}).callers("Pay")[0] == []


@pytest.mark.parametrize(
    ("own", "other", "target"),
    [
        ('{"extends": "../tsconfig.base"}', "tsconfig.base.json", "lib/*"),
        ('{"references": [{"path": "./tsconfig.app.json"}]}', "web/tsconfig.app.json", "../lib/*"),
    ],
)
def test_typescript_paths_from_other_settings(context, own, other, target):
    files = {
        "web/tsconfig.json": own,
        other: json.dumps({"compilerOptions": {"paths": {"$lib/*": [target]}}}),
        "lib/a.ts": "export function f() {}",
        "web/b.ts": "import { f } from '$lib/a'\nf()",
    }
    assert context.write(files).callers("f") == (["web/b.ts::"], [])


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "import typing\nclass A:\n def go(self): pass\ndef f(x: typing.Any): x.go()"),
        ("a.ts", "import 'b'\nclass A { go() {} }\nfunction f<Def>(x: Def) { x.go() }"),
        ("a.cs", "class A { void go() {} }\nclass B { void f() { foreach (var x in y) x.go(); } }"),
        ("a.java", "class A { void go() {} }\nclass B { <T> void f(T x) { x.go(); } }"),
        ("a.go", "package a\nfunc (A) go_() {}\nfunc f[T Goer](x T) { x.go_() }"),
        ("lib.rs", "trait A { fn go(&self); }\nfn f(x: http::Uri) { x.go(); }"),
        ("lib.rs", "struct A; impl A { fn go(&self) {} }\nfn f() { let (mut x, _) = y; x.go(); }"),
    ],
)
def test_a_receiver_that_could_be_ours_is_possible(context, path, source):
    resolved, possible = context.write({path: source}).callers("go_" if ".go" in path else "go")
    assert (resolved, len(possible)) == ([], 1)


@pytest.mark.parametrize(
    ("path", "source", "caller"),
    [
        (
            "lib.rs",
            "struct A; struct B; impl A { fn run(&self) {} } impl B { fn run(&self) {} }\n"
            "fn f(x: A) { { let x: B = y; } x.run(); }",
            "f",
        ),
        (
            "a.ts",
            "class A { run() {} }\nclass B { run() {} }\n"
            "function f(x: A) { if (y) { const x = new B() }\nx.run() }",
            "f",
        ),
        (
            "a.cs",
            "namespace Z { class Y {} }\nnamespace N.M { class C { void f(A x) { x.run(); } } }",
            "C.f",
        ),
    ],
)
def test_a_name_means_what_its_own_block_says(context, path, source, caller):
    context.write({path: source, "b.cs": "namespace N { class A { void run() {} } }"})
    assert context.callers("A.run") == ([f"{path}::{caller}"], [])
