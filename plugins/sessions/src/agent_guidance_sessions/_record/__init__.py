"""The private record of sessions.

`storage` holds the file, its format and its bounds. `session` finds the session that a hook or a
call belongs to, and reads and writes its part. `keeping` listens to what agents are given and
writes it down, and `reports` shows the record to its owner. `clearance` decides which of its text
a reader may see.
"""
