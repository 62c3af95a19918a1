"""Where records are kept.

`protocol` says what a store does and how a plugin opens one. `sqlite` is the built-in back end, on
the versioned file of `database`. `follower` keeps a view in memory up to date with a store.
"""
