"""The server for a team: MCP over HTTP.

`server` puts it together and shuts it down. Each request passes the `door`, which checks its token
against `tokens`, refuses a flood, and writes a line to the `log`. `guests` turns a token's holder
into the caller of the app, and `healthz` answers monitors.
"""
