"""Settings: how a plugin declares them, and how their values are found.

`declare` has the decorators and `tables` the core's own settings. `config` reads the files and the
environment, and `edit` changes the user's file.
"""
