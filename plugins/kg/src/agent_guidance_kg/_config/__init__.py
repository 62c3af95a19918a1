"""What a project is, and who may see what.

A project is described by a *harness*: a folder with `harness.yaml` (its repositories) and
`knowledge.yaml` (its sources and its access policy). A git repository with neither file gets
defaults. This folder reads and checks those files, finds the project that a folder belongs to,
and knows where each project's data is kept.
"""
