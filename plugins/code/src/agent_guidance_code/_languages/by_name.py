"""Languages that need only a query. Their calls are matched by name."""

from __future__ import annotations

from .._parse.syntax import Framework, Syntax
from .._resolve.language import Language
from . import frameworks
from .shared import queries


def _language(name: str, extensions: str, grammar: str = "", *routes: Framework) -> Language:
    grammar = grammar or name
    syntax = Syntax(f"tree_sitter_{grammar}:language", queries(grammar), frameworks=routes)
    return Language(name, tuple(extensions.split()), syntax)


LANGUAGES = [
    _language("ruby", "rb rake", "ruby", frameworks.RAILS),
    _language("swift", "swift"),
    _language("shell", "sh bash", "bash"),
    _language("scala", "scala sc"),
    _language("elixir", "ex exs"),
    _language("lua", "lua"),
    _language("sql", "sql"),
]
