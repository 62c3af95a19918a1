"""Answers the hooks that a client runs while its agent works.

For each event the client starts `agent-guidance hook` (`command`). A `Dialect` turns the client's
JSON into a `ClientEvent`. In the daemon, `dispatch` finds the project and tells the gates and
listeners, and the dialect words their answer. `later` passes on a session's start that the daemon
did not answer. All but `dispatch` run in short-lived processes, and so import only the standard
library.
"""
