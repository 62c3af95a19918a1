"""The outside libraries that the user added with `skills add`.

`record` keeps the list and swaps one copy for the next. `snapshot` makes a copy from a repository
or a folder, and `licences` names the terms of each skill in it.
"""
