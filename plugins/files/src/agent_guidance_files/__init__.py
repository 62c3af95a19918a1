"""A store of one readable file per record, and the hook through which records are imported."""

from ._branches import committed_version, unmerged_tips, worktree_version
from ._ids import new_id
from ._importing import Importer, ImportRequest, import_hint, read_source
from ._ledger import Reconciled, reconcile
from ._text import short

__all__ = [
    "ImportRequest",
    "Importer",
    "Reconciled",
    "committed_version",
    "import_hint",
    "new_id",
    "read_source",
    "reconcile",
    "short",
    "unmerged_tips",
    "worktree_version",
]
