"""The command line.

`launch` is the entry point, and runs a light command without loading any plugin. `group` loads
the plugins for the other commands, and for `--help`. Each remaining module is a command of the
core, imported only when it runs.
"""
