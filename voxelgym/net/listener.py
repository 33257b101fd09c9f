"""The door of a server: who gets in, to which seat, and how much they may send. It runs on a thread of its own."""

import asyncio
import hmac
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from voxelgym.net.addresses import TOKEN_VARIABLE, listen, proof_of, spelt
from voxelgym.net.connection import Connection
from voxelgym.net.messages import (
    ANY_SEAT,
    FROM_PLAYER,
    FROM_SPECTATOR,
    LARGEST_FROM_CLIENT,
    MOST_GUESTS,
    NO_SEAT,
    Hello,
    Welcome,
)
from voxelgym.net.transport import CLOSING_SECONDS, GREETING_SECONDS, SETTINGS, Transport, hang_up
from voxelgym.net.wire import ProtocolError, decode
from voxelgym.state.world import RULES_VERSION

_MOST_STRANGERS = 32  # connections beyond the guests', which have yet to say hello
_MESSAGES_A_SECOND, _BYTES_A_SECOND, _BURST_SECONDS = 200, 16_384, 4


class _Allowance:
    def __init__(self, rate: float, clock: Callable[[], float]) -> None:
        self._rate, self._clock, self._left, self._last = rate, clock, rate * _BURST_SECONDS, clock()

    def spend(self, amount: int) -> bool:
        """False if that is too much."""
        now = self._clock()
        self._left = min(self._left + self._rate * (now - self._last), self._rate * _BURST_SECONDS) - amount
        self._last = now
        return self._left >= 0


def _metered(clock: Callable[[], float], most: int) -> type[ServerConnection]:
    """Bytes are counted as they leave the socket, since pings and handshakes cost time too."""
    connections: set[ServerConnection] = set()

    class Metered(ServerConnection):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._allowance = _Allowance(_BYTES_A_SECOND, clock)
            connections.add(self)
            if len(connections) > most:
                transport.abort()

        def connection_lost(self, exc: Exception | None) -> None:
            connections.discard(self)
            super().connection_lost(exc)

        def data_received(self, data: bytes) -> None:
            if self._allowance.spend(len(data)):
                super().data_received(data)
            else:
                self.transport.abort()

    return Metered


class Listener:
    """It takes its port at once, and lets clients in from `open` on. `clock` times the limits on their rates."""

    def __init__(
        self,
        host: str,
        port: int,
        token: str | None,
        most: int = MOST_GUESTS,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._proof, self._most, self._clock, self._seats = proof_of(token), most, clock, 0
        self._socket = listen(host, port, bool(self._proof))
        self.address = spelt(*self._socket.getsockname()[:2])
        self.guests: tuple[Connection, ...] = ()  # replaced whole, so that another thread can read it
        self._thread: threading.Thread | None = None

    def open(self, seats: int) -> None:
        """People may take the first `seats` seats."""
        started, self._seats = threading.Event(), seats
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._serve(started)], name="voxelgym-server", daemon=True
        )
        self._thread.start()
        started.wait()

    def close(self) -> None:
        if self._thread and self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join(3 * CLOSING_SECONDS)
        self._socket.close()

    async def _serve(self, started: threading.Event) -> None:
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        started.set()
        server = await serve(
            self._receive,
            sock=self._socket,
            origins=[None],  # a browser always names one, and any page could otherwise reach a port on loopback
            max_size=LARGEST_FROM_CLIENT,
            server_header=None,
            create_connection=_metered(self._clock, self._most + _MOST_STRANGERS),
            **SETTINGS,
        )
        await self._stopping.wait()
        server.close(close_connections=False)
        for guest in self.guests:
            guest.link.close("The server has stopped.")
        with suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), CLOSING_SECONDS)

    async def _receive(self, socket: ServerConnection) -> None:
        try:
            hello: Any = decode(await asyncio.wait_for(socket.recv(), GREETING_SECONDS), [Hello])
            seat = self._seat_for(hello)
        except (ProtocolError, TimeoutError, ConnectionClosed) as error:
            await hang_up(socket, str(error) or "No hello came.")
            return
        allowance = _Allowance(_MESSAGES_A_SECOND, self._clock)

        def admit() -> None:
            if not allowance.spend(1):
                raise ProtocolError(f"A client may send {_MESSAGES_A_SECOND} messages a second.")

        link = Transport(socket, FROM_SPECTATOR if seat == NO_SEAT else FROM_PLAYER, admit)
        guest = Connection(link, spelt(*socket.remote_address[:2]), seat, hello.distance)
        link.send(Welcome(seat))
        self.guests += (guest,)
        try:
            await link.run()
        finally:
            self.guests = tuple(other for other in self.guests if other is not guest)

    def _seat_for(self, hello: Hello) -> int:
        if self._proof and not hmac.compare_digest(hello.proof, self._proof):
            raise ProtocolError("The token is wrong." if hello.proof else f"It needs a token: set {TOKEN_VARIABLE}.")
        if hello.rules != RULES_VERSION:
            raise ProtocolError(f"The server has rules version {RULES_VERSION}, and the client {hello.rules}.")
        present = [guest.seat for guest in self.guests if not guest.link.closed]
        if len(present) >= self._most:
            raise ProtocolError(f"The server is full: it takes {self._most} at a time.")
        free = [seat for seat in range(self._seats) if seat not in present]
        if hello.seat == ANY_SEAT:
            return free[0] if free else NO_SEAT
        if hello.seat not in (NO_SEAT, *free):
            raise ProtocolError(f"Seat {hello.seat} is not free. Free seats: {', '.join(map(str, free)) or 'none'}.")
        return hello.seat
