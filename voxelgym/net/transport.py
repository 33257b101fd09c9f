"""One websocket, run by a thread of its own. The game's thread only touches queues, so it never waits."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from websockets.asyncio.client import connect
from websockets.asyncio.connection import Connection
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.frames import CloseCode

from voxelgym.net.addresses import dial, spelt
from voxelgym.net.messages import FROM_SERVER, LARGEST_FROM_SERVER, Hello, Welcome
from voxelgym.net.wire import Message, ProtocolError, decode, encode, printable

GREETING_SECONDS, CLOSING_SECONDS = 5.0, 1.0
_SILENT_SECONDS = 15.0  # after which the other end is taken for dead
_MOST_UNREAD, _MOST_UNREAD_BYTES = 2048, 1 << 23
_LONGEST_REASON = 123  # bytes that fit in a close frame
SETTINGS: dict[str, Any] = {
    "compression": None,
    "open_timeout": GREETING_SECONDS,
    "close_timeout": CLOSING_SECONDS,
    "ping_interval": 5.0,
    "ping_timeout": _SILENT_SECONDS,
    "logger": logging.Logger(__name__, logging.CRITICAL + 1),  # a stranger's bad handshake is worth no traceback
}


def _why(closed: ConnectionClosed) -> str:
    frame = closed.sent if closed.rcvd is None or closed.rcvd_then_sent is False else closed.rcvd
    if frame is None or frame.code == CloseCode.INTERNAL_ERROR:
        return "The connection was lost."
    return printable(frame.reason) or "The other end left."


async def hang_up(socket: Connection, reason: str, code: int = CloseCode.POLICY_VIOLATION) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(CLOSING_SECONDS):
            await socket.close(code, reason.encode()[:_LONGEST_REASON].decode(errors="ignore"))
    socket.transport.abort()


class Transport:
    """Made and run on the network's thread. `admit` is called for each message, and may raise ProtocolError."""

    def __init__(
        self, socket: Connection, kinds: Sequence[type[Message]], admit: Callable[[], None] = lambda: None
    ) -> None:
        self._socket, self._kinds, self._admit, self._loop = socket, kinds, admit, asyncio.get_running_loop()
        self._inbox: deque[tuple[Message, int]] = deque()
        self._outbox: asyncio.Queue[bytes | int] = asyncio.Queue()  # a number is the code to close with
        self._queued = self._written = self._received = self._taken = 0  # bytes; each has one thread that adds to it
        self.closed: str | None = None  # why
        self.finished = threading.Event()

    @property
    def backlog(self) -> int:
        """The bytes that the socket has not yet taken."""
        return self._queued - self._written

    def send(self, message: Message) -> int:
        """Returns its size."""
        data = encode(message)
        self._queued += len(data)
        self._post(data)
        return len(data)

    def receive(self) -> list[Message]:
        """Those that have come."""
        arrived = [self._inbox.popleft() for _ in range(len(self._inbox))]
        self._taken += sum(size for _, size in arrived)
        return [message for message, _ in arrived]

    def close(self, reason: str, code: int = CloseCode.GOING_AWAY) -> None:
        self.closed = self.closed or reason
        self._post(code)

    def _post(self, item: bytes | int) -> None:
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(self._outbox.put_nowait, item)

    async def run(self) -> None:
        tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._write())]
        code: int = CloseCode.POLICY_VIOLATION
        try:
            code = await next(asyncio.as_completed(tasks))
        except ProtocolError as error:
            self.closed = self.closed or str(error)
        except ConnectionClosed as closed:
            self.closed = self.closed or _why(closed)
        except TimeoutError:
            self.closed = self.closed or "The other end stopped reading."
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await hang_up(self._socket, self.closed or "", code)
            self.finished.set()

    async def _read(self) -> int:
        while True:
            data = await self._socket.recv()
            self._admit()
            self._inbox.append((decode(data, self._kinds), len(data)))
            self._received += len(data)
            if len(self._inbox) > _MOST_UNREAD or self._received - self._taken > _MOST_UNREAD_BYTES:
                raise ProtocolError("Too many messages came at once.")

    async def _write(self) -> int:
        while isinstance(data := await self._outbox.get(), bytes):
            async with asyncio.timeout(_SILENT_SECONDS):
                await self._socket.send(data)
            self._written += len(data)
        return data


def join(host: str, port: int, hello: Hello) -> tuple[Transport, Welcome]:
    """Raises ConnectionError, with the server's reason if it gave one."""
    joined: Future[Any] = Future()
    stream, address = dial(host, port), spelt(host, port)  # with a socket of our own, no proxy or redirect is followed

    async def run() -> None:
        try:
            socket = await connect(f"ws://{address}", sock=stream, max_size=LARGEST_FROM_SERVER, **SETTINGS)
            await socket.send(encode(hello))
            welcome = decode(await asyncio.wait_for(socket.recv(), GREETING_SECONDS), [Welcome])
        except Exception as error:
            joined.set_exception(error)
            return
        link = Transport(socket, FROM_SERVER)
        joined.set_result((link, welcome))
        await link.run()

    threading.Thread(target=asyncio.run, args=[run()], name="voxelgym-client", daemon=True).start()
    try:
        return joined.result()
    except ConnectionClosed as closed:
        reason = _why(closed)
    except ProtocolError as error:
        reason = str(error)
    except (WebSocketException, OSError, EOFError, ValueError):
        reason = "It does not answer as a voxelgym server."
    stream.close()
    raise ConnectionError(f"Cannot join {address}. {reason}")
