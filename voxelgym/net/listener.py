"""Accepts a server's clients, on a thread of its own: the handshake, the token check, seats and rate limits."""

import asyncio
import hmac
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from voxelgym.net.addresses import TOKEN_VARIABLE, format_address, listen, token_digest
from voxelgym.net.connection import Connection
from voxelgym.net.messages import (
    ANY_SEAT,
    DEFAULT_MAX_CLIENTS,
    FROM_PLAYER,
    FROM_SPECTATOR,
    MAX_CLIENT_BYTES,
    NO_SEAT,
    Hello,
    Welcome,
)
from voxelgym.net.transport import CLOSING_SECONDS, HANDSHAKE_SECONDS, WEBSOCKET_OPTIONS, Transport, close_socket
from voxelgym.net.wire import ProtocolError, decode
from voxelgym.state.world import RULES_VERSION

_MAX_HANDSHAKES = 32  # sockets allowed beyond the limit on clients, for those yet to send Hello
_MESSAGES_PER_SECOND, _BYTES_PER_SECOND, _BURST_SECONDS = 200, 16_384, 4


class _TokenBucket:
    """A rate limiter that refills at `rate` a second, and holds up to _BURST_SECONDS' worth."""

    def __init__(self, rate: float, clock: Callable[[], float]) -> None:
        self._rate, self._clock, self._tokens, self._last = rate, clock, rate * _BURST_SECONDS, clock()

    def spend(self, amount: int) -> bool:
        """Take `amount` from the bucket. Return False if that is over the limit."""
        now = self._clock()
        self._tokens = min(self._tokens + self._rate * (now - self._last), self._rate * _BURST_SECONDS) - amount
        self._last = now
        return self._tokens >= 0


def _rate_limited(clock: Callable[[], float], max_sockets: int) -> type[ServerConnection]:
    """Return a connection class that aborts sockets beyond `max_sockets`, and those that send too many bytes.

    Bytes are counted as they are read from the socket, since pings and handshakes cost time too.
    """
    connections: set[ServerConnection] = set()

    class RateLimitedConnection(ServerConnection):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._bucket = _TokenBucket(_BYTES_PER_SECOND, clock)
            connections.add(self)
            if len(connections) > max_sockets:
                transport.abort()

        def connection_lost(self, exc: Exception | None) -> None:
            connections.discard(self)
            super().connection_lost(exc)

        def data_received(self, data: bytes) -> None:
            if self._bucket.spend(len(data)):
                super().data_received(data)
            else:
                self.transport.abort()

    return RateLimitedConnection


class Listener:
    """A server's listening socket and its connected clients.

    It binds its port when made, and accepts clients once `open` is called. `clock` gives the seconds that the rate
    limits go by.
    """

    def __init__(
        self,
        host: str,
        port: int,
        token: str | None,
        max_clients: int = DEFAULT_MAX_CLIENTS,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._token_digest, self._max_clients, self._clock, self._seats = token_digest(token), max_clients, clock, 0
        self._socket = listen(host, port, bool(self._token_digest))
        self.address = format_address(*self._socket.getsockname()[:2])
        self.connections: tuple[Connection, ...] = ()  # replaced whole, so that another thread can read it
        self._thread: threading.Thread | None = None

    def open(self, seats: int) -> None:
        """Start the network thread and accept clients. They may take the first `seats` seats; the rest spectate."""
        started, self._seats = threading.Event(), seats
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._serve(started)], name="voxelgym-server", daemon=True
        )
        self._thread.start()
        started.wait()

    def close(self) -> None:
        """Disconnect every client, stop the thread and free the port. It may be called more than once."""
        if self._thread and self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join(3 * CLOSING_SECONDS)
        self._socket.close()

    async def _serve(self, started: threading.Event) -> None:
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        started.set()
        server = await serve(
            self._handle_client,
            sock=self._socket,
            origins=[None],  # refuses browsers, which always send an Origin: any web page could reach loopback
            max_size=MAX_CLIENT_BYTES,
            server_header=None,
            create_connection=_rate_limited(self._clock, self._max_clients + _MAX_HANDSHAKES),
            **WEBSOCKET_OPTIONS,
        )
        await self._stopping.wait()
        server.close(close_connections=False)
        for connection in self.connections:
            connection.transport.close("The server has stopped.")
        with suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), CLOSING_SECONDS)

    async def _handle_client(self, socket: ServerConnection) -> None:
        """Serve one client, from its Hello until it disconnects."""
        try:
            hello: Any = decode(await asyncio.wait_for(socket.recv(), HANDSHAKE_SECONDS), [Hello])
            seat = self._seat_for(hello)
        except (ProtocolError, TimeoutError, ConnectionClosed) as error:
            await close_socket(socket, str(error) or "No hello came.")
            return
        bucket = _TokenBucket(_MESSAGES_PER_SECOND, self._clock)

        def check_rate() -> None:
            if not bucket.spend(1):
                raise ProtocolError(f"A client may send {_MESSAGES_PER_SECOND} messages a second.")

        transport = Transport(socket, FROM_SPECTATOR if seat == NO_SEAT else FROM_PLAYER, check_rate)
        connection = Connection(transport, format_address(*socket.remote_address[:2]), seat, hello.distance)
        transport.send(Welcome(seat))
        self.connections += (connection,)
        try:
            await transport.run()
        finally:
            self.connections = tuple(other for other in self.connections if other is not connection)

    def _seat_for(self, hello: Hello) -> int:
        """Return the client's seat or NO_SEAT, or raise ProtocolError with the reason for refusing it."""
        if self._token_digest and not hmac.compare_digest(hello.proof, self._token_digest):
            raise ProtocolError("The token is wrong." if hello.proof else f"It needs a token: set {TOKEN_VARIABLE}.")
        if hello.rules != RULES_VERSION:
            raise ProtocolError(f"The server has rules version {RULES_VERSION}, and the client {hello.rules}.")
        present = [connection.seat for connection in self.connections if not connection.transport.closed]
        if len(present) >= self._max_clients:
            raise ProtocolError(f"The server is full: it takes {self._max_clients} at a time.")
        free = [seat for seat in range(self._seats) if seat not in present]
        if hello.seat == ANY_SEAT:
            return free[0] if free else NO_SEAT
        if hello.seat not in (NO_SEAT, *free):
            raise ProtocolError(f"Seat {hello.seat} is not free. Free seats: {', '.join(map(str, free)) or 'none'}.")
        return hello.seat
