"""Finds secrets that are known by their shape, wherever they stand."""

from __future__ import annotations

import re
from collections.abc import Iterator

# Patterns open with a literal where they can, which `re` finds far faster than an alternation.
_TOKENS = [
    (kind, re.compile(pattern))
    for kind, pattern in [
        (
            "private-key",
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----"
            r"(?=[^-]{0,200}?[A-Za-z0-9+/]{16}|\s*Proc-Type)"
            r"(?:[\s\S]{0,16000}?-----END [A-Z ]{0,40}-----|[\w+/=\s\\]{0,16000})",
        ),
        ("aws-key", r"A(?:KIA|SIA)(?<![A-Za-z0-9]{5})[A-Z0-9]{16}(?<!EXAMPLE)\b"),
        ("github-token", r"gh[pousr]_[A-Za-z0-9]{36,255}"),
        ("github-token", r"github_pat_\w{40,255}"),
        ("gitlab-token", r"glpat-[\w-]{20,255}"),
        ("slack-token", r"xox[abeprs]-\d[\w-]{16,255}"),
        ("stripe-key", r"sk_live_[A-Za-z0-9]{20,255}"),
        ("stripe-key", r"rk_live_[A-Za-z0-9]{20,255}"),
        ("api-key", r"sk-(?<![\w-]sk-)(?:(?:ant|proj|svcacct)-[\w-]{32,255}|[A-Za-z0-9]{40,255})"),
        ("context7-key", r"ctx7sk-[\w-]{24,255}"),
        ("google-key", r"AIza[\w-]{35}"),
        ("npm-token", r"npm_[A-Za-z0-9]{36}\b"),
        ("pypi-token", r"pypi-AgE[\w-]{50,999}"),
        ("sendgrid-key", r"SG\.[\w-]{22}\.[\w-]{43}"),
        ("slack-webhook", r"hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/\w{24}"),
        ("jwt", r"eyJ(?<![\w-]eyJ)[\w-]{10,2000}+\.eyJ[\w-]{4,16000}+\.[\w-]{8,2000}"),
        ("huggingface-token", r"hf_(?<!\whf_)[A-Za-z0-9]{34}\b"),
    ]
]


def find_tokens(text: str) -> Iterator[tuple[int, int, str]]:
    """Give the start, end and kind of each token."""
    for kind, pattern in _TOKENS:
        for found in pattern.finditer(text):
            if "x" * 16 not in found[0].lower():  # As docs show one: `ghp_xxxx…`.
                yield *found.span(), kind
