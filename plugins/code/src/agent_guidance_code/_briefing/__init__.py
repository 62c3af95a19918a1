"""Says where in the code a task will land.

`landing` ranks the files and definitions for a task, and `section` writes them as the briefing's
Code section.
"""
