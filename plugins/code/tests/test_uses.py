"""`callers` accounts for every place where a name stands."""

import json

import pytest
from agent_guidance_code import Code, misfit

NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "source": ["Not `code`(\n"]},
        {"cell_type": "code", "source": ["%matplotlib inline\n", "from prep import clean\n"]},
        {"cell_type": "code", "source": "def plot(x):\n    return clean(x)", "outputs": []},
    ]
}
MONEY = {"src/money.ts": "export function format(n: number) {}\n"}
# The files, the query, and each resolved line with its symbol.
RESOLVED = {
    "python callbacks, properties and defaults": (
        {
            "shop.py": "class Basket:\n  @property\n  def weight(self): pass\n",
            "use.py": "from shop import Basket\n@when(Basket.weight)\n"
            "def ship(b: Basket, all: list[Basket]):\n  b.weight\n  for x in all:\n"
            "    f(x.weight)\n",
        },
        "weight",
        ["use.py:2 ship", "use.py:4 ship", "use.py:6 ship"],
    ),
    "a default that has its parameter's name": (
        {"a.py": "def clock(): pass\ndef wait(clock=clock):\n  clock()\n"},
        "clock",
        ["a.py:2 wait"],
    ),
    "an inherited constructor": (
        {"a.py": "class A:\n  def __init__(self): pass\nclass B(A): pass\nB()\n"},
        "A.__init__",
        ["a.py:4 "],
    ),
    "a field": (
        {"A.cs": "class A {\n int Size { get; }\n int F(A a) => a.Size;\n}\n"},
        "A.Size",
        ["A.cs:3 A.F"],
    ),
    "a notebook": (
        {"prep.py": "def clean(x): pass\n", "study.ipynb": json.dumps(NOTEBOOK, indent=1)},
        "clean",
        ["study.ipynb:18 plot"],
    ),
    "vue, svelte and astro": (
        MONEY
        | {
            "src/A.vue": '<template>\n<b v-for="x in format(1)" @click="a = 1; format(2)">\n'
            "{{ format({ x }) }}</b>\n</template>\n"
            '<script setup lang="ts" generic="T extends A<B>">\n'
            "import { format } from './money'\nfunction label() { format(3) }\n</script>\n",
            "src/B.svelte": "<script>\nimport { format } from './money'\n</script>\n"
            "{#each format(1) as x}\n<!-- {format(0)} -->\n<b use:format>{x}</b>{/each}\n",
            "src/C.astro": "---\nimport { format } from './money'\n---\n"
            "{xs.map((x) => (\n<b>It's {format(x)}</b>))}\n",
        },
        "format",
        [
            *("src/A.vue:2 ", "src/A.vue:3 ", "src/A.vue:7 label"),
            *("src/B.svelte:4 ", "src/B.svelte:6 ", "src/C.astro:5 "),
        ],
    ),
    "a component, by its file's name": (
        {
            "PriceTag.vue": "<template><b/></template>\n",
            "App.vue": "<script>import PriceTag from './PriceTag.vue'</script>\n<price-tag/>\n",
            "routes.ts": "export const page = () => import('./PriceTag.vue')\n",
        },
        "PriceTag",
        ["App.vue:2 ", "routes.ts:1 page"],
    ),
    "aliases and dynamic imports": (
        MONEY
        | {
            "package.json": '{"name": "m", "imports": {"#m/*": "./src/*.js"},'
            ' "exports": {"./cash": {"import": "./dist/money.js"}}}',
            "a.ts": "import { format } from '#m/money'\nformat(1)",
            "b.ts": "import { format } from '$money'\nformat(1)",
            "c.ts": "import { format } from 'm/cash'\nformat(1)",
            "d.ts": "async function d() {\n const { format: f } = await import('./src/money')\n"
            " f(1) }",
            "e.ts": "import('./src/money').then(m =>\n m.format(1))",
        },
        "format",
        ["a.ts:2 ", "b.ts:2 ", "c.ts:2 ", "d.ts:2 d", "d.ts:3 d", "e.ts:2 "],
    ),
    "an index whose files import from it": (
        MONEY
        | {
            "src/all.ts": "export * from './money'\nexport * from './bill'\n",
            "src/bill.ts": "import { format } from './all'\nformat(1)",
        },
        "format",
        ["src/bill.ts:2 "],
    ),
    "a wrapped default export": (
        {
            "card.tsx": "function Card() {}\nexport default memo(Card);\n",
            "page.tsx": "import Tile from './card';\nexport const Page = () => <Tile/>;\n",
        },
        "Card",
        ["card.tsx:2 ", "page.tsx:2 Page"],
    ),
    "a destructured result": (
        {
            "cart.js": "export function useCart() {\n function add() {}\n return { put: add }\n}",
            "a.js": "import { useCart } from './cart'\nconst { put } = useCart()\nput()",
        },
        "add",
        ["a.js:2 ", "a.js:3 ", "cart.js:3 useCart"],
    ),
    "a method assigned to this": (
        {"a.js": "function Dao() { this.insert = () => 1; }\nnew Dao().insert();\n"},
        "Dao.insert",
        ["a.js:2 "],
    ),
    "typescript that the grammar misreads": (
        {"a.ts": "interface F {\n  (): void\n  <T extends A>(x: T): Late\n}\ntype Late = 1\n"},
        "Late",
        ["a.ts:3 F"],
    ),
    "go's type arguments": (
        {
            "a.go": "package a\nfunc One[T any](x int) {}\nfunc b() {\n One[string](1)\n"
            " f(One[int])\n}"
        },
        "One",
        ["a.go:4 b", "a.go:5 b"],
    ),
    "a field of a nameless struct hides no package": (
        {
            "go.mod": "module m\n",
            "keys/k.go": "package keys\nconst Name = 1\n",
            "a.go": 'package a\nimport "m/keys"\nfunc f() {\n var x []struct{ keys []int }\n'
            " g(keys.Name)\n}",
        },
        "Name",
        ["a.go:5 f"],
    ),
    "a method reference": (
        {"N.java": "class N {\n static void tidy() {}\n void a() { xs.map(N::tidy); }\n}"},
        "tidy",
        ["N.java:3 N.a"],
    ),
    "an overload of a base": (
        {
            "A.java": "class A { void f(int a) {} }\nclass B extends A {\n void f() {}\n"
            " void g() { f(1); }\n void h() { f(); }\n}"
        },
        "A.f",
        ["A.java:4 B.g"],
    ),
    "rust's values and conditional items": (
        {
            "lib.rs": "cfg_if::cfg_if! { if #[cfg(unix)] {\n pub fn size() {} } else {\n"
            " pub fn size() {} } }\nfn a() { [1].map(size); }\nfn b() { matches!(size(), 1); }\n"
        },
        "size",
        ["lib.rs:4 a", "lib.rs:5 b"],
    ),
    "a rust field whose type has a bound": (
        {
            "Cargo.toml": '[package]\nname = "kit"\n',
            "src/lib.rs": "pub trait Read { fn next(&self); }\n",
            "tests/kit.rs": "",
            "tests/a.rs": "use kit::Read;\nstruct Pair<T> { a: T }\n"
            "impl<T: Read> Pair<T> { fn f(&self) { self.a.next() } }\n",
        },
        "Read.next",
        ["tests/a.rs:3 Pair.f"],
    ),
    "a rust macro is no function": (
        {
            "src/lib.rs": "macro_rules! shout { () => {} }\n",
            "src/a.rs": "fn shout() {}\nfn a() { shout!(); }\nfn b() { shout(); }\n",
        },
        "src/lib.rs::shout",
        ["src/a.rs:2 a"],
    ),
    "c# under conditions": (
        {
            "A.cs": "class A\n#if NET\n : B\n#else\n : C\n#endif\n{\n#if NET\n void F() {}\n#else\n"
            " void G() { F(); }\n#endif\n}\n"
        },
        "F",
        ["A.cs:11 A.G"],
    ),
    "php": (
        {
            "Db.php": "<?php\nnamespace App\\Data;\ntrait Saves { function save() {} }\n"
            "class Db { use Saves; static function open(): static {} }\n",
            "S.php": """<?php
namespace App;
use App\\Data\\{Db as Store};
class S {
  function __construct(private Store $db) {}
  function a() { $this->db->save(); }
  function b() { $x = new Data\\Db(); $x?->save(); }
  function c() { \\App\\Data\\Db::open()->save(); }
  function no(\\PDO $p) { $p->save(); }
}""",
        },
        "save",
        ["S.php:6 S.a", "S.php:7 S.b", "S.php:8 S.c"],
    ),
    "kotlin, which calls java": (
        {
            "Db.java": "package data;\npublic class Db { public void save() {} }\n",
            "S.kt": """package app
import data.Db as Store
class S(private val db: Store, val all: List<Store>) {
  fun a() = db.save()
  fun b() {
    val x = Store()
    x?.save()
    for (e in all) e.save()
    run(db::save)
  }
}
""",
        },
        "save",
        ["S.kt:4 S.a", "S.kt:7 S.b", "S.kt:8 S.b", "S.kt:9 S.b"],
    ),
    "a kotlin extension": (
        {"a.kt": "package a\nclass Db\nfun Db.ping() {}\nfun f(d: Db) {\n  d.ping()\n}\n"},
        "ping",
        ["a.kt:5 f"],
    ),
}


