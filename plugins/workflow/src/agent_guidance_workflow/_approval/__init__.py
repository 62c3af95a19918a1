"""Decides whether a message approves a plan, in English or Vietnamese.

`reading` cuts the message into clauses. One must be a known way to agree (`phrases`). Beside a
plain "yes", every other clause must be known too. Beside an order to go ahead, a clause may also be
in the person's own words (`remarks`), if it asks for further work or comments on the plan, and
holds no word of doubt. Anything else is not a yes.
"""

from .reading import read_answer

__all__ = ["read_answer"]
