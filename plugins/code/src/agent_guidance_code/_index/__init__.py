"""The code index: a project's files, read, parsed and kept up to date in the cache folder."""
