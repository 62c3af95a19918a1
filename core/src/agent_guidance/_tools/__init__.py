"""How a typed Python function becomes a tool.

`tool` is what a plugin contributes. `signature` derives the JSON schema from the function and
checks arguments against it. `served` joins the operations of one name into what a client sees.
"""
