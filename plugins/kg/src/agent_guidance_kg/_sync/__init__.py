"""Runs connectors, and records what they send in the project's log.

The log holds the newest version of each item, and is what the graph is built from. `syncer` runs
the sources, `log` merges each run in one transaction, and `guard` holds back removals that look
like an accident. `conformance` puts a connector through the same steps without keeping anything.
"""
