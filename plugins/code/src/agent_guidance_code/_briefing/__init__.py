"""Says where in the code a task will land.

`query` turns the task into weighted terms, and `mentions` finds what it names outright. `evidence`
picks a few dozen candidate files and measures each, with the help of `precedents` (past commits);
`definitions` does the same inside one file, and `topic` for the task as a whole.
`model` weighs those measures, with the numbers in `weights.json` that `nox -s fit -- briefing`
makes. `landing` runs these steps, and `section` writes the result for an agent, with the tests that
`related` names.
"""
