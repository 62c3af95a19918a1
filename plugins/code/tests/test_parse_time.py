"""Inputs on which a careless step of parsing would take more than linear time."""

import pytest


@pytest.mark.parametrize("banner", ["#" * 80, "# " * 80, "#\n" * 80])
def test_a_comment_banner_does_not_stop_the_parser(context, banner):
    context.write({"a.py": f"{banner}\n\ndef first():\n    {'#' * 60}\n    first()\n"})
    assert context.callers("first") == (["a.py::first"], [])
