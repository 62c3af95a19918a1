"""`agent-guidance completion`."""

from __future__ import annotations

import click
from click.shell_completion import shell_complete

from .light import COMPLETION_VARIABLE


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that makes Tab complete commands and their arguments.

    \b
    In ~/.bashrc:  eval "$(agent-guidance completion bash)"
    In ~/.zshrc:   eval "$(agent-guidance completion zsh)"
    For fish:      agent-guidance completion fish | source
    """
    shell_complete(completion, {}, "agent-guidance", COMPLETION_VARIABLE, f"{shell}_source")
