"""Reading skills from disk.

`folders` finds the files of a source, `entry` reads one with its front matter, and `markdown` knows
the structure of its text.
"""