def lines(*lists):
    found = (f"{e['path']}:{n} {e['symbol']}" for each in lists for e in each for n in e["lines"])
    return sorted(found)


@pytest.mark.parametrize("case", RESOLVED)
def test_resolved_uses(context, case):
    files, query, expected = RESOLVED[case]
    reply = context.write(files)("callers", query=query)
    assert reply.ok, reply.text
    [symbol] = reply.data["definitions"]
    assert lines(symbol["callers"], symbol["uses"], symbol["imports"]) == expected, reply.text
    assert "no callers" not in reply.text


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("b.js", "import { stamp } from 'some-alias/a'\nstamp()"),
        ("b.js", "function f(x) {\n const { stamp } = x\n}"),
        ("b.py", "def test_it(x):\n    x.stamp\n"),
        ("test_b.py", "def test_it(stamp): pass\n"),
        ("b.py", "x = A()\nif y:\n  x = dict()\nx.stamp()"),
        ("b.py", "getattr(x, 'stamp')()\n"),
        ("b.py", "def f(stamp):\n  run('stamp')\n"),
        ("b.rb", "before_save :stamp\n"),
        ("b.rb", "def b\n  stamp + 1\nend\n"),
        ("b.zig", "pub fn b() void { stamp(); }\n"),
        ("page.html", "<b>{{ bill.stamp }}</b>\n"),
        ("jobs.yaml", "task: a.stamp\n"),
        ("b.py", "def broken(:\n  ) stamp ]\n"),
    ],
)
def test_what_may_be_a_use_is_listed(context, path, source):
    own = {"js": "function stamp() {}", "rb": "def stamp; end"}.get(path[-2:])
    defining = {f"a.{path[-2:]}": own} if own else {"a.py": "def stamp(): pass"}
    text = context.write(defining | {path: source})("callers", query="stamp").text
    assert f"- {path}:" in text.partition("Something else")[0]
    assert "no callers" not in text


