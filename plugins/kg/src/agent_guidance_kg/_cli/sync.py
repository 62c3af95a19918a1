"""`kg sync`, `kg build`, `kg compact` and `kg bind`, which run in the caller's process."""

from __future__ import annotations

import contextlib
import gc
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from agent_guidance import GuidanceError, counted, real_path

from .._building import builder
from .._config.harness import MANIFEST, Harness
from .._config.host import Host
from .._sync import audit, syncer
from .main import show


def find(host: Host, named: str | None) -> Harness:
    """Give the project that a command is about."""
    if named:
        return host.home.find(Path.cwd(), named)
    start = host.env.get("AGENT_PROJECT_ROOT") or host.env.get("CLAUDE_PROJECT_DIR") or "."
    return host.home.find(real_path(Path(start).expanduser()))


def sync(asked: Namespace) -> int:
    """Sync one project or all."""
    if asked.all and (asked.source or asked.project or asked.accept_removals or asked.moved):
        others = "--source, --project, --accept-removals or --moved"
        raise GuidanceError("INVALID_ARGUMENT", f"--all does not go with {others}.")
    with contextlib.closing(_host()) as host:
        options = syncer.Options(
            sources=asked.source,
            due=asked.due,
            unattended=asked.due or asked.all or audit.is_scheduled(host.env),
            accept_removals=asked.accept_removals,
            force=asked.force,
            moved=asked.moved,
        )
        if asked.all:
            names = [name for name in host.home.projects() if not _superseded(host, name)]
            results = [_sync_named(host, name, options, asked) for name in names]
            result = {"ok": all(each["ok"] for each in results), "projects": results}
        else:
            result = _sync_project(host, find(host, asked.project), options, asked)
    if asked.json:
        show(result)
    return 0 if result["ok"] else 1


def build(asked: Namespace) -> int:
    """Build one project."""
    if asked.cold and not asked.verify:
        raise GuidanceError("INVALID_ARGUMENT", "--cold needs --verify.")
    with contextlib.closing(_host()) as host:
        harness = find(host, asked.project)
        report = builder.build(
            host, harness, verify=asked.verify, cold=asked.cold, force=asked.force
        )
    if asked.json:
        show({"project": harness.project, "ok": report["status"] == "ok", **report})
    else:
        _print_build(harness, report)
    return 0 if report["status"] == "ok" else 1


def compact(asked: Namespace) -> int:
    """Compact one project."""
    from .._building import compaction

    with contextlib.closing(_host()) as host:
        harness = find(host, asked.project)
        report = compaction.compact(host, harness)
    if asked.json:
        show({"project": harness.project, "ok": True, **report})
    else:
        sizes = f"{report['bytes_before'] / 1e6:.1f} MB to {report['bytes_after'] / 1e6:.1f} MB"
        print(f"{harness.project}: erased {counted(report['erased'], 'old record')}; {sizes}")
    return 0


def bind(asked: Namespace) -> int:
    """Add, remove or list bindings of folders."""
    host, folder = Host(os.environ), real_path(Path(asked.remove or asked.folder).expanduser())
    if asked.remove:
        host.home.bind(folder, None)
    elif not asked.list:
        if not folder.is_dir():
            raise GuidanceError("INVALID_ARGUMENT", f"{folder} is not a folder.")
        host.home.bind(folder, find(host, asked.project))
    bound = host.home.bindings()
    if asked.json:
        show(bound)
    else:
        lines = (f"{each}: {to['project']} ({to['harness_root']})" for each, to in bound.items())
        print("\n".join(lines) or "No folder is bound.")
    return 0


def _host() -> Host:
    # A build makes millions of tuples with no cycles; searching them takes a tenth of its time.
    gc.set_threshold(100_000)
    return Host(os.environ)


def _superseded(host: Host, name: str) -> bool:
    """Whether a plain repository has been given a harness, and with it another project."""
    with contextlib.suppress(GuidanceError):
        record = host.home.record(name)
        return bool(record["plain"]) and os.path.isfile(Path(record["harness_root"], MANIFEST))
    return False


def _sync_named(host: Host, name: str, options: syncer.Options, asked: Namespace) -> dict[str, Any]:
    """One project's failure does not stop the others."""
    try:
        harness = host.home.find(Path(os.sep), name)
        if harness.project != name:
            renamed = f"its harness now names the project {harness.project}. Sync that by hand."
            raise GuidanceError("PROJECT_RENAMED", renamed)
        return _sync_project(host, harness, options, asked)
    except (GuidanceError, OSError) as error:
        print(f"FAIL {name}: {error}", file=sys.stderr)
        print(f"     To forget the project, delete {host.home.folder(name)}", file=sys.stderr)
        return {"project": name, "ok": False, "error": str(error), "runs": [], "build": None}


def _sync_project(
    host: Host, harness: Harness, options: syncer.Options, asked: Namespace
) -> dict[str, Any]:
    for warning in harness.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    runs, built = [], None
    for run in syncer.sync(host, harness, options):
        runs.append(run)
        if not asked.json:
            _print_run(run)
    if asked.build and (runs or not asked.due):
        built = builder.build(host, harness, force=asked.force)
    if not asked.json and built:
        _print_build(harness, built)
    elif not asked.json and not runs:
        print(f"{harness.project}: nothing is due")
    ok = all(run["status"] == "ok" and not run["held"] for run in runs)
    ok = ok and (built is None or built["status"] == "ok")
    return {"project": harness.project, "ok": ok, "runs": runs, "build": built}


def _print_run(run: dict[str, Any]) -> None:
    word = "FAIL" if run["status"] != "ok" else "HELD" if run["held"] else "OK"
    keys = "commits", "changed", "tombstones", "removals", "errors", "rejected", "redactions"
    counts = [f"items {run['items']:,}", *(f"{key} {run[key]:,}" for key in keys if run[key])]
    lines = [*filter(None, [run["exception"]]), *run["issues"]]
    if run["status"] != "ok":
        lines += [f"stderr: {line}" for line in run["stderr_tail"]]
    if held := run["held"]:
        counts.append(f"held {len(held):,}")
        lines.append(f"The removals, such as {held[0]!r}, wait for --accept-removals.")
    print(f"{word:<4} {run['source']}: {', '.join(counts)}", *lines, sep="\n     ", flush=True)


def _print_build(harness: Harness, report: dict[str, Any]) -> None:
    if report["status"] != "ok":
        head = f"FAIL build of {harness.project}; the last graph stands"
        print(head, *report["errors"], sep="\n     ")
        return
    work = (
        "unchanged"
        if report["skipped"]
        else f"{report['redone']:,} of {report['units']:,} units redone"
    )
    size = ", ".join(counted(report[f"{key}s"], key) for key in ("node", "edge", "reference"))
    verified = ", verified" if report.get("verified") else ""
    head = f"build {report['build_id']} of {harness.project}: {size}, {work}{verified}"
    print(head, *([] if report["skipped"] else report["issues"]), sep="\n     ")
