"""The tracker's parts of pages that all plugins share.

`sections` has the text ones, such as the briefing, for which `related` finds tasks by their words.
`dashboard` gives the data that the dashboard draws.
"""
