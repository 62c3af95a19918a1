"""Finds the files that go with a change: its tests, and what is usually changed with it.

`suite` knows a project's test files. `tests` measures how each relates to the change, by calls,
imports, names and history, and `companions` does the same for all files by history alone. Both
weigh their measures by `weights.json`, which `nox -s fit -- related` writes.
"""
