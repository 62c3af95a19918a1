"""The tools that agents call.

`projects` and `tasks` work on one item, `plan` creates many tasks at once, `lists` pages through
them, and `ready` picks the next one to work on.
"""
