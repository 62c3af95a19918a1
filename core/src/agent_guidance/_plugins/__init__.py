"""How plugins are found, and what they may contribute.

`hookspecs` lists the hooks and `contributions` the objects that they return. `registry` loads each
plugin and collects those. `missing` says how to get a plugin that is not there.
"""
