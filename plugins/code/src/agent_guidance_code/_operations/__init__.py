"""The operations of `project_context`, each of which turns the index or the files into a reply.

`search` ranks files and lists references, from the `mentions` of some text and the `lines` that
show them. `read` gives one file, `diff` what has changed, and `overview` the whole project.
`callers` words the `account` of a definition's uses, with `definitions`, `kin` and `routes`.
`status` reports on the index, `samples` checks code in prose, and `replies` is what they share.
"""
