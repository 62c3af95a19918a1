"""The `[usage]` table."""

from __future__ import annotations

import attrs
from agent_guidance import setting, settings


# Strict: a bad value is an error. Falling back on the defaults could record calls against the
# user's wish, or delete a history that they meant to keep.
@settings("usage", strict=True)
@attrs.frozen
class Settings:
    """What is recorded of calls, and for how long."""

    enabled: bool = setting(True, "Record calls.", project=False)
    keep_days: int = setting(90, "Days that a call is kept; 0 for any age.", project=False)
    max_calls: int = setting(50_000, "Calls that are kept; at least 100.", project=False)
