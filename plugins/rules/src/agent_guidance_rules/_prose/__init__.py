"""Reads a repository's rule files, such as AGENTS.md, and picks the passages that matter now.

`kinds` knows the files by their paths, `documents` splits each into passages, `choosing` ranks
those for a task, and `outdated` finds passages that name what no longer exists.
"""
