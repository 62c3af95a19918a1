"""The skills that an agent is given without asking.

`offer` decides which are worth its attention, with the numbers in `offer.toml`. `passage` picks the
part of the best one to quote, and `section` writes both into the briefing.
"""
