"""Code patterns and error fixes that learn from feedback.

Another plugin can keep and rate fixes through `services.get(Fixes)`.
"""

from ._observed import Fixes, Offer, error_in, shows, shows_error

__all__ = ["Fixes", "Offer", "error_in", "shows", "shows_error"]
