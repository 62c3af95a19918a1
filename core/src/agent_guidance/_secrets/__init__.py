"""The one rule for what a secret is.

`files` knows secret files by their names. Inside other text, `tokens` knows secrets by their own
shape, such as a GitHub token's, and `credentials` by where they stand, such as a URL's password.
`text` puts those two together, to redact or refuse.
"""

from .files import is_secret_file
from .text import find_secret, redact, refuse_secret

__all__ = ["find_secret", "is_secret_file", "redact", "refuse_secret"]
