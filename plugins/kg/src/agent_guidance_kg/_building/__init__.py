"""Turns the log into the graph, redoing only the items that changed.

`builder` holds the lock and decides whether there is work, and `update` does it in one
transaction. `extract` derives a unit from a file or page, `structure` from a plan, contract or
binding, and `linking` adds the imports and calls between code files.
"""
