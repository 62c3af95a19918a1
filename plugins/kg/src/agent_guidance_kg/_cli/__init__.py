"""The commands `agent-guidance kg` and `agent-guidance harness`.

`main` parses the arguments of `kg`, and imports only the module of the chosen subcommand.
"""
