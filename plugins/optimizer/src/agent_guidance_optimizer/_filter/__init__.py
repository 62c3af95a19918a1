"""Takes one output through the filters, in the daemon.

`shrink` is the way in. It has `sieve` reduce a huge output first, and then runs the eight
`stages`, which share what they know in an `Output`. The *room* is the size that the result may
have. Only if the output still exceeds it does `selection` choose the lines that matter most.
"""