def test_no_callers_is_said_when_all_else_is_something_else(context):
    files = {
        "a.py": "def join(): pass\ndef f(v):\n  return ', '.join(v)\ndef g(join):\n  return join\n",
        "b.ts": "const m = new Map()\nm.join()\n",
    }
    reply = context.write(files)("callers", query="join")
    assert "Resolved: no callers\nSomething else of this name: 4 lines in 2 files" in reply.text
    assert reply.data["possible"] == reply.data["text"] == []


def test_a_method_that_a_library_may_call_says_so(context):
    context.write({"a.py": "from web import View\nclass A(View):\n  def dispatch(self): pass\n"})
    assert (
        "A library may call it, through the base View" in context("callers", query="dispatch").text
    )


@pytest.mark.parametrize(
    "files",
    [
        {
            "s.go": "package s\ntype Saver interface { Save(n int); Close() }\ntype Base struct{}\n"
            "func (Base) Close() {}\nfunc run(s Saver) { s.Save(1) }\n",
            "d.go": "package s\ntype Disk struct{ Base }\nfunc (d *Disk) Save(n int) {}\n"
            "type Half struct{}\nfunc (Half) Save(n int) {}\n",
        },
        {
            "s.ts": "export interface Saver { Save(): void }\n"
            "function run(s: Saver) { s.Save() }\n",
            "d.ts": "import { Saver } from './s'\nclass Disk implements Saver { Save() {} }\n",
        },
        {
            "s.java": "interface Saver { void Save(); }\n"
            "class R { void run(Saver s) { s.Save(); } }\n",
            "d.java": "interface X { void Save(); }\n"
            "class Disk implements X, Saver { void Save() {} }",
        },
    ],
)
def test_interfaces_and_implementers_lead_to_each_other(context, files):
    def symbol(query):
        return context("callers", query=query).data["definitions"][0]

    interface, implementer = files
    context.write(files)
    assert f"{interface}::Saver.Save" in symbol("Disk.Save")["overrides"]
    assert [each["path"] for each in symbol("Disk.Save")["through"]] == [interface]
    assert symbol("Saver.Save")["implementers"] == [f"{implementer}::Disk.Save"]
    assert symbol("Saver")["implementers"] == [f"{implementer}::Disk"]


