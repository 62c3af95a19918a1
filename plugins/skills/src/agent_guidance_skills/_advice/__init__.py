"""Advice for a task.

`operations` holds `reason`, `precode` and `verify`, which know what is in `advice.toml`, and
`workflows` the modes. Both lead with what `project` finds in the repository itself.
"""
