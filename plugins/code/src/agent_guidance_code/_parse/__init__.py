"""Turns the text of one file into `Facts`, in a worker process. It knows no language.

A language describes itself in a `Syntax`. `extract` runs its tree-sitter query and collects the
matches: `declarations` and `imports` take what the file defines and brings in, and `references`
what it uses. `expressions` reads a value or a type into an `Expression`, and `scopes` replaces the
local names in it with what they stand for. `meanings` keeps what other files may ask about a name.
`symbols` reads signatures, parameters and documentation, `packages` which namespaces they are in,
`routes` what web frameworks declare, and `manifests` where imports lead.
"""