def test_each_platform_s_version_has_the_callers(context):
    files = {f"lock_{name}.go": "package a\nfunc lock() {}\n" for name in ("unix", "windows")}
    context.write(files | {"a.go": "package a\nfunc b() { lock() }\n"})
    for path in files:
        assert "- a.go:2 b" in context("callers", query=f"{path}::lock").text


@pytest.mark.parametrize(
    ("path", "source", "names"),
    [
        (
            "a.h",
            "LIB_BEGIN_NAMESPACE\nclass KIT_API Gauge : public Widget\n{\n"
            "  KIT_API int Level() const KIT_NOEXCEPT { return 1; }\n};\n"
            "struct KIT_API Tick { int n; };\n"
            "enum class KIT_API Mode { A };\nstruct FILE_ID final {};\n",
            "Gauge Gauge.Level Tick Mode FILE_ID",
        ),
        (
            "a.c",
            "#ifdef W\nint CALL a(long x) {\n#else\nint a(int x) {\n#endif\n}\n"
            "#if 0\nnot code\n#elif B\nstatic DWORD b() {}\n#else\nBOOL c() {}\n#endif\n",
            "a b c",
        ),
        ("a.d.ts", "declare const DEV: boolean\ninterface Box<A, out T> {}\n", "DEV Box"),
        (
            "a.dart",
            "import 'b.dart';\n@immutable\nclass A<T> extends B with C {\n"
            "  static const k = {1: 2};\n"
            "  A.named(this.x) : y = f('}') { g(); }\n  int get size => 1;\n"
            "  Future<List<T>> load<U>(void Function() f) async {}\n}\nvoid main() {}\n",
            "A A.k A.named A.size A.load main",
        ),
    ],
)
def test_symbols(context, path, source, names):
    data = context.write({path: source})("symbols", relative_path=path).data
    assert ([each["name"] for each in data["symbols"]], data["problem"]) == (names.split(), "")


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "@first\n@second(\n    1,\n)\n# why\n@third\ndef f():\n    pass\n"),
        ("a.ts", "class A {\n  @first\n  @second({\n    a: 1,\n  })\n  @third\n  f() {}\n}\n"),
    ],
)
def test_a_symbol_is_read_with_all_its_decorators(context, path, source):
    assert "@first" in context.write({path: source})("read", target_symbol="f").text


def test_secrets_are_redacted_from_signatures_and_docs_but_hide_no_use(context):
    url = "postgres://app:" + "Xk39dhq2Lm@db.internal/app"
    source = f'URL = "{url}"\ndef f(dsn="{url}"):\n  """Uses {url}."""\n  password = f(dsn)\n'
    context.write({"a.py": source})
    facts = context.service(Code, lambda code: code.facts("a.py"))
    assert "Xk39" not in repr(facts)
    assert "[redacted" in facts.symbols[1].signature
    assert context.callers("f") == (["a.py::f"], [])


