"""`/healthz`, which anyone may ask. It names data sets, and no project, host or cause."""

from __future__ import annotations

import asyncio
import time

from starlette.responses import JSONResponse

from ..._app.app import App
from ..._app.health import store_faults
from ..._call.values import Caller
from ..._errors import GuidanceError
from .log import log
from .tokens import Tokens

_FRESH_SECONDS = 1


class Healthz:
    """Asks the stores at most once a second, however often it is asked itself."""

    def __init__(self, app: App, anyone: Caller, tokens: Tokens) -> None:
        self._app = app
        self._anyone = anyone
        self._tokens = tokens
        self._lock = asyncio.Lock()
        self._stores: dict[str, str] = {}
        self._expires = 0.0

    async def answer(self) -> JSONResponse:
        """Give 200 if every store answers, and else 503."""
        async with self._lock:
            if time.monotonic() > self._expires:
                stores = await asyncio.to_thread(self._probe)
                for name, state in stores.items():
                    if state != self._stores.get(name, "ok"):
                        log.info(f"store={name} state={state}")
                self._stores, self._expires = stores, time.monotonic() + _FRESH_SECONDS
        sound = "failing" not in self._stores.values()
        body = {"status": "ok" if sound else "failing", "stores": self._stores}
        return JSONResponse(body, 200 if sound else 503)

    def _probe(self) -> dict[str, str]:
        stores = {"tokens": "ok"}
        try:
            self._tokens.holder("")
        except GuidanceError:
            stores["tokens"] = "failing"
        for name in self._anyone.projects:
            try:
                faults = store_faults(self._app.services(self._anyone, name))
            except GuidanceError:
                faults = {"projects": "A folder is gone."}
            for data_set, fault in faults.items():
                stores[data_set] = "failing" if fault else stores.get(data_set, "ok")
        return stores
