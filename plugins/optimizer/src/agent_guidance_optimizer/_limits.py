"""Sizes that the commands and the daemon agree on."""

# Output up to this size is printed as it is: a marker would eat most of the saving.
SHORT_BYTES = 1_200
# Larger output is first reduced by a process of its own.
HUGE_BYTES = 1_000_000
HUGE_LINES = 40_000
# No rule is tried on a longer line, which bounds the work of every pattern.
RULE_CHARACTERS = 1_000
