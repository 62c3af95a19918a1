"""What a single call is made of.

`values` has the caller, the call and its reply, and `events` what listeners hear of them.
`services` is the context that a tool is handed, and `access` decides which files it sees. `paging`
cuts a long reply into pages.
"""
