"""The skills that an agent is given without asking.

`candidates` measures the signs that a skill serves the task, beside the project's own `vocabulary`,
and `offer` decides by them. `passage` picks the part of the best skill to quote, if `suitability`
finds that it is for the project's stack. `section` writes both into the briefing.
"""
