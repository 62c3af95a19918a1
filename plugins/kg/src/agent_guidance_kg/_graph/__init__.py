"""The graph's stored form, which the build writes and queries read.

Each item becomes one *unit*: its nodes, edges and references (`model`), stored as rows in SQLite
(`tables`). A `View` reads only the rows that one reader may see, and `resolver` decides among
those what each reference in prose (`mentions`) points to.
"""
