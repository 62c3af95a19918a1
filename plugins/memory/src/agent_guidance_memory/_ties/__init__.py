"""Ties a memory to the code that it names, and notices when that code has changed.

`mentions` picks the words of a memory that may be paths or symbols. `tying` looks each up in one of
the `trees` (the work tree, or a commit) and makes a *tie*: the file, the symbol, and a sample of
its lines. `changes` compares a tie with the code as it is now. `freshness` is what the rest of the
plugin asks: it finds each memory's ties, stored or else worked out from git's history.
"""
