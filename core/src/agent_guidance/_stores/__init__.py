"""Where records are kept.

`protocol` says what a store does and how a plugin opens one. `sqlite` is the built-in back end, on
the versioned file of `database`. `view` holds a collection in memory, fed by `follower`, and
`records` converts between records and attrs objects. `copying` takes a data set to another back
end, and `moved` is the note that a repository then carries.
"""
