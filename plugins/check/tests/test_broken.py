"""What is called broken, what only may be, and what is left alone."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

# The defining file, its user, and the line of the call. `addTax` takes one argument.
LANGUAGES = {
    "python": (
        {"tax.py": "def addTax(net):\n    return net * 2\n"},
        {"shop.py": "import tax\n\n\ndef buy():\n    return tax.addTax(1)\n"},
        "rate",
    ),
    "typescript": (
        {"tax.ts": "export function addTax(net: number) {\n  return net * 2\n}\n"},
        {"shop.ts": "import * as tax from './tax'\n\n\n{\n  tax.addTax(1)\n}\n"},
        "rate: number",
    ),
    "go": (
        {"tax.go": "package p\n\nfunc addTax(net int) int {\n\treturn net * 2\n}\n"},
        {"shop.go": "package p\n\n\nfunc buy() int {\n\treturn addTax(1)\n}\n"},
        "rate int",
    ),
    "java": (
        {"p/Tax.java": "package p;\nclass Tax {\n  int addTax(int net) { return 2; }\n}\n"},
        {"p/Shop.java": "package p;\n\nclass S {\n  int buy(Tax t) {\nreturn t.addTax(1);\n}}\n"},
        "int rate",
    ),
    "csharp": (
        {"Tax.cs": "namespace P;\nclass Tax {\npublic int addTax(int net) { return 2; }\n}\n"},
        {"Shop.cs": "namespace P;\n\nclass S {\nint B(Tax t) {\nreturn t.addTax(1);}}\n"},
        "int rate",
    ),
    "rust": (
        {"src/tax.rs": "pub fn addTax(net: u8) -> u8 {\n    net * 2\n}\n"},
        {"src/lib.rs": "mod tax;\n\n\nfn buy() -> u8 {\n    tax::addTax(1)\n}\n"},
        "rate: u8",
    ),
    "php": (
        {"Tax.php": "<?php\nnamespace P;\nclass Tax {\nfunction addTax($net) {}\n}\n"},
        {"Shop.php": "<?php\nnamespace P;\n\nfunction buy(Tax $t) {\n  return $t->addTax(1);\n}\n"},
        "$rate",
    ),
}
CART = """\
class Cart:
    def __init__(self, items):
        self.items = items

    def total(self, rate=1):
        return sum(self.items) * rate


def empty_cart():
    return Cart([])
"""
SHOP = """\
from cart import Cart, empty_cart


def buy(items):
    return Cart(items).total(2) + empty_cart().total()
