"""Puts our server, rules, skill and hooks into the clients' files, checks them and takes them out.

`scope` says which part goes into which file, for the user or for a project. Each of the `parts`
adds itself to a file's text or removes itself, and `changes` shows or writes the result.
`commands` holds `setup` and `uninstall`, and `doctor` reports on what is there.
"""
