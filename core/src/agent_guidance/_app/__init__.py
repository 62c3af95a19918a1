"""The app: it loads the plugins and takes every call along one path.

`app` holds that path (project, arguments, gates, tool, filters, paging, listeners). `builtin` is
the core's own plugin, which contributes through the same hooks as any other.
"""
