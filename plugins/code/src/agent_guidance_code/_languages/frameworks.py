"""Web frameworks. Each is a query in `queries/routes/`, or a pattern for the paths of files."""

from __future__ import annotations

from .._parse.syntax import Framework
from .shared import queries


def _framework(name: str, *markers: str) -> Framework:
    return Framework(name, markers, queries(f"routes/{name}")[0])


def rails_action(text: str) -> str:
    """Turn `admin/line_items#show` into `LineItemsController.show`."""
    controller, _, action = text.rpartition("/")[2].partition("#")
    return f"{controller.title().replace('_', '')}Controller.{action}"


DJANGO = _framework("django", "urlpatterns")
FLASK_AND_FASTAPI = _framework(
    "flask", r"@[\w.]++\(\s*+[\"'][/\"']", r"_(?:route|router|url_rule|blueprint)\("
)
EXPRESS_AND_HONO = _framework(
    "express", r"\.(?:get|post|put|patch|delete|all|use|route)\(\s*+[\"'`]/"
)
NEXT_APP = Framework(
    "next-app", files=r"(?:^|/)app/(?P<url>(?:[^/]++/){0,30})(?:route|page)\.[jt]sx?$"
)
NEXT_PAGES = Framework("next-pages", files=r"(?:^|/)pages/(?P<url>api/[^._]{1,300}+)\.[jt]sx?$")
GO_ROUTERS = _framework("go", r'\(\s*+(?:[\w."]{1,30}+, )?"(?:[A-Z]{3,7} )?/')
SPRING = _framework("spring", "Mapping")
SPRING_IN_KOTLIN = _framework("spring-kotlin", "Mapping")
RAILS = _framework("rails", r"routes\.draw")._replace(handler_name=rails_action)
