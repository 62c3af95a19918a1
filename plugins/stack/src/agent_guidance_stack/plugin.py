"""What this plugin contributes."""

from __future__ import annotations

from agent_guidance import Section, SectionRequest, Service, Services, counted, hookimpl

from ._stack import Stack

_PACKAGES_SHOWN, _PROBLEMS_SHOWN = 6, 3


def _detect(services: Services) -> Stack:
    project = services.project
    if project is None or not project.readable:
        return Stack()
    from ._survey import Survey

    return services.keep((Survey, project.root, project.view), Survey, idle=3600).stack(project)


def _summary(request: SectionRequest, services: Services) -> str | None:
    stack = services.get(Stack)
    lines = [str(stack)]
    if request.options.get("briefed"):
        return lines[0] or None
    packages = [package for package in stack.packages if package.frameworks]
    if len({package.manifest.rpartition("/")[0] for package in packages}) > 1:
        for package in packages[:_PACKAGES_SHOWN]:
            lines.append(f"  {package.manifest}: {', '.join(f.name for f in package.frameworks)}")
        if len(packages) > _PACKAGES_SHOWN:
            lines.append(f"  and {counted(len(packages) - _PACKAGES_SHOWN, 'more manifest')}")
    lines += [f"Unreadable: {problem}" for problem in stack.problems[:_PROBLEMS_SHOWN]]
    if len(stack.problems) > _PROBLEMS_SHOWN:
        lines.append(f"and {len(stack.problems) - _PROBLEMS_SHOWN} more are unreadable")
    return "\n".join(lines).strip() or None


def _layout(request: SectionRequest, services: Services) -> str | None:
    if not request.options.get("include_tree", True):
        return None
    layout = services.get(Stack).layout
    if request.options.get("briefed"):
        return " ".join(
            line.partition("/ (")[0] + "/" for line in layout.split("\n") if "/ (" in line
        )
    return layout


@hookimpl
def guidance_services() -> list[Service]:
    return [Service(Stack, _detect)]


@hookimpl
def guidance_sections() -> list[Section]:
    return [
        Section("briefing", "Stack", _summary, order=100, share=0.3),
        Section("briefing", "Layout", _layout, order=150, share=0.5),
        Section("session", "Stack", _summary, order=100, share=0.3),
        Section("diagnose", "Stack", _summary, order=110),
    ]
