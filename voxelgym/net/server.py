"""The authoritative game server: steps one world in real time, and never waits for a slow client."""

import time
from collections.abc import Callable, Iterator

from voxelgym.net.connection import Connection
from voxelgym.net.listener import Listener
from voxelgym.net.match import Match
from voxelgym.net.messages import NO_SEAT, Outcome
from voxelgym.net.replication import WorldFrame

_FRAME_SECONDS = 0.05  # the time between frames, rounded to a whole number of steps
_EPISODE_END_SECONDS = 3.0  # for which the end of an episode is shown
_MAX_SLEEP = 0.05  # seconds


class Server:
    """Runs a match for a listener's clients.

    With `pause_when_empty`, the world stands still while no person plays. `log` is given a line when a client joins or
    leaves. `clients_joined` counts all that have joined.
    """

    def __init__(
        self,
        match: Match,
        listener: Listener,
        pause_when_empty: bool = False,
        log: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.match, self.listener, self._pause_when_empty, self._log = match, listener, pause_when_empty, log
        self._steps_per_frame = max(round(_FRAME_SECONDS / match.clock.step_seconds), 1)
        self._connections: tuple[Connection, ...] = ()
        self._steps, self._seconds_ended, self.clients_joined = 0, 0.0, 0

    def run(self) -> Iterator[float]:
        """Step in real time for as long as this is iterated. Yields the seconds elapsed, after each short sleep."""
        clock = self.match.clock
        start = last = time.perf_counter()
        while True:
            time.sleep(min((1 - clock.fraction) * clock.step_seconds, _MAX_SLEEP))
            now = time.perf_counter()
            for _ in clock.due(now - last):
                self.step()
            last = now
            yield now - start

    def step(self) -> None:
        """Read the clients' messages, step the world unless it is paused, and send frames if they are due.

        While clients are connected, the end of an episode is held for a few seconds before the reset.
        """
        match = self.match
        self._update_connections()
        for connection in self._connections:
            connection.read(match.batch)
        controllers = [
            connection.remote_input
            for connection in self._connections
            if connection.remote_input and not connection.transport.closed
        ]
        waiting = self._pause_when_empty and not controllers
        self._seconds_ended = self._seconds_ended + match.clock.step_seconds if match.ended else 0.0
        if match.ended and self._connections and self._seconds_ended < _EPISODE_END_SECONDS:
            for controller in controllers:
                controller.reset_input()
        elif not waiting:
            match.step_with(controllers)
        self._steps += 1
        if self._steps % self._steps_per_frame == 0:
            self._send_frames(waiting)

    def _outcome(self, waiting: bool) -> Outcome:
        if waiting:
            return Outcome.WAITING
        if not self.match.ended:
            return Outcome.RUNNING
        return Outcome.SUCCEEDED if self.match.succeeded else Outcome.ENDED

    def _send_frames(self, waiting: bool) -> None:
        if ready := [connection for connection in self._connections if connection.is_ready]:
            world_frame = WorldFrame(self.match.batch, 0, self.match.returns, self._outcome(waiting))
            for connection in ready:
                connection.send_frame(world_frame, self._steps_per_frame * self.match.clock.step_seconds)

    def _update_connections(self) -> None:
        """Update the list of connections, and log those that joined or left."""
        before, self._connections = (
            self._connections,
            tuple(connection for connection in self.listener.connections if not connection.transport.closed),
        )
        for connection in (connection for connection in before if connection not in self._connections):
            self._log(f"{connection.name} is gone. {connection.transport.closed}")
            if connection.remote_input and hasattr(self.match.policy, "reset"):  # it takes over, with stale plans
                self.match.policy.reset()
        for connection in (connection for connection in self._connections if connection not in before):
            self.clients_joined += 1
            self._log(
                f"{connection.name} " + ("watches." if connection.seat == NO_SEAT else f"takes seat {connection.seat}.")
            )
