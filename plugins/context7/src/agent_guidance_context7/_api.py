"""Context7's two endpoints, and what each status means."""

from __future__ import annotations

import json
import math
import re
import time
from typing import Any

from agent_guidance import GuidanceError, Services, redact

from . import _http
from ._cache import Cache
from ._key import api_key, without_key
from ._settings import Settings

LIBRARY_ID = re.compile(r"/[^\s/]+/[^\s/]+(?:/\S+)?")
_MOVES = 3
_LONGEST_PAUSE = 3600
_OTHER_LIBRARY = "Read the installed package's source, or name another library."
# A 404 with one of these codes is an empty answer, and says nothing against the library's id.
_NO_MATCH = "no_libraries_found", "no_snippets_found"
_FAILURES = {
    202: ("NOT_READY", "Context7 has not indexed this library yet. Try in a few minutes."),
    400: ("INVALID_ARGUMENT", "Context7 refused the library name or the query."),
    401: ("UNAUTHORIZED", "Context7 refused the key. Correct or unset CONTEXT7_API_KEY."),
    402: ("QUOTA_EXCEEDED", "The Context7 account has reached its spending cap. Tell the user."),
    403: ("FORBIDDEN", f"Context7 denies access to this library. {_OTHER_LIBRARY}"),
    404: ("NOT_FOUND", "Context7 has no such library or version. Give its plain name to search."),
    422: ("UNPROCESSABLE", f"It is too large for Context7, or has no code. {_OTHER_LIBRARY}"),
}


class Api:
    """The requests of one look-up, which share a deadline.

    Attributes:
        account: The address and the key, which decide what may be seen and how often.
    """

    def __init__(self, services: Services, cache: Cache) -> None:
        chosen = services.get(Settings)
        self._env = services.caller.env
        self._address, self._key = chosen.url, api_key(self._env)
        self._deadline = time.monotonic() + min(120, chosen.timeout)
        self._cache = cache
        self.account = self._address, self._key

    def libraries(self, name: str, query: str) -> tuple[list[dict[str, Any]], bool]:
        """Give the libraries of a name, best first, and whether the account's policy hid any."""
        response = self._get("/v2/libs/search", libraryName=name, query=query)
        results = [] if response.status == 404 else _field(response.text, "results")
        if not isinstance(results, list):
            raise _unexpected("a search result that is not its JSON")
        found = [
            each
            for each in results
            if isinstance(each, dict) and LIBRARY_ID.fullmatch(str(each.get("id")))
        ]
        return found, _field(response.text, "searchFilterApplied") is True

    def context(self, library: str, query: str) -> tuple[str, str]:
        """Give the library's present id and the text, which is empty if nothing was found."""
        for _ in range(_MOVES):
            response = self._get("/v2/context", libraryId=library, query=query, type="txt")
            if response.status == 404:
                return library, ""
            if response.status == 200:
                if "text/html" in response.headers.get("content-type", ""):
                    raise _unexpected("a web page")
                return library, response.text.strip()
            library = str(_field(response.text, "redirectUrl"))
            if not LIBRARY_ID.fullmatch(library):
                break
        raise _unexpected("a redirect that leads to no library")

    def _get(self, path: str, **parameters: str) -> _http.Response:
        pause = self._cache.get("pause", *self.account)
        if pause and (left := pause.time + pause.value - time.time()) > 0:
            reason = self._cache.get("reason for the pause", *self.account)
            raise self._limited(left, reason.value if reason else "")
        try:
            response = _http.get(self._address, path, parameters, self._env, self._deadline)
        except GuidanceError as error:
            self._cache.record(error.code)
            raise
        self._cache.record(f"HTTP {response.status}")
        if response.status in (200, 301):
            return response
        if response.status == 404 and _field(response.text, "error") in _NO_MATCH:
            return response
        said = " ".join(str(_field(response.text, "message") or "").split())
        said = said and f' It says: "{redact(without_key(said, self._env))[:200]}"'
        if response.status == 429:
            wait = response.headers.get("retry-after", "").strip()
            seconds = min(int(wait), _LONGEST_PAUSE) if re.fullmatch("[0-9]{1,9}", wait) else 60
            self._cache.put(seconds, "pause", *self.account)
            self._cache.put(said, "reason for the pause", *self.account)
            raise self._limited(seconds, said)
        if response.status < 500 and response.status not in _FAILURES:
            raise _unexpected(f"HTTP {response.status}")
        down = "UNAVAILABLE", f"Context7 failed with HTTP {response.status}. Try later."
        code, advice = _FAILURES.get(response.status, down)
        raise GuidanceError(code, advice + said)

    def _limited(self, seconds: float, said: str) -> GuidanceError:
        hint = "" if self._key else " Setting CONTEXT7_API_KEY raises the limit."
        message = f"Context7 asks for a pause. Try in {math.ceil(seconds)} s.{hint}{said}"
        return GuidanceError("RATE_LIMITED", message)


def _field(text: str, name: str) -> Any:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return body.get(name) if isinstance(body, dict) else None


def _unexpected(what: str) -> GuidanceError:
    return GuidanceError(
        "UNAVAILABLE", f"Context7 sent {what}. Check CONTEXT7_API_URL and proxies."
    )
