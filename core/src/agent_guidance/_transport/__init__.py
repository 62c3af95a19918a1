"""How a caller in another process reaches the app.

On the caller's side, `relay` serves an MCP client's stdio, and `link` finds or starts the daemon;
both import only the standard library. On the app's side, `daemon` listens and `host` takes each
connection, which it hands to `mcp` or, for a command or hook, to `answers`. `http` serves MCP to a
team. `questions` is what the server asks of a client, and `client_habits` how
clients differ.
"""
