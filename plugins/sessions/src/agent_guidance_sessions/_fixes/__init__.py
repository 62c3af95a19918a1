"""Learns fixes from what an agent does between a command's failure and its pass.

`episodes` follows each failing command, in memory only, and gives feedback on a fix that was
offered for it. `steps` notes what is done meanwhile: commands, and edits as diffs. When the command
passes, `judging` decides whether its error can come again, and which of the steps mended it.
"""