@pytest.mark.parametrize(
    ("path", "source", "faults"),
    [
        (
            "a.py",
            "class A:\n  def f(self, a, /, b=1, *, c): pass\nx = A()\nx.f(1, c=2)\n"
            "A.f(x, 1, 2, c=3)\n"
            "x.f(*y)\nx.f(1)\nx.f(1, 2, 3, c=1)\nx.f(1, c=1, d=1)\nx.f(1, 2, b=1, c=1)\n",
            ["", "", "", "does not pass 'c'", "at most 2", "passes 'd'", "'b' twice"],
        ),
        (
            "a.ts",
            "function f(a: Map<A, B>, b?: () => void, ...c: number[]) {}\nf(1)\nf(1, 2, 3, 4)\n"
            "f()\n",
            ["", "", "does not pass 'a'"],
        ),
        (
            "a.go",
            "package a\nfunc f(a, b int, c ...int) {}\nfunc g() {\nf(1, 2)\nf(1, 2, x...)\n"
            "f(1)\nf(h())\n}\n",
            ["", "", "does not pass 'b'", ""],
        ),
        (
            "lib.rs",
            "struct A; impl A { fn f(&mut self, mut a: u8) {} }\nfn g(x: A) {\nx.f(1);\n"
            "A::f(x, 1);\nx.f();\n}",
            ["", "", "does not pass 'a'"],
        ),
        (
            "A.cs",
            "class A { static void f(int a, params int[] b) {}\nvoid g() {\nA.f(1, 2, 3);\n"
            "f(a: 1);\n} }",
            ["", ""],
        ),
    ],
)
def test_the_service_tells_which_calls_do_not_fit(context, path, source, faults):
    def check(code):
        [found] = code.definitions("f")
        [symbol] = [each for each in code.facts(path).symbols if each.name == found.name]
        return [misfit(symbol.parameters, each.arguments) for each in code.uses(path, found.name)]

    found = context.write({path: source}).service(Code, check)
    assert len(found) == len(faults)
    for reason, expected in zip(found, faults, strict=True):
        assert expected in reason if expected else not reason


def test_what_still_names_a_deleted_symbol_is_possible(context):
    context.write({"a.py": "", "b.py": "from a import gone as g\ng(1)\n"})
    uses = context.service(Code, lambda code: code.uses("a.py", "gone"))
    assert [(e.line, e.role, e.certainty) for e in uses] == [
        (1, "import", "possible"),
        (2, "call", "possible"),
    ]


def test_a_special_method_is_never_said_to_have_no_callers(context):
    context.write({"a.py": "class A:\n  def __len__(self): pass\nlen(A())\n"})
    text = context("callers", query="A.__len__").text
    assert "Resolved: none, but see below\nPython also calls it with no name" in text


@pytest.mark.parametrize(("overload", "possible"), [("", []), ("void parse() {}", ["B.java"])])
def test_no_other_file_may_call_a_private_method(context, overload, possible):
    files = {
        "A.java": f"class A {{\n  private void parse(int a) {{}}\n  {overload}\n}}",
        "B.java": "class B { void f() { lib.Json.reader().parse(1); } }",
    }
    reply = context.write(files)("callers", query="A.parse")
    assert [each["path"] for each in reply.data["possible"]] == possible
    assert reply.data["text"] == []


NAMESPACES = {
    "second": (
        "namespace Large { class Basket { int A; int B; int C; } }\nnamespace Small { %s }\n",
        "Small",
    ),
    "nested": ("namespace Outer { namespace Inner { %s } }\n", "Outer.Inner"),
    "global": ("namespace Large { class Basket { } }\n%s\n", "System"),
}


@pytest.mark.parametrize("kind", NAMESPACES)
def test_a_csharp_class_is_found_in_any_namespace_of_its_file(context, kind):
    around, used = NAMESPACES[kind]
    coupon = around % "class Coupon { public static int Rate() { return 1; } }"
    user = f"using {used};\nclass Shop {{ int Buy() {{ return Coupon.Rate(); }} }}\n"
    context.write({"Coupon.cs": coupon, "Shop.cs": user})
    assert context.callers("Rate") == (["Shop.cs::Shop.Buy"], [])


@pytest.mark.parametrize("form", ["namespace %s {\n%s\n}\n", "namespace %s;\n%s\n"])
def test_a_php_class_is_found_in_any_namespace_of_its_file(context, form):
    spaces = [
        ("Large", "class Basket { function one() {} function two() {} function three() {} }"),
        ("Small", "class Coupon { static function rate() {} }"),
    ]
    coupon = "<?php\n" + "".join(form % each for each in spaces)
    context.write(
        {"coupon.php": coupon, "shop.php": "<?php\nuse Small\\Coupon;\nCoupon::rate();\n"}
    )
    assert context.callers("rate") == (["shop.php::"], [])
