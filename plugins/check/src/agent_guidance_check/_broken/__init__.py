"""Finds what a change has broken, without running anything.

`removals` works out what the change took away, and what took its place. `worlds` resolves names in
the project as it is, and as it would be with all that put back. A use that leads somewhere only in
the second is a leftover (`leftovers`). `signatures` finds the calls that no longer fit, `contracts`
the abstract methods that lost an implementation, `imports` the imports that lead nowhere, and
`text` the strings and docs that still name what is gone. Each finding is certain unless there is a
named reason for doubt, such as the one in `modules`. `findings` gathers them all.
"""
