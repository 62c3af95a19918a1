"""Inputs on which a careless step of parsing would take more than linear time."""

import pytest


@pytest.mark.parametrize("banner", ["#" * 80, "# " * 80, "#\n" * 80])
def test_a_comment_banner_does_not_stop_the_parser(context, banner):
    context.write({"a.py": f"{banner}\n\ndef first():\n    {'#' * 60}\n    first()\n"})
    assert context.callers("first") == (["a.py::first"], [])


@pytest.mark.parametrize(
    "source",
    [
        "import {\n" + "".join(f"a{n},\n" for n in range(5_000)) + "first } from './a'\nfirst()",
        "export {\n" + "".join(f"a{n} as b{n},\n" for n in range(5_000)) + "first } from './a'",
        "import { first } from './a'\nfirst(app" + "\n.get('/a', h)" * 10_000 + ")",
    ],
    ids=["import", "export", "chain"],
)
def test_a_long_list_or_chain_does_not_stop_the_parser(context, source):
    context.write({"a.ts": "export function first() {}", "b.ts": source})
    [symbol] = context("callers", query="first").data["definitions"]
    assert [each["path"] for each in symbol["callers"] + symbol["imports"]] == ["b.ts"]
