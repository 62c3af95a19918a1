"""What an agent meets: the tools, the sections of shared pages, and the notes of hooks.

These are thin: they take the arguments, ask `_query`, and return a reply.
"""
