"""The code index: a project's files, read, parsed and kept up to date in the cache folder.

`index` runs the one thread that does this for a project, and `backlog` says in which order.
`files` reads a file and tells its role, `text` decides whether it is text, and `known` whether it
is new. `parser` gets its facts from `contents`, a cache by content that all projects share, or else
from a `worker` process of the `pool`. The facts go into the `graph`, the text as `documents` into
the search indexes that `ranking` queries, and its words into the filters of `words`, which a
`sieve` probes. `history` indexes the `commits`.
"""
