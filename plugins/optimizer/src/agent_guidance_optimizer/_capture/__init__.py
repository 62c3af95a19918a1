"""The commands `run` and `compress`, which collect output in the caller's own process.

`run` starts the command (`posix` or `windows`), and `pacing` decides when to show what it has
printed so far. A `Spool` holds the bytes, asks the daemon to filter them and prints the result.
These modules start with every command, so they import as little as they can.
"""