"""


@pytest.fixture
def shop(repository):
    return repository.commit({"cart.py": CART, "shop.py": SHOP})


@pytest.mark.parametrize("language", LANGUAGES)
def test_renames_and_new_parameters_in_each_language(repository, language):
    defining, using, parameter = LANGUAGES[language]
    [path], [user] = defining, using
    repository.commit(defining | using | {"Cargo.toml": '[package]\nname = "p"\n'})

    repository.replace(path, "addTax", "withTax")
    assert repository.places() == [f"{user}:5"]
    assert "addTax, which is now " in repository.check().text
    assert repository.replace(user, "addTax", "withTax").places() == []

    repository.write(defining | using).replace(path, "addTax(", f"addTax({parameter}, ")
    assert repository.places() == [f"{user}:5"]
    assert repository.replace(user, "(1)", "(3, 1)").places() == []

    assert repository.write(using | {path: None}).places()


def test_a_half_done_rename_names_each_line_and_the_new_name(shop):
    shop.replace("cart.py", "empty_cart", "new_cart")
    assert shop.check().text.startswith(
        "1 file changed (uncommitted). Broken: 2 lines.\n\n## Broken\n"
        "- shop.py:1 imports empty_cart, which is now new_cart (cart.py:9)\n"
        "- shop.py:5 calls empty_cart, which is now new_cart (cart.py:9)"
    )


def test_a_rename_that_began_at_the_users(shop):
    shop.replace("shop.py", "empty_cart", "new_cart")
    assert "- shop.py:1 imports new_cart, which cart.py does not define" in shop.check().text


def test_uses_in_the_defining_file_and_in_new_files_count(shop):
    shop.write({"new.py": "from cart import Cart\n"}).replace("cart.py", "class Cart", "class Bag")
    assert shop.places() == ["cart.py:10", "new.py:1", "shop.py:1", "shop.py:5"]


def test_a_move_is_broken_until_the_old_module_passes_the_name_on(shop):
    kept, _, moved = CART.partition("def empty_cart")
    shop.write({"cart.py": kept, "make.py": f"from cart import Cart\ndef empty_cart{moved}"})
    assert "imports empty_cart, which moved from cart.py to make.py:2" in shop.check().text
    assert shop.write({"cart.py": f"{kept}from make import empty_cart\n"}).places() == []


def test_a_moved_file_breaks_its_imports_and_is_noted_in_scripts(repository):
    setup = "import os\n\nos.environ['A'] = 'b'\nprint(1)\n"
    repository.commit(
        {"app/__init__.py": "", "app/boot.py": setup, "app/a.py": "from . import boot\n"}
        | {"b.py": "import app.boot\n", "Makefile": "run:\n\tpython app/boot.py\n"}
    )
    repository.write({"app/boot.py": None, "app/start.py": setup})
    assert repository.places() == ["app/a.py:1", "b.py:1"]
    assert repository.places("Possibly broken") == ["Makefile:2"]
    assert "app/boot.py, which moved to app/start.py" in repository.check().text
    assert repository.write({"app/start.py": None, "app/boot/__init__.py": setup}).places() == []


def test_an_export_that_is_dropped(repository):
    repository.commit(
        {"p/__init__.py": "from .a import run\n", "p/a.py": "def run(): ...\n"}
        | {"main.py": "from p import run\n"}
    )
    assert repository.write({"p/__init__.py": ""}).places() == ["main.py:1"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("self, items)", "self, items, owner)", "does not pass 'owner'"),
        ("self, rate=1", "self, *, rate=1", "passes 1 by position"),
        ("self, rate=1", "self, tip=0, rate=1", "passes 'rate' where it now takes 'tip'"),
    ],
)
def test_a_call_that_no_longer_fits(shop, old, new, reason):
    assert "shop.py:5" in shop.replace("cart.py", old, new).places()
    assert reason in shop.check().text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rate=1", "rate=1, tip=0"),
        ("rate", "factor"),
        ("class Cart:", "class Cart:\n    '''A cart.'''"),
        (
            "class Cart:\n    def __init__(self, items):",
            "class Cart:\n    def __init__(self, *items):",
        ),
    ],
)
def test_harmless_changes_say_nothing(shop, old, new):
    assert "broken\n" not in shop.replace("cart.py", old, new).check().text.lower()


def test_a_method_that_moved_to_a_base_is_still_there(shop):
    method = "    def total(self, rate=1):\n        return sum(self.items) * rate\n"
    shop.replace("cart.py", method, "")
    assert shop.places() == ["shop.py:5"]
    shop.replace("cart.py", "class Cart:", f"class Base:\n{method}class Cart(Base):")
    assert shop.places() == shop.places("Possibly broken") == []


@pytest.mark.parametrize(
    ("old", "new", "doubt"),
    [
        ("class Cart:", "import lib\nclass Cart(lib.Model):", "Model may provide it"),
        ("class Cart:", "class Cart:\n    def __getattr__(s, n): ...", "may still provide it"),
        ("def empty_cart", "setattr(Cart, 'total', len)\ndef empty_cart", "in another way"),
    ],
)
def test_what_may_still_work_is_listed_apart(shop, old, new, doubt):
    shop.replace(
        "cart.py", "    def total(self, rate=1):\n        return sum(self.items) * rate\n", ""
    )
    shop.replace("cart.py", old, new)
    assert (shop.places(), shop.places("Possibly broken")) == ([], ["shop.py:5"])
    assert doubt in shop.check().text
    assert shop.check().data["ok"]


def test_an_unknown_receiver_is_certain_only_for_a_distinctive_name(repository):
    methods = "class A:\n    def size(self): return 1\n    def net_price(self): return 2\n"
    repository.commit({"a.py": methods, "b.py": "def f(x):\n    x.size()\n    x.net_price()\n"})
    repository.replace("a.py", "size", "length").replace("a.py", "net_price", "price")
    assert (repository.places(), repository.places("Possibly broken")) == (["b.py:3"], ["b.py:2"])


def test_a_namesake_elsewhere_is_left_alone(shop):
    shop.commit({"other.py": "def empty_cart(): ...\nempty_cart()\n"})
    shop.replace("cart.py", "empty_cart", "new_cart").replace("shop.py", "empty_cart", "new_cart")
    assert shop.places() == shop.places("Possibly broken") == []


def test_an_override_that_kept_the_old_name(shop):
    shop.commit({"gift.py": "from cart import Cart\nclass Gift(Cart):\n    def total(self): ...\n"})
    shop.replace("cart.py", "total", "price").replace("shop.py", "total", "price")
    assert (
        "## Broken\n- gift.py:3 overrides Cart.total, which is now Cart.price" in shop.check().text
    )


def test_code_that_expects_the_failure_is_not_broken(shop):
    guarded = "try:\n    from cart import empty_cart\nexcept ImportError:\n    pass\n"
    shop.write({"shop.py": guarded}).replace("cart.py", "empty_cart", "new_cart")
    assert (shop.places(), shop.places("Possibly broken")) == ([], ["shop.py:2"])


def test_javascript_may_leave_an_argument_out(repository):
    repository.commit(
        {"a.js": "export function f(a) {}\n", "b.js": "import {f} from './a'\nf(1)\n"}
    )
    repository.replace("a.js", "(a)", "(a, b)")
    assert (repository.places(), repository.places("Possibly broken")) == ([], ["b.js:2"])
    assert repository.replace("a.js", "(a, b)", "(b, a)").places() == ["b.js:2"]


def test_a_language_with_calls_by_name(repository):
    repository.commit({"a.rb": "def net_price(a)\n  a * 2\nend\n", "b.rb": "puts net_price(1)\n"})
    assert repository.replace("a.rb", "(a)", "(a, b)").places("Possibly broken") == ["b.rb:1"]
    assert repository.replace("a.rb", "net_price", "price").places() == ["b.rb:1"]


def test_docs_rules_and_strings_that_name_it(shop):
    text = "Call `empty_cart()`.\n"
    shop.commit(
        {"AGENTS.md": text, "docs/a.rst": text, "CHANGELOG.md": text}
        | {"mocks.py": "patch('cart.empty_cart')\n# See empty_cart.\n", "job.zig": "empty_cart();"}
    )
    shop.replace("cart.py", "empty_cart", "new_cart").replace("shop.py", "empty_cart", "new_cart")
    assert shop.places() == []
    assert shop.places("Possibly broken") == ["job.zig:1", "mocks.py:1"]
    assert shop.places("Still named") == ["AGENTS.md:1", "docs/a.rst:1", "mocks.py:2"]


def test_what_cannot_be_parsed_is_said(shop):
    shop.write({"a.zig": "fn a() void {}"}).replace(
        "cart.py", "def empty_cart():", "def empty_cart(:"
    )
    text = shop.check().text
    assert "Not checked, for want of a parser: a.zig." in text
    assert "Checked in part: cart.py: syntax error" in text
    assert "## Broken" not in text


@pytest.mark.parametrize(("start", "ending"), [("", "\r\n"), ("\ufeff", "\n")])
def test_files_as_editors_save_them(shop, start, ending):
    shop.write({"cart.py": start + CART.replace("\n", ending), "shop.py": start + SHOP})
    assert shop.places() == []
    assert shop.replace("cart.py", "empty_cart", "new_cart").places() == ["shop.py:1", "shop.py:5"]


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(["a", "b", "c=0", "*", "*r", "d=0", "**k"]), unique=True))
def test_a_call_is_broken_whenever_python_would_refuse_it(repository, parameters):
    source, calls = (
        f"def f({', '.join(parameters)}): ...\n",
        ["f(1, 2)", "f(1, b=2)", "f(b=2, a=1)"],
    )
    try:
        exec(source, scope := {})
    except SyntaxError:
        return
    if not (repository.root / "b.py").exists():
        repository.commit(
            {"a.py": "def f(a, b): ...\n", "b.py": "\n".join(["from a import f", *calls])}
        )
    broken = repository.write({"a.py": source}).places()
    for line, call in enumerate(calls, 2):
        try:
            eval(call, scope)
        except TypeError:
            assert f"b.py:{line}" in broken
        else:
            assert f"b.py:{line}" not in broken or "where it now takes" in repository.check().text


def test_no_trait_can_supply_what_a_rust_type_had_of_its_own(repository):
    own = "impl Cart {\n    pub fn net_price(&self) {}\n}\n"
    rest = "pub struct Cart;\nimpl Drop for Cart {\n    fn drop(&mut self) {}\n}\n"
    repository.commit({"src/lib.rs": f"{own}{rest}fn buy(c: Cart) {{ c.net_price() }}\n"})
    assert repository.replace("src/lib.rs", own, "").places() == ["src/lib.rs:5"]


def test_uses_that_could_be_another_methods_are_counted(shop):
    shop.commit({"bill.py": "class Bill:\n    def total(self): ...\ndef f(x):\n    x.total()\n"})
    for old, new in [("rate=1", "rate"), ("total", "price")]:
        text = shop.replace("cart.py", old, new).check().text
        assert "Not checked: 1 line with total on a receiver of unknown type." in text


def test_a_definition_that_is_no_longer_exported(repository):
    repository.commit({"a.ts": "export function f() {}\n", "b.ts": "import {f as g} from './a'\n"})
    assert repository.replace("a.ts", "export ", "").places() == ["b.ts:1"]
    assert repository.replace("a.ts", "{}", "{}\nexport {\n  f,\n}").places() == []


def test_a_spread_in_go_hides_no_missing_argument(repository):
    calls = "package p\nfunc a(xs []int) {\n\tmany(1, xs...)\n\tone(made())\n}\n"
    defined = "package p\nfunc many(n int, r ...int) {}\nfunc one(n int) {}\nfunc made() int {}\n"
    repository.commit({"a.go": calls, "b.go": defined})
    assert repository.replace("b.go", "(n int", "(n, m int").places() == ["a.go:3", "a.go:4"]
    assert repository.replace("b.go", "made() int", "made() (int, int)").places() == ["a.go:3"]


@pytest.mark.parametrize(("mark", "section"), [("", "Broken"), ("@Override ", "Possibly broken")])
def test_a_library_base_may_have_the_overload_only_if_that_was_overridden(
    repository, mark, section
):
    page = f"package p;\nclass A extends lib.Base {{\n  {mark}void showPage(int a) {{}}\n}}\n"
    repository.commit(
        {"A.java": page, "B.java": "package p;\nclass B { B(A a) { a.showPage(1); } }"}
    )
    assert repository.replace("A.java", "int a", "int a, int b").places(section) == ["B.java:2"]


def test_by_name_a_shared_name_is_certain_after_its_owner(repository):
    repository.commit(
        {
            "utils.rb": "module Utils\n  def slug(text)\n    text.downcase\n  end\nend\n",
            "filters.rb": "module Filters\n  def slug(a)\n    Utils.slug(a)\n  end\nslug(1)\nend",
            "page.rb": "Filters.slug(1)\nhelper.slug(1)\n",
        }
    )
    repository.replace("utils.rb", "slug", "make_slug")
    assert repository.places() == ["filters.rb:3"]
    assert repository.places("Possibly broken") == ["page.rb:2"]


def test_a_field_with_the_name_of_a_method(repository):
    both = "package p;\nclass A {\n  static final int port = 1;\n  static void port(int a) {}\n}\n"
    repository.commit({"A.java": both, "B.java": "package p;\nclass B { B() { A.port(1); } }"})
    assert repository.replace("A.java", "(int a)", "()").places() == ["B.java:2"]


@pytest.mark.parametrize(("modifier", "counted"), [("private", False), ("public", True)])
@pytest.mark.parametrize("new", ["parse(int a, int b)", "scan(int a)"])
def test_other_files_leave_no_doubt_about_a_private_method(repository, modifier, counted, new):
    repository.commit(
        {
            "A.java": f"class A {{\n  {modifier} void parse(int a) {{}}\n}}\n",
            "B.java": "class B { void parse() { lib.Json.reader().parse(1); } }",
        }
    )
    text = repository.replace("A.java", "parse(int a)", new).check().text
    assert ("Not checked: 1 line with parse" in text) == counted


def test_a_file_that_did_not_parse_before_is_not_blamed_on_the_change(repository):
    repository.commit({"a.py": "def f(:\n    return 1\n"})
    assert "before the change either" in repository.replace("a.py", "1", "2").check().text


def test_a_plain_name_that_its_module_still_exports(repository):
    files = {"a.py": '__all__ = ["total"]\ndef total(): ...\n', "b.py": 'label = "total"\n'}
    repository.commit(files)
    changed = repository.replace("a.py", "def total", "def price")
    assert changed.places("Possibly broken") == ["a.py:1"]


def test_a_renamed_method_is_missed_though_a_field_keeps_its_name(repository):
    tax = "class Tax {\n  private int rate;\n  int rate(int net) { return net * 2; }\n}\n"
    shop = "class Shop {\n  int buy() { return new Tax().rate(1); }\n}\n"
    repository.commit({"Tax.java": tax, "Shop.java": shop})
    assert repository.replace("Tax.java", "rate(", "rateOf(").places() == ["Shop.java:2"]


def test_a_java_call_is_not_taken_for_the_class_of_its_name(repository):
    rules = "class Rules extends BaseParser {\n  Object all() { return Sequence(1, 2); }\n}\n"
    repository.commit({"Sequence.java": "class Sequence { int size; }\n", "Rules.java": rules})
    repository.write({"Sequence.java": None, "Parts.java": "class Parts { int size; }\n"})
    assert not repository.places()


def test_a_call_inside_a_rust_macro_is_listed_when_its_parameters_change(repository):
    files = {
        "src/tax.rs": "pub fn add_tax(net: u8) -> u8 {\n    net * 2\n}\n",
        "src/main.rs": "mod tax;\nmain!(|args: Cli| {\n    tax::add_tax(1);\n});\n",
    }
    repository.commit(files).replace("src/tax.rs", "net: u8", "net: u8, rate: u8")
    assert repository.places("Possibly broken") == ["src/main.rs:3"]


def test_a_go_module_that_uses_a_release_is_not_yet_broken(repository):
    tools = "module example.com/shop/tools\n\nrequire example.com/shop v1.0.0\n"
    main = 'package main\n\nimport "example.com/shop"\n\nfunc main() { shop.AddTax(1) }\n'
    repository.commit(
        {
            "go.mod": "module example.com/shop\n",
            "tax.go": "package shop\n\nfunc AddTax(net int) int { return net * 2 }\n",
            "tools/go.mod": tools,
            "tools/main.go": main,
        }
    ).replace("tax.go", "AddTax", "WithTax")
    assert (repository.places(), repository.places("Possibly broken")) == ([], ["tools/main.go:5"])
    repository.write({"tools/go.mod": f"{tools}\nreplace example.com/shop => ../\n"})
    assert repository.places() == ["tools/main.go:5"]
