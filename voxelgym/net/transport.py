"""The websocket transport, run on a network thread. The game's thread only touches queues, so it never blocks."""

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

from voxelgym.net.addresses import format_address, open_socket
from voxelgym.net.messages import FROM_SERVER, MAX_SERVER_BYTES, Hello, Welcome
from voxelgym.net.wire import Message, ProtocolError, decode, encode, printable

HANDSHAKE_SECONDS, CLOSING_SECONDS = 5.0, 1.0
_TIMEOUT_SECONDS = 15.0  # without a reply, after which the other end counts as disconnected
_MAX_UNREAD, _MAX_UNREAD_BYTES = 2048, 1 << 23
_MAX_REASON_BYTES = 123  # bytes that fit in a close frame
WEBSOCKET_OPTIONS: dict[str, Any] = {
    "compression": None,
    "open_timeout": HANDSHAKE_SECONDS,
    "close_timeout": CLOSING_SECONDS,
    "ping_interval": 5.0,
    "ping_timeout": _TIMEOUT_SECONDS,
    "logger": logging.Logger(__name__, logging.CRITICAL + 1),  # silent: a bad handshake should print no traceback
}


def _close_reason(closed: ConnectionClosed) -> str:
    """Return a printable reason for a closed connection, from whichever end closed it first."""
    frame = closed.sent if closed.rcvd is None or closed.rcvd_then_sent is False else closed.rcvd
    if frame is None or frame.code == CloseCode.INTERNAL_ERROR:
        return "The connection was lost."
    return printable(frame.reason) or "The other end left."


async def close_socket(socket: Connection, reason: str, code: int = CloseCode.POLICY_VIOLATION) -> None:
    """Close a websocket with a reason, and abort it if the other end does not answer in time."""
    with suppress(TimeoutError):
        async with asyncio.timeout(CLOSING_SECONDS):
            await socket.close(code, reason.encode()[:_MAX_REASON_BYTES].decode(errors="ignore"))
    socket.transport.abort()


class Transport:
    """A websocket with a queue of messages each way. Make it and `run` it on the network thread.

    `kinds` are the message types that it accepts. `check_rate` is called for each incoming message, and may raise
    ProtocolError. `send`, `receive` and `close` are for the game's thread.
    """

    def __init__(
        self, socket: Connection, kinds: Sequence[type[Message]], check_rate: Callable[[], None] = lambda: None
    ) -> None:
        self._socket, self._kinds, self._check_rate, self._loop = socket, kinds, check_rate, asyncio.get_running_loop()
        self._inbox: deque[tuple[Message, int]] = deque()
        self._outbox: asyncio.Queue[bytes | int] = asyncio.Queue()  # a number is the code to close with
        self._queued = self._written = self._received = self._taken = 0  # bytes; only one thread writes each
        self.closed: str | None = None  # the reason, once it is closed
        self.finished = threading.Event()

    @property
    def backlog(self) -> int:
        """The bytes that are queued and not yet written to the socket."""
        return self._queued - self._written

    def send(self, message: Message) -> int:
        """Queue a message, and return its size in bytes."""
        data = encode(message)
        self._queued += len(data)
        self._post(data)
        return len(data)

    def receive(self) -> list[Message]:
        """Return the messages that have arrived since the last call, without blocking."""
        arrived = [self._inbox.popleft() for _ in range(len(self._inbox))]
        self._taken += sum(size for _, size in arrived)
        return [message for message, _ in arrived]

    def close(self, reason: str, code: int = CloseCode.GOING_AWAY) -> None:
        """Close the connection once the queued messages are sent. The first reason given is kept."""
        self.closed = self.closed or reason
        self._post(code)

    def _post(self, item: bytes | int) -> None:
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(self._outbox.put_nowait, item)

    async def run(self) -> None:
        """Read and write until the connection ends, then close the socket and set `finished`."""
        tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._write())]
        code: int = CloseCode.POLICY_VIOLATION
        try:
            code = await next(asyncio.as_completed(tasks))
        except ProtocolError as error:
            self.closed = self.closed or str(error)
        except ConnectionClosed as closed:
            self.closed = self.closed or _close_reason(closed)
        except TimeoutError:
            self.closed = self.closed or "The other end stopped reading."
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await close_socket(self._socket, self.closed or "", code)
            self.finished.set()

    async def _read(self) -> int:
        while True:
            data = await self._socket.recv()
            self._check_rate()
            self._inbox.append((decode(data, self._kinds), len(data)))
            self._received += len(data)
            if len(self._inbox) > _MAX_UNREAD or self._received - self._taken > _MAX_UNREAD_BYTES:
                raise ProtocolError("Too many messages came at once.")

    async def _write(self) -> int:
        while isinstance(data := await self._outbox.get(), bytes):
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await self._socket.send(data)
            self._written += len(data)
        return data


def join(host: str, port: int, hello: Hello) -> tuple[Transport, Welcome]:
    """Connect to a server, send `hello` and start the client's network thread. Return the transport and the reply.

    Raises ConnectionError, with the server's reason if it gave one.
    """
    joined: Future[Any] = Future()
    stream, address = (
        open_socket(host, port),
        format_address(host, port),
    )  # with a socket of our own, no proxy or redirect is followed

    async def run() -> None:
        try:
            socket = await connect(f"ws://{address}", sock=stream, max_size=MAX_SERVER_BYTES, **WEBSOCKET_OPTIONS)
            await socket.send(encode(hello))
            welcome = decode(await asyncio.wait_for(socket.recv(), HANDSHAKE_SECONDS), [Welcome])
        except Exception as error:
            joined.set_exception(error)
            return
        transport = Transport(socket, FROM_SERVER)
        joined.set_result((transport, welcome))
        await transport.run()

    threading.Thread(target=asyncio.run, args=[run()], name="voxelgym-client", daemon=True).start()
    try:
        return joined.result()
    except ConnectionClosed as closed:
        reason = _close_reason(closed)
    except ProtocolError as error:
        reason = str(error)
    except (WebSocketException, OSError, EOFError, ValueError):
        reason = "It does not answer as a voxelgym server."
    stream.close()
    raise ConnectionError(f"Cannot join {address}. {reason}")
