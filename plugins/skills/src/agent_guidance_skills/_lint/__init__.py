"""`agent-guidance skills lint`.

`rules` checks skills against the SKILL.md spec and each other; `syntax` parses their code blocks.
"""
