"""All the skills that one caller sees, and their ranking.

`sources` lists the folders in order of precedence. A `shelf` keeps one of them in step with the
search index, and `precedence` settles which skill gets which id. `service` ranks them with the
numbers in `fitted.toml` and the user's `feedback`; `lines` writes them into replies.
"""
