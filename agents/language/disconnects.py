"""ASGI middleware that notices a WebSocket's end while its handler is still busy with a message."""

import asyncio
import contextlib
import threading
from contextvars import ContextVar

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect

DISCONNECTED: ContextVar[threading.Event | None] = ContextVar("disconnected", default=None)
_MOST_QUEUED = 32  # messages that a client has sent ahead


class WatchDisconnects:
    """Reads each WebSocket ahead of its handler, and sets `DISCONNECTED` once either end has closed it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one connection."""
        if scope["type"] != "websocket":
            await self._app(scope, receive, send)
            return
        messages, disconnected = asyncio.Queue[Message](_MOST_QUEUED), threading.Event()

        async def read_ahead() -> None:
            while not disconnected.is_set():
                if (message := await receive())["type"] == "websocket.disconnect":
                    disconnected.set()
                await messages.put(message)

        async def send_if_open(message: Message) -> None:
            if not disconnected.is_set():
                await send(message)

        token, reader = DISCONNECTED.set(disconnected), asyncio.create_task(read_ahead())
        try:
            with contextlib.suppress(WebSocketDisconnect):
                await self._app(scope, messages.get, send_if_open)
        finally:
            reader.cancel()
            DISCONNECTED.reset(token)
