"""The index on disk and in memory, and the scores that come from it.

`corpus` keeps documents in SQLite and their postings in immutable `segments`; `vectors` holds their
embeddings. `ranking` turns a query into hits, each with a `relevance`, and `table` gives the raw
scores to a plugin that ranks by itself.
"""
