"""Lets one token's flood of calls in a few at a time, so that others' requests go between them."""

import asyncio
from weakref import WeakValueDictionary

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

AT_ONCE = 3
LONGEST_SECONDS = 0.5
"""A slower call keeps none of the token's others out. `app.turns` bounds such calls."""


class Paced:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._places = WeakValueDictionary[object, asyncio.Semaphore]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        token = scope["type"] == "http" and Headers(scope=scope).get("Authorization")
        if not token:
            return await self.app(scope, receive, send)
        loop = asyncio.get_running_loop()
        places = self._places.setdefault((loop, token), asyncio.Semaphore(AT_ONCE))
        await places.acquire()
        over = loop.create_future()
        over.add_done_callback(lambda _: places.release())
        timer = loop.call_later(LONGEST_SECONDS, over.cancel)
        try:
            return await self.app(scope, receive, send)
        finally:
            timer.cancel()
            over.cancel()
