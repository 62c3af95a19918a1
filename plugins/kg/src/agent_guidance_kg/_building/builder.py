"""Builds a project's graph, or finds that nothing has changed. A failure keeps the last graph."""

from __future__ import annotations

import contextlib
import functools
import json
import tempfile
from pathlib import Path
from typing import Any

from agent_guidance import Database, GuidanceError, installation_stamp, write_atomic

from .._config.harness import Harness, Source
from .._config.home import lock
from .._config.host import Host
from .._graph import store
from .._sync import audit
from .._sync.log import Log

# Raise it whenever the same items would give other rows.
FORMAT = 3
_UNREPORTED = "inputs", "names", "parser", "read"
Report = dict[str, Any]


def build(
    host: Host, harness: Harness, *, verify: bool = False, cold: bool = False, force: bool = False
) -> Report:
    """Build, and report on it.

    Args:
        verify: Also build from nothing in an empty store, and compare.
        cold: In doing so, parse all code again.
        force: Redo every unit.
    """
    folder = host.home.folder(harness.project)
    if not host.home.record(harness.project):
        raise GuidanceError("NOT_SYNCED", "Nothing is synced yet. Run `agent-guidance kg sync`.")
    host.home.check_owner(harness)
    report: Report = {"status": "failed", "started_at": audit.now()}
    with contextlib.ExitStack() as stack:
        stack.enter_context(lock(folder / "locks/build"))
        log = stack.enter_context(contextlib.closing(Log(folder)))
        graph = stack.enter_context(contextlib.closing(store.open_graph(folder)))
        stack.enter_context(log.database.read())
        # Earlier releases kept parses here, which may hold text that has since been deleted.
        for file in folder.glob("parsed.sqlite*"):
            file.unlink()
        try:
            report |= _advance(host, harness, log, graph, cold=force, force=force)
            if not report["skipped"]:
                from .._graph.text_index import catch_up

                with graph.read() as db:
                    catch_up(host.services, graph.path, db)
            if verify:
                report["verified"] = _verify(host, harness, log, graph, cold)
            if report.get("verified") is False:
                raise GuidanceError(
                    "BUILD_FAILED", "A fresh build differs. Run `agent-guidance kg build --force`."
                )
            report["status"] = "ok"
        except GuidanceError as error:
            report |= {"exception": error.code, "errors": error.message.splitlines()}
        finally:
            report["finished_at"] = audit.now()
            audit.append(folder, host.env, harness.project, "build", report)
            _note_failure(folder / store.FAILURE_FILE, report)
    return report


def _note_failure(file: Path, report: Report) -> None:
    """Leave the cause where `kg status` and the dashboard find it, until a build succeeds."""
    if report["status"] == "ok":
        file.unlink(missing_ok=True)
    else:
        with contextlib.suppress(OSError):
            cause = (report.get("errors") or ["it was interrupted, or crashed"])[0]
            write_atomic(file, json.dumps({"v": 1, "cause": cause}), mode=0o600)


def _as_read(source: Source, state: dict[str, Any]) -> dict[str, Any]:
    """Give what replies need to know of a source's last run, to say how far it falls short."""
    cursor = state.get("cursor") if source["connector"] == "git" else None
    of_git = cursor if isinstance(cursor, dict) else {}
    failed = state.get("last_run", {}).get("status") != "ok"
    return of_git | {"higher_claims": state.get("higher_claims", []), "failed": failed}


def _advance(
    host: Host, harness: Harness, log: Log, graph: Database, *, cold: bool, force: bool = False
) -> Report:
    read = {name: _as_read(each, log.state(name)) for name, each in harness.sources.items()}
    installation = installation_stamp()
    with graph.write() as db:
        last = store.about(db)

        def is_built(facts_version: str) -> bool:
            inputs = [log.mark(), _recipes(harness, facts_version), read]
            return not force and last.get("inputs") == inputs

        # To ask the parser for its version loads every plugin, which would triple an idle sync.
        installed, version = last.get("parser", (None, ""))
        if not (skipped := installed == installation and is_built(version)):
            from agent_guidance_code import Code

            code = host.services.get(Code)
            if not (skipped := is_built(code.facts_version)):
                from .update import update

                if force:
                    db.execute("UPDATE units SET stamp = ''")
                recipes = _recipes(harness, code.facts_version)
                parse = functools.partial(code.parse_dumped, cached=not cold)
                previous, inputs = last.get("build_id"), [log.mark(), recipes, read]
                last = update(db, harness, log, parse, recipes) | {"inputs": inputs, "read": read}
                last["build_id"] = (previous or 0) + 1
                last["rebuilt_from"] = previous if force else None
            last["parser"] = installation, code.facts_version
            db.execute("UPDATE meta SET about = ?", [json.dumps(last)])
    report = {key: value for key, value in last.items() if key not in _UNREPORTED}
    return report | {"skipped": skipped} | ({"redone": 0} if skipped else {})


def _recipes(harness: Harness, facts_version: str) -> dict[str, str]:
    """Give a hash, for each source, of all that decides which rows its items give."""
    shared = [FORMAT, facts_version, harness.knowledge.get("identifiers")]
    return {
        name: store.short_hash(
            [shared, each["connector"], each.get("code"), harness.repo_name(each)]
        )
        for name, each in harness.sources.items()
    }


def _verify(host: Host, harness: Harness, log: Log, graph: Database, cold: bool) -> bool:
    from .._graph import tables

    with (
        tempfile.TemporaryDirectory(dir=graph.path.parent) as empty,
        contextlib.closing(store.open_graph(Path(empty))) as fresh,
    ):
        _advance(host, harness, log, fresh, cold=cold)
        hashes = set()
        for each in (graph, fresh):
            with each.read() as db:
                hashes.add((store.about(db)["content_hash"], tables.full_hash(db)))
    return len(hashes) == 1
