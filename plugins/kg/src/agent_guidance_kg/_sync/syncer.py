"""Runs a project's sources into its log."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
from agent_guidance import GuidanceError

from .._config.harness import Harness, Source
from .._config.home import lock
from .._config.host import Host
from .._connectors.cursor import is_unchanged
from .._connectors.framing import VERSION, hello
from .._connectors.reader import Reader
from ..protocol import Context, Message, digest
from . import audit, trust
from .log import Log, Spool
from .screening import Overlap, redact_item

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
Report = dict[str, Any]


@attrs.frozen(kw_only=True)
class Options:
    """How to sync.

    Attributes:
        sources: Ids; by default all.
        due: Only sources whose `refresh` has passed.
        unattended: Run nothing that a sync by hand has not seen.
        force: Start with no cursor, and read everything again.
        moved: Take over the project's name from another root.
    """

    sources: Sequence[str] = ()
    due: bool = False
    unattended: bool = False
    accept_removals: bool = False
    force: bool = False
    moved: bool = False


def sync(host: Host, harness: Harness, options: Options) -> Iterator[Report]:
    """Run the chosen sources, and report on each once its outcome is durable."""
    if unknown := [name for name in options.sources if name not in harness.sources]:
        raise GuidanceError(
            "INVALID_ARGUMENT",
            f"No source is called {unknown[0]!r}. There are {', '.join(harness.sources)}.",
        )
    chosen = dict.fromkeys(options.sources or harness.sources)
    reaches = {name: trust.reach(harness, harness.sources[name]) for name in chosen}
    host.home.register(harness, {} if options.unattended else reaches, moved=options.moved)
    approved = host.home.record(harness.project)["approved"]
    folder = host.home.folder(harness.project)
    with contextlib.closing(Log(folder)) as log:
        for name, reach in reaches.items():
            with lock(folder / f"locks/source-{digest(name)[-16:]}"):
                source = harness.sources[name]
                if not options.due or _is_due(source, log.state(name)):
                    trusted = not reach or reach == approved.get(name)
                    report = _Run(host, harness, source, log, options).perform(trusted)
                    audit.append(folder, host.env, harness.project, "sync", report)
                    yield report
        log.tidy()


def _is_due(source: Source, state: Mapping[str, Any]) -> bool:
    if not (refresh := source.get("refresh")):
        return False
    seconds = int(refresh[:-1]) * _UNIT_SECONDS[refresh[-1]]
    # The slack keeps an hourly job from missing an hourly source by a moment.
    return "last_ok" not in state or audit.age(state["last_ok"]) >= seconds - min(300, seconds / 10)


class _Known(Mapping[str, str]):
    """The revs of a source's live items, read only if the connector asks."""

    def __init__(self, log: Log, source: str) -> None:
        self._log, self._source = log, source

    @functools.cached_property
    def _revs(self) -> dict[str, str]:
        # A held item may be one that the source's settings now leave out.
        return self._log.revs(self._source)

    def __getitem__(self, id_: str) -> str:
        return self._revs[id_]

    def __iter__(self) -> Iterator[str]:
        return iter(self._revs)

    def __len__(self) -> int:
        return len(self._revs)


