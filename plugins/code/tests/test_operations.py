"""Reading, searching and the overviews."""

import itertools
import json
import threading
from pathlib import Path

import pytest
from agent_guidance.testing import commit, write_files
from agent_guidance_code._index.documents import chunks
from agent_guidance_code._index.index import CodeIndex
from agent_guidance_code._operations import search as _search
from hypothesis import given, settings
from hypothesis import strategies as st

CART = '''"""Shopping carts."""
import os

LIMIT = 3


class Cart:
    """What a customer is about to buy."""

    @logged
    def apply_discount(self, code):
        """Lower the price by a coupon."""
        def check():
            raise ValueError("this coupon has expired")
        return check()
'''
SHOP = {
    "shop/cart.py": CART,
    "shop/mail.py": "def send_receipt(order):\n    return smtp.deliver(order)\n",
    "shop/main.py": "from shop.cart import Cart\ndef main():\n    Cart().apply_discount(1)\n",
    "tests/test_cart.py": "from shop.cart import Cart\ndef test(): Cart().apply_discount(1)\n",
    "notes.txt": "Deploy on Tuesdays; never on a cartoon day.\n",
}


@pytest.fixture
def shop(context):
    return context.write(SHOP)


def test_search_by_words_name_and_exact_text(shop):
    assert shop.found("how are coupons applied?")[0] == "shop/cart.py"
    assert shop.found("deploy tuesday") == ["notes.txt"]
    assert shop.found("zebra") == []
    text = shop("search", query="apply_discount").text
    assert text.startswith("- shop/cart.py:11 [Cart.apply_discount 11-15] def apply_discount(")
    assert shop("search", query="this coupon has expired").text.startswith("- shop/cart.py:14 ")
    assert shop("search", query='"mtp.deliv"').data["hits"][0]["line"] == 2


def test_the_far_end_of_a_data_file_is_searched(context):
    context.write({"uv.lock": "name = 'filler'\n" * 500 + "name = 'zebra'\n"})
    assert context.found("zebra") == ["uv.lock"]


def test_search_scans_until_the_index_is_ready(shop, monkeypatch):
    go, read = threading.Event(), CodeIndex._read
    monkeypatch.setattr(CodeIndex, "_read", lambda *given: (go.wait(), read(*given)))
    monkeypatch.setattr(_search, "FIRST_BUILD_SECONDS", 0)
    text = shop("search", query="send a receipt").text
    go.set()
    assert text.startswith("- shop/mail.py:1 ")
    assert "From a scan of 5 of 5 files: the code index is still being built" in text


def test_references_are_whole_words_with_the_definition_first(shop):
    shop("architecture")
    data = shop("references", query="Cart").data
    assert (data["total"], data["files"]) == (5, 3)
    assert data["hits"][0] == {"path": "shop/cart.py", "line": 7, "snippet": "class Cart:"}
    assert shop("references", query="cartoo").text == "No match."


def test_read_is_exact_capped_and_continues(context):
    lines = [f"\tline {n} \x0c\u2028  " for n in range(1, 701)]
    context.write({"a.txt": "\n".join(lines) + "\n"})
    result = context("read", relative_path="a.txt", start_line=2, max_lines=9999)
    assert result.data["content"].split("\n") == lines[1:301]
    assert result.text.startswith(f"a.txt lines 2-301 of 700\n2\t{lines[1]}\n")
    rest = context.app.call("more", {"handle": result.text.rpartition("=")[2]})
    assert rest.text.startswith("a.txt lines 302-601 of 700")
    assert "only 700 lines" in context("read", relative_path="a.txt", start_line=701).text


@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_a_symbol_and_a_skeleton(context, mark, ending):
    context.write({"cart.py": mark + CART.replace("\n", ending)})
    symbol = context("read", target_symbol="apply_discount").data
    assert symbol["content"].split("\n") == CART.splitlines()[9:]
    assert context("read", relative_path="cart.py", view_mode="skeleton").data["content"] == (
        "…1-1\n2\timport os\n4\tLIMIT = 3\n7\tclass Cart:\n…8-10\n"
        "11\t    def apply_discount(self, code):\n…12-15"
    )


def test_outlines(shop):
    listed = shop("symbols", relative_path="shop/cart.py").data["symbols"]
    assert [(each["kind"], each["parent"]) for each in listed] == [
        ("constant", None),
        ("class", None),
        ("method", "Cart"),
        ("function", "Cart.apply_discount"),
    ]
    assert shop("structure", relative_path="shop/cart.py").text.endswith(
        "7-15 class Cart\n  11-15 def apply_discount(self, code)"
    )


