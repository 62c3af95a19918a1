"""Connects the board to the stores.

`tracker` keeps a board in step with the stored tasks and writes edits back. `claims` records who
has taken which task, privately, and `renewals` keeps a claim alive while its agent makes calls.
"""
