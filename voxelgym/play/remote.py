"""A game on a server, from a seat or as a spectator."""

from collections.abc import Callable, Sequence

import numpy as np

from voxelgym.net.client import Client, ClientState
from voxelgym.net.messages import NO_SEAT, Outcome
from voxelgym.play.seat import HOTBAR_STEPS, Seat
from voxelgym.play.session import ending_words
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.follow_camera import FollowCamera
from voxelgym.render.interpolation import follows
from voxelgym.tasks.env_config import EnvConfig

_FOLLOWING_STEPS = HOTBAR_STEPS | {"attack": 1, "use": -1}
_QUIET_SECONDS = 2.0  # beyond the time of a frame, after which a silence is shown


class Spectator(Seat):
    """Its controls choose the player and the camera, and do nothing else."""

    def __init__(
        self, copy: ClientState, viewer: FollowCamera, overlays: Sequence[str], follow: Callable[[int], None]
    ) -> None:
        super().__init__(copy.player, viewer, overlays)
        self._players, self._follow, self._wanted = copy.rules.players, follow, self.index

    def press(self, control: str) -> None:
        if control == "camera":
            super().press(control)
        elif control in _FOLLOWING_STEPS or (control.isdigit() and int(control) <= self._players):
            wanted = int(control) - 1 if control.isdigit() else self._wanted + _FOLLOWING_STEPS[control]
            self._wanted = wanted % self._players
            self._follow(self._wanted)

    def look(self, right: float, down: float) -> None:
        pass


class RemoteSession:
    """`client` has had its first frame."""

    can_pause = False

    def __init__(self, client: Client, make_viewer: Callable[[EnvConfig], FollowCamera]) -> None:
        assert client.copy
        self._client, self._make_viewer, self.steers = client, make_viewer, client.seat != NO_SEAT
        self.seats: list[Seat] = []
        self._seconds = self._quiet_seconds = 0.0
        self._take_place(client.copy)
        self.draw()  # the first is slow, and the policy has the seat until an input is sent

    def _take_place(self, copy: ClientState) -> None:
        viewer, overlays = self._make_viewer(copy.setup), ["achievements", *["return"] * copy.rules.has_return]
        seat = (
            Seat(copy.player, viewer, overlays)
            if self.steers
            else Spectator(copy, viewer, overlays, self._client.follow)
        )
        seat.camera = self.seats[0].camera if self.seats else seat.camera
        self.copy, self._viewer = copy, viewer
        self.seats[:] = [seat]  # in place, as the window's devices hold the list

    @property
    def notice(self) -> str:
        outcome = self.copy.frame.outcome
        if self._quiet_seconds > self.copy.rules.frame_seconds + _QUIET_SECONDS:
            return "Waiting for the next step."
        if outcome == Outcome.WAITING:
            return "The world waits for someone to play."
        return "" if outcome == Outcome.RUNNING else ending_words(outcome == Outcome.SUCCEEDED)

    def go_on(self) -> bool:
        return False

    def advance(self, seconds: float) -> None:
        """Raises ConnectionError once the connection is over."""
        before = self.copy.image
        self._client.receive()
        if self._client.copy and self._client.copy is not self.copy:
            self._take_place(self._client.copy)
        seat, frame = self.seats[0], self.copy.frame
        self._seconds += seconds
        self._quiet_seconds = self._quiet_seconds + seconds if self.copy.image is before else 0.0
        seat.index, seat.player = frame.followed, self.copy.player
        if not follows(before, self.copy.image):
            seat.start_afresh()
        self._client.advance(seconds, seat.act_by_hand)

    def draw(self) -> np.ndarray:
        copy = self.copy
        self._viewer.use_map(copy.prediction.batch.setup.map)
        sheet = Draw2D(self.seats[0].draw(*copy.view(), copy.frame.total, self._seconds))
        if not self.steers:
            words = f"Watching {copy.rules.task}, seat {copy.frame.followed}"
            sheet.text(words, sheet.width - 3, 2, align=1)
        return sheet.frame
