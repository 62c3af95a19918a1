"""Shorter ways to write each kind of output: compiler messages, git, JSON, logs and paths.

Each module turns lines into lines, and knows nothing of settings, rules or handles. Most only say
the same in fewer words. Those that leave something out are called when the output does not fit.
"""