class _Run:
    """One run of one source: it drives the connector, then merges what came into the log."""

    def __init__(
        self, host: Host, harness: Harness, source: Source, log: Log, options: Options
    ) -> None:
        self._host, self._harness, self._source, self._log = host, harness, source, log
        self._options = options
        self._name: str = source["id"]
        self._reads_files = harness.folder(source) is not None
        self._spool = Spool(log.database.path.parent)
        self._overlap = Overlap(harness, self._name)
        self._redactions = self._left_to_others = 0
        read = [source.get(key) for key in ("connector", "command", "repo", "path", "ref")]
        self._origin = digest(read)[-12:]

    def perform(self, trusted: bool) -> Report:
        run, started, state = audit.run_id(), audit.now(), self._log.state(self._name)
        accepted = self._options.accept_removals and self._log.accept_removals(self._source, run)
        setup = self._setup()
        resumed = state.get("setup") == setup and not self._options.force
        reader = Reader(self._name, self._keep)
        ending: Report = {"returncode": None, "stderr_tail": []}
        with contextlib.closing(self._spool):
            if trusted and resumed and self._is_unchanged(state.get("cursor")):
                reader.read([hello("git"), {"type": "closed", "status": "ok"}])
            elif trusted:
                from .._connectors.running import drive

                context = self._context(state.get("cursor"), resumed)
                ending = attrs.asdict(drive(self._host, context, reader))
            else:
                reader.exception = (
                    "its command, scripts, config, credentials or folder are not those of a sync "
                    "by hand. The user should look them over and run `agent-guidance kg sync`."
                )
            with self._log.database.write():
                # Git can give back whatever a plain repository loses, and a change of branch
                # may remove most files, so no guard stands between it and its graph.
                guarded = not self._harness.plain
                merged = self._log.merge(
                    self._source, run, self._origin, reader, self._spool, guarded=guarded
                )
                if self._overlap.fingerprints and not resumed:
                    accepted += self._log.withdraw(self._source, run, self._overlap.covers)
                report = {"source": self._name, "run_id": run, "started_at": started}
                report |= self._outcome(reader, merged[0], merged[1] + accepted)
                report |= ending
                if reader.ok:
                    cursor = state.get("cursor") if resumed else None
                    state |= {"cursor": reader.state["cursor"] if reader.state else cursor}
                    state |= {"setup": setup, "last_ok": report["finished_at"]}
                    state["higher_claims"] = self._overlap.fingerprints
                elif merged[0] and self._reads_files:
                    # The log is now ahead of the cursor, which must not skip the next run.
                    state.pop("setup", None)
                self._log.save(self._name, state | {"last_run": report | {"held": []}})
        return report

    def _is_unchanged(self, cursor: object) -> bool:
        """Whether a git source has nothing new, which is told without loading any plugin."""
        folder = self._harness.folder(self._source) if self._source["connector"] == "git" else None
        return folder is not None and is_unchanged(folder, self._source, cursor)

    def _setup(self) -> str:
        """Hash the settings under which a saved cursor is still valid."""
        if not self._reads_files:
            return self._origin
        harness = self._harness
        content = trust.given_to_connector(self._source)
        kinds = [harness.knowledge.get(key) for key in ("ontology", "bindings")]
        around = [harness.manifest, kinds, str(harness.root), self._overlap.fingerprints]
        return digest(json.dumps([VERSION, content, *around]))

    def _context(self, cursor: object, resumed: bool) -> Context:
        return Context(
            project=self._harness.project,
            source=self._source,
            source_id=self._name,
            harness=self._harness.manifest,
            harness_root=self._harness.root,
            cursor=cursor if resumed else None,
            env=self._host.env,
            known=_Known(self._log, self._name) if resumed else {},
        )

    def _keep(self, item: Message) -> None:
        kept = self._overlap.screen(item) if self._reads_files else redact_item(item)
        if kept is None:
            self._left_to_others += 1
        else:
            self._redactions += kept.get("body", {}).get("text", "").count("[redacted:")
            self._spool.add(kept)

    def _outcome(self, reader: Reader, changed: int, removals: int) -> Report:
        commits = reader.listings.get(f"{self._name}:commit:", 0) if self._reads_files else 0
        items = len(reader.seen) - commits - self._left_to_others
        if self._reads_files and reader.ok and not reader.listings:
            items = sum(self._log.live_by_label(self._name).values())
        return {
            "connector": self._source["connector"],
            "connector_version": reader.hello.get("version", "")[:80] or None,
            "status": "ok" if reader.ok else "failed",
            "finished_at": audit.now(),
            "items": items,
            "commits": commits,
            "changed": changed,
            "tombstones": len(reader.tombstones),
            "removals": removals,
            "held": sorted(self._log.holds(self._name)),
            "errors": reader.errors,
            "rejected": reader.rejected,
            "redactions": self._redactions,
            "issues": reader.issues,
            "exception": reader.exception,
        }
