"""What this plugin contributes: the service, and its parts of the shared pages."""

from __future__ import annotations

from agent_guidance import Reply, Section, SectionRequest, Service, Services, hookimpl

from ._service import Rules


def _quote(request: SectionRequest, services: Services) -> Reply | None:
    """Quote the passages that bear on the task, or on a search's query."""
    rules = services.get(Rules)
    passages = rules.passages(request.task)
    explain = request.options.get("explain")
    lines = [f"{each}\n  why: {each.why}" if explain else str(each) for each in passages]
    text = "\n".join([*lines, rules.note()]).strip()
    return Reply(text, passages) if text else None


def _point(request: SectionRequest, services: Services) -> str | None:
    """Say where the rules for some files stand. A hook adds this unasked, so it quotes nothing."""
    paths = list(request.options.get("paths", ()))
    passages = services.get(Rules).passages("", paths, limit=3) if paths else []
    return (
        "\n".join(f"- {each.path}:{each.line} is a rule; {each.why}" for each in passages) or None
    )


def _run(request: SectionRequest, services: Services) -> Reply | None:
    """Name the repository's checks for the changed files."""
    rules, paths = services.get(Rules), request.options.get("paths", ())
    checks = rules.checks(paths) if paths else []
    text = "\n".join([*(f"- {check}" for check in checks), rules.note()]).strip()
    return Reply(text, [{"command": str(c), "source": c.source} for c in checks]) if text else None


def _examine(_: SectionRequest, services: Services) -> str | None:
    rules = services.get(Rules)
    return "\n".join([*(f"- {line}" for line in rules.outdated()), rules.note()]).strip() or None


@hookimpl
def guidance_services() -> list[Service]:
    return [Service(Rules, Rules)]


@hookimpl
def guidance_sections() -> list[Section]:
    return [
        Section("briefing", "Rules", _quote, order=250, share=1.2),
        Section("search", "Rules", _quote, order=250),
        Section("edit", "Rules", _point, order=250),
        Section("check", "Run", _run, order=400),
        Section("doctor", "Rules", _examine, order=600),
    ]
