"""The one true copy of a world, stepped in real time whatever its clients do."""

import time
from collections.abc import Callable, Iterator

from voxelgym.net.connection import Connection
from voxelgym.net.listener import Listener
from voxelgym.net.match import Match
from voxelgym.net.messages import NO_SEAT, Outcome
from voxelgym.net.replication import WorldFrame

_FRAME_SECONDS = 0.05  # at the least
_INTERVAL_SECONDS = 3.0  # for which the end of an episode is shown
_LONGEST_SLEEP = 0.05


class Server:
    """With `waits`, the world stands still while nobody plays. `tell` is given a line when someone comes or goes."""

    def __init__(
        self, match: Match, listener: Listener, waits: bool = False, tell: Callable[[str], None] = lambda _: None
    ) -> None:
        self.match, self.listener, self._waits, self._tell = match, listener, waits, tell
        self._steps_a_frame = max(round(_FRAME_SECONDS / match.pace.step_seconds), 1)
        self._guests: tuple[Connection, ...] = ()
        self._beats, self._seconds_ended, self.visits = 0, 0.0, 0

    def run(self) -> Iterator[float]:
        """Keeps to the clock for as long as it is iterated. It yields the seconds so far, often."""
        pace = self.match.pace
        start = last = time.perf_counter()
        while True:
            time.sleep(min((1 - pace.share) * pace.step_seconds, _LONGEST_SLEEP))
            now = time.perf_counter()
            for _ in pace.due(now - last):
                self.beat()
            last = now
            yield now - start

    def beat(self) -> None:
        """One step's time."""
        match = self.match
        self._call_roll()
        for guest in self._guests:
            guest.read(match.batch)
        drivers = [guest.driver for guest in self._guests if guest.driver and not guest.link.closed]
        waiting = self._waits and not drivers
        self._seconds_ended = self._seconds_ended + match.pace.step_seconds if match.ended else 0.0
        if match.ended and self._guests and self._seconds_ended < _INTERVAL_SECONDS:
            for driver in drivers:
                driver.start_afresh()
        elif not waiting:
            match.step_with(drivers)
        self._beats += 1
        if self._beats % self._steps_a_frame == 0:
            self._show(waiting)

    def _outcome(self, waiting: bool) -> Outcome:
        if waiting:
            return Outcome.WAITING
        if not self.match.ended:
            return Outcome.RUNNING
        return Outcome.SUCCEEDED if self.match.succeeded else Outcome.ENDED

    def _show(self, waiting: bool) -> None:
        if ready := [guest for guest in self._guests if guest.is_ready]:
            moment = WorldFrame(self.match.batch, 0, self.match.returns, self._outcome(waiting))
            for guest in ready:
                guest.show(moment, self._steps_a_frame * self.match.pace.step_seconds)

    def _call_roll(self) -> None:
        before, self._guests = self._guests, tuple(guest for guest in self.listener.guests if not guest.link.closed)
        for guest in (guest for guest in before if guest not in self._guests):
            self._tell(f"{guest.name} is gone. {guest.link.closed}")
            if guest.driver and hasattr(self.match.policy, "reset"):  # its plans were for a body that it did not move
                self.match.policy.reset()
        for guest in (guest for guest in self._guests if guest not in before):
            self.visits += 1
            self._tell(f"{guest.name} " + ("watches." if guest.seat == NO_SEAT else f"takes seat {guest.seat}."))
