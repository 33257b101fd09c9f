"""A local game for the window to show, with people in its first seats and a policy in the rest."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voxelgym.api.evaluation import Policy
from voxelgym.batch.player_view import PlayerView
from voxelgym.net.match import Match
from voxelgym.play.action_mapping import ActionMapping
from voxelgym.play.seat import Seat
from voxelgym.render.follow_camera import FollowCamera
from voxelgym.render.interpolation import interpolate

Recorder = Callable[..., None]  # takes observations, info and, after a step, what Match.step_with returns


def episode_end_text(succeeded: bool) -> str:
    """Return the notice for the end of an episode."""
    return "Success!" if succeeded else "The episode is over."


class Session(Match):
    """The `Game` of local play, with one seat for each of `viewers`.

    With a `recorder`, which is called after the reset and each step, people keep to the action space of `envs`.
    """

    can_pause = captures_mouse = True

    def __init__(
        self, envs: Any, policy: Policy, viewers: list[FollowCamera], seed: int, recorder: Recorder | None = None
    ) -> None:
        super().__init__(envs, policy, seed)
        self._recorder, batch = recorder, self.batch
        if recorder:
            recorder(self._observations, self._info)
        action_mapping = ActionMapping(batch) if recorder else None
        overlays = ("instruction", "return", "achievements") if batch.on_host(0)[0].task.term_count else ()
        self.seats = [
            Seat(PlayerView(batch, 0, index), viewer, overlays, action_mapping) for index, viewer in enumerate(viewers)
        ]
        self._previous_image, self._seconds = batch.images([0])[0], 0.0

    @property
    def notice(self) -> str:
        """The text to show over the game, or "" until the episode ends."""
        return f"{episode_end_text(self.succeeded)} Press Enter for the next." * self.ended

    def start_next_episode(self) -> bool:
        """Start the next episode if this one has ended, and return whether it had."""
        if was_waiting := self.ended:
            self.step()
        return was_waiting

    def advance(self, seconds: float) -> None:
        """Take the steps that fall due in `seconds`. It stops at an episode's end, until `step` starts the next."""
        self._seconds += seconds
        for _ in self.clock.due(seconds):
            if not self.ended:
                self.step()

    def step(self) -> None:
        """Take one env step with the seats' controls, and record it if there is a recorder."""
        self._previous_image = self.batch.images([0])[0]
        transition = self.step_with(self.seats)
        if self._recorder:
            self._recorder(self._observations, self._info, transition)

    def draw(self) -> np.ndarray:
        """Return the seats' views side by side as RGB, interpolated between the last two steps."""
        steady = [] if self._recorder else [seat.index for seat in self.seats]
        image, now = interpolate(
            self._previous_image, self.batch.images([0])[0], 1.0 if self.ended else self.clock.fraction, steady
        )
        views = [seat.draw(image, now, self.returns[seat.index], self._seconds) for seat in self.seats]
        return views[0] if len(views) == 1 else np.hstack(views)
