"""The project: which folder a call is about, which files belong to it, and how to reach them.

`project` finds the folder and guards access to it. `listing` is the one rule for which files are
the project's own. `git` runs git in a repository that is not trusted, `watch` hears of changes on
disk, and `disk` knows the user's folders and writes files safely.
"""