def test_a_glob_in_a_string_is_no_comment(context):
    context.write({"a.js": 'const g = "in/*.csv";\nfunction load() {\n  return g;\n}\n'})
    assert "function load()" in context("structure", relative_path="a.js").text
    assert "function load()" in context("read", relative_path="a.js", view_mode="skeleton").text


def test_errors_name_the_cause(shop):
    shop.write({"two.py": "class A:\n  def f(s): pass\nclass B:\n  def f(s): pass\n"})
    assert "shop/cart.py" in shop("read", relative_path="Cart.py").text
    assert "is a folder" in shop("read", relative_path="shop").text
    assert "A.f, B.f" in shop("read", relative_path="two.py", target_symbol="f").text
    assert shop("symbols", relative_path="notes.txt").error == "NO_PARSER"
    assert shop("search", query=" ").error == "INVALID_ARGUMENT"


def test_tree_and_architecture(shop):
    assert shop("tree", max_depth=1).text.splitlines()[1:] == [
        "notes.txt 44",
        "shop/ 3 files",
        "tests/ 1 file",
    ]
    assert len(shop("tree", relative_path="shop").data["entries"]) == 3
    data = shop("architecture").data
    assert data["languages"] == {"python": 4}
    assert data["entry_points"] == ["shop/main.py"]
    assert data["most_calling"]["shop/main.py::main"] == 2


def test_diff(shop, make_context, tmp_path):
    assert len(shop("diff").data["untracked"]) == 5
    commit(shop.root)
    shop.write({"notes.txt": "Fridays\n", "new.txt": "x"})
    data = shop("diff").data
    assert (data["changed"], data["untracked"]) == (["notes.txt"], ["new.txt"])
    assert "+Fridays" in data["patch"]
    assert shop("diff", relative_path="shop").data["changed"] == []
    assert make_context(tmp_path)("diff").error == "NOT_A_REPOSITORY"


def test_snapshot_stays_out_of_the_project(shop):
    data = shop("snapshot", max_file_bytes=200).data
    saved = json.loads(Path(data["path"]).read_text("utf-8"))
    assert saved["files"]["notes.txt"] == SHOP["notes.txt"]
    assert saved["skipped"] == {"shop/cart.py": "over max_file_bytes"}
    assert not Path(data["path"]).is_relative_to(shop.root)
    assert shop("snapshot", output_path="../x.json").error == "INVALID_ARGUMENT"


def test_briefing_over_stdio(make_cli, project):
    write_files(project, SHOP)
    cli = make_cli("code", "search", "stack", "pipeline")
    assert cli("index").returncode == 0
    client = cli.mcp()
    text = client.call("task_pipeline", task="fix: discount coupons that expired (#12)")
    assert "- shop/cart.py:11 Cart: def apply_discount(self, code)" in text
    assert "tests/test_cart.py" in text
    assert "shop/cart.py:" not in client.call("task_pipeline", task="bake sourdough bread")
    [tool] = [t for t in client.request("tools/list")["tools"] if t["name"] == "project_context"]
    assert len(json.dumps(tool, separators=(",", ":"))) <= 1_300


@settings(derandomize=True, database=None)
@given(st.lists(st.sampled_from([b"\n", b"\n\n", b"word " * 30, b"x" * 2_500]), min_size=1))
def test_chunks_cover_a_file_once(parts):
    content = b"".join(parts)
    spans = [each.data for each in chunks("a.txt", "", content, None)]
    assert (spans[0][1], spans[-1][2]) == (0, len(content))
    assert all(one[2] == other[1] for one, other in itertools.pairwise(spans))
    assert all(line == content.count(b"\n", 0, start) + 1 for line, start, _ in spans)


def test_a_name_gives_its_definition_and_some_users_without_the_search_indexes(shop, monkeypatch):
    shop.write({f"use/{n}.py": "from shop.mail import send_receipt\n" for n in range(7)})
    shop("architecture")
    monkeypatch.setattr(_search, "search_indexes", None)
    lines = shop("search", query="send_receipt").text.splitlines()
    assert lines[:2] == [
        "- shop/mail.py:1 [send_receipt 1-2] def send_receipt(order)",
        "- use/0.py:1 from shop.mail import send_receipt",
    ]
    assert lines[6:] == ["More files hold send_receipt: `references` lists every line."]
