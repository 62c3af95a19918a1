"""Reads a source, and gives its items as kg/1 messages.

A *source* is one entry of `knowledge.yaml`, and its *connector* is the code that reads it. An
*item* is one thing that it finds: a file, a wiki page, a commit. `running` starts a connector and
`reader` checks what it sends. The rest are the three connectors that come with this plugin (`git`,
`harness` and `exec`) and what they share.
"""
