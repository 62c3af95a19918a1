"""Projects and tasks in memory, and everything that follows from them.

`items` defines both and their stored form. The `board` holds them all, with indexes; its `outline`
is their tree. `waits` says who waits for whom, and `ranking` which task is best to start. `rules`
refuses a bad edit, `problems` names what a merge has broken, and `render` writes replies' lines.
Nothing here touches a store.
"""
