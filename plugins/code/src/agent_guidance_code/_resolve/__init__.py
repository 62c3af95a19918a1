"""Links a file to the other files of a set. It knows no language.

`world` holds the set, and notes each question asked of it, so that a change finds the files that
must be linked again. `rules` works out which of the `values` an `Expression` stands for, with
`ancestors` for the order of bases; each language subclasses its `Rules` and names them in its
`Language`. `linker` applies them to all that a file refers to, and gives its `Links`.
"""
