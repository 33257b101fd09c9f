"""A game on a server for the window to show, as a player or a spectator: `voxelgym play --connect`."""

from collections.abc import Callable, Sequence

import numpy as np

from voxelgym.net.client import Client, ClientState
from voxelgym.net.messages import NO_SEAT, Outcome
from voxelgym.play.seat import HOTBAR_STEPS, Seat
from voxelgym.play.session import episode_end_text
from voxelgym.render.draw2d import Draw2D
from voxelgym.render.follow_camera import FollowCamera
from voxelgym.render.interpolation import is_same_episode
from voxelgym.tasks.env_config import EnvConfig

_FOLLOWING_STEPS = HOTBAR_STEPS | {"attack": 1, "use": -1}
_STALL_SECONDS = 2.0  # how overdue a frame must be before a notice is shown


class Spectator(Seat):
    """A seat whose controls only choose the player to watch and the camera."""

    def __init__(
        self, state: ClientState, viewer: FollowCamera, overlays: Sequence[str], follow: Callable[[int], None]
    ) -> None:
        super().__init__(state.player, viewer, overlays)
        self._players, self._follow, self._wanted = state.rules.players, follow, self.index

    def press(self, control: str) -> None:
        """Change the camera, or the followed player: by number, or by stepping with the wheel or the mouse buttons."""
        if control in ("camera", "position"):
            super().press(control)
        elif control in _FOLLOWING_STEPS or (control.isdigit() and int(control) <= self._players):
            wanted = int(control) - 1 if control.isdigit() else self._wanted + _FOLLOWING_STEPS[control]
            self._wanted = wanted % self._players
            self._follow(self._wanted)

    def look(self, right: float, down: float) -> None:
        """Do nothing: a spectator cannot turn the player."""


class RemoteSession:
    """The `Game` of a network client, which must already have received its first frame.

    `make_viewer` makes the camera for a task, and is called again if the server changes task.
    """

    can_pause = False

    def __init__(self, client: Client, make_viewer: Callable[[EnvConfig], FollowCamera]) -> None:
        assert client.state
        self._client, self._make_viewer, self.captures_mouse = client, make_viewer, client.seat != NO_SEAT
        self.seats: list[Seat] = []
        self._seconds = self._since_frame = 0.0
        self._use_state(client.state)
        self.draw()  # the first draw is slow: do it while the policy still plays the seat

    def _use_state(self, state: ClientState) -> None:
        """Make the camera and the seat for a new client state, keeping the choice of camera."""
        viewer, overlays = (
            self._make_viewer(state.config),
            ["instruction", "achievements", *["return"] * state.rules.has_return],
        )
        seat = (
            Seat(state.player, viewer, overlays)
            if self.captures_mouse
            else Spectator(state, viewer, overlays, self._client.follow)
        )
        seat.camera = self.seats[0].camera if self.seats else seat.camera
        self.state, self._viewer = state, viewer
        self.seats[:] = [seat]  # in place, as the window's devices hold the list

    @property
    def notice(self) -> str:
        """The text to show over the game, or "" while it runs normally."""
        outcome = self.state.frame.outcome
        if self._since_frame > self.state.rules.frame_seconds + _STALL_SECONDS:
            return "Waiting for the next step."
        if outcome == Outcome.WAITING:
            return "The world waits for someone to play."
        return "" if outcome == Outcome.RUNNING else episode_end_text(outcome == Outcome.SUCCEEDED)

    def start_next_episode(self) -> bool:
        """Return False: only the server starts an episode."""
        return False

    def advance(self, seconds: float) -> None:
        """Receive frames, and predict for `seconds`. Raises ConnectionError once the connection has closed."""
        before = self.state.image
        self._client.receive()
        if self._client.state and self._client.state is not self.state:
            self._use_state(self._client.state)
        seat, frame = self.seats[0], self.state.frame
        self._seconds += seconds
        self._since_frame = self._since_frame + seconds if self.state.image is before else 0.0
        seat.index, seat.player = frame.followed, self.state.player
        if not is_same_episode(before, self.state.image):
            seat.reset_input()
        self._client.advance(seconds, seat.set_manual_action)

    def draw(self) -> np.ndarray:
        """Return the view as RGB, of shape (height, width, 3)."""
        state = self.state
        self._viewer.use_map(state.prediction.batch.config.map)
        canvas = Draw2D(self.seats[0].draw(*state.view(), state.frame.total, self._seconds))
        if not self.captures_mouse:
            caption = f"Watching {state.rules.task}, seat {state.frame.followed}"
            canvas.text(caption, canvas.width - 3, 2, align=1)
        return canvas.frame
