"""Usage figures, token savings and a dashboard.

Each finished call becomes a record (`_record`, `_causes`) in a SQLite history (`_history`), which
`_figures` sums up. Agents read the sums through tools (`_reports`). People read them on a web page:
`_dashboard` starts its server, `_site` guards its routes, `_pages` gives their data, and
`_sections` fetches other plugins' panels from the daemon. The page itself is in `static/`, where
`views.js` is the place to start reading.
"""
