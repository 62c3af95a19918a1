"""The app: it loads the plugins and takes every call along one path.

`app` holds that path (project, arguments, gates, tool, filters, paging, listeners). `offering` says
which tools a caller may use, and `replies` turns what a tool gives into a reply. `builtin` is the
core's own plugin, which contributes through the same hooks as any other; `health` has two of its
tools.
"""
