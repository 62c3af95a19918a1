"""The operations of `project_context`, each of which turns the index or the files into a reply."""
