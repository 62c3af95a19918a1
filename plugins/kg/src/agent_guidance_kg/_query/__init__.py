"""Answers questions from the graph, as far as the caller may see it.

`access` finds the caller's project and clearance and opens a view. `lookups`, `walks`, `impact`,
`task` and `status` each answer one kind of question, and `answer` words the result. `session` and
`handles` keep track of what a caller has been shown.
"""
