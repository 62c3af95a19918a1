"""The project: which folder a call is about, which files belong to it, and how to reach them.

`project` finds the folder and guards access to it, and `identity` gives it a key that survives a
move. `scanner` keeps a `listing` of its files up to date. It leaves out what `ignoring` says that
git ignores, and the folders that `foreign` knows to be no work of the project's. `checkout`
gives its branch and uncommitted files. Below these, `repository` reads git's layout, `git` runs git
in a repository that is not trusted, `watch` hears of changes on disk, and `disk` knows the user's
folders and writes files safely.
"""
