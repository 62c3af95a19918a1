"""The shapes of a harness's files."""

from __future__ import annotations

from .shapes import (
    ANYTHING,
    BOOLEAN,
    LIST,
    NAME,
    NUMBER,
    OBJECT,
    TEXT,
    TEXTS,
    WORD,
    at_least,
    by_type,
    choice,
    list_of,
    matching,
    record,
    rule,
)

_SLUG = matching(r"[a-z0-9][a-z0-9-]*")
_NAMES = list_of(
    by_type({str: WORD, dict: rule("a name", lambda value: type(value.get("name")) is str)})
)

HARNESS = record(
    {
        "name*": _SLUG,
        "repos*": list_of(
            record(
                {
                    "name*": WORD,
                    "path role origin default_branch note": TEXT,
                    "present external": BOOLEAN,
                }
            )
        ),
        "version": choice(1, 2),
        "workspace knowledge_file created_at external_resources_file deployments_file": TEXT,
        "garden cli hub": OBJECT,
    }
)

_SINK = record(
    {
        "id*": WORD,
        "kind*": choice("agent-session", "llm-backend", "writeback-target", "cli", "hub"),
        "clearance*": record({"level* location": WORD}, strict=True),
    }
)
_CREDENTIAL = record({"key*": WORD, "env": matching(r"[A-Z_][A-Z0-9_]*")}, strict=True)
_RATIO = rule("a number from 0 to 1", lambda value: type(value) in (int, float) and 0 <= value <= 1)
_SOURCE = record(
    {
        "id*": matching(r"[a-z0-9][a-z0-9_.-]*"),
        "connector*": WORD,
        "label": record({"level location": WORD, "integrity": choice("T", "U")}, strict=True),
        "repo path ref branch": TEXT,
        "assets fetch pulls": BOOLEAN,
        "include exclude allow command": TEXTS,
        "credentials": list_of(by_type({str: WORD, dict: _CREDENTIAL})),
        "config": OBJECT,
        "code": record(
            {"backend": choice("auto", "python-ast", "graphify-ast", "none")}, strict=True
        ),
        "refresh": matching(r"[0-9]{1,12}[smhd]"),
        "timeout": rule("a number ≥ 1", lambda value: type(value) in (int, float) and value >= 1),
        "deletion": record({"max_removal_ratio": _RATIO, "min_scope": at_least(0)}, strict=True),
    }
)
_IDENTIFIER = {"kind*": matching(r"[A-Z][A-Za-z0-9]*"), "pattern*": WORD, "description": TEXT}

KNOWLEDGE = record(
    {
        "version*": choice(1),
        "project*": _SLUG,
        "sources*": list_of(_SOURCE, 1),
        "policy": record(
            {
                "levels locations": list_of(WORD, 1),
                "memo": choice("per-project", "shared"),
                "sinks": list_of(_SINK),
            }
        ),
        "identifiers": list_of(record(_IDENTIFIER, strict=True)),
        "ontology bindings": TEXT,
    }
)

_PLACE = record({"repo* path*": WORD}, strict=True)
_SEAM = {
    "name* owner*": WORD,
    "kind notes status verify": TEXT,
    "consumers": LIST,
    "verify_waiver": by_type({str: TEXT, dict: record({"reason* revisit": TEXT})}),
    "source": by_type({str: TEXT, dict: _PLACE, list: list_of(by_type({dict: _PLACE, str: TEXT}))}),
}

CONTRACTS = record({"version": at_least(0), "seams": list_of(record(_SEAM))})

_PLAN_REPO = {
    "repo*": WORD,
    "branch scope base done_at merged_at merged_into note status": TEXT,
    "order": NUMBER,
    "depends_on": LIST,
    "pr": NAME,
}
_STEP = {
    "what*": WORD,
    "id": NAME,
    "title repo verify done_at descoped_at evidence note why scope status": TEXT,
    "depends_on blocks": LIST,
    "blocking": BOOLEAN,
    "order": NUMBER,
    "acceptance depends_on_step": ANYTHING,
}

PLAN = record(
    {
        "id*": _SLUG,
        "title goal status created_at context rollback": TEXT,
        "abandoned_at abandoned_reason superseded_by": TEXT,
        "repos": list_of(record(_PLAN_REPO)),
        "steps": list_of(record(_STEP)),
        "seams_touched": _NAMES,
        "acceptance non_goals references risks assumptions decisions": LIST,
        "debt tech_debt open_questions problems": LIST,
        "hub": OBJECT,
    }
)

_LINK = record({"from* to*": WORD, "rel*": matching(r"[a-z][a-z_]*"), "note": TEXT})
_SAME = record({"same_as*": list_of(WORD, 2), "note": TEXT})

BINDINGS = record(
    {
        "version": at_least(0),
        "bindings": list_of(
            lambda value, where: (_SAME if type(value) is dict and "same_as" in value else _LINK)(
                value, where
            )
        ),
    }
)

ONTOLOGY = record({"version": at_least(0), "node_kinds relations": _NAMES})

# By the kind of the item that holds the file.
SHAPES = {"manifest": HARNESS, "contracts": CONTRACTS, "plan": PLAN, "binding": BINDINGS}
