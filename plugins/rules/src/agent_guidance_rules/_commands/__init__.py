"""Finds the commands with which a repository checks itself.

`ci` reads them from CI jobs (GitHub's come from `workflows`), `tasks` from justfiles, Makefiles
and their like, and `conventions` guesses the usual ones from manifests. `shell` splits a script
into commands, `recognising` tells what each one checks (with `tools.toml`), and `choosing` picks
those that a change calls for. `selecting` writes the command that runs only some tests.
"""
