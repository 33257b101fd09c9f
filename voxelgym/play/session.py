"""A game on this machine, with people in its first seats."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voxelgym.api.evaluation import Policy
from voxelgym.batch.player_view import PlayerView
from voxelgym.net.match import Match
from voxelgym.play.action_mapping import ActionMapping
from voxelgym.play.seat import Seat
from voxelgym.render.follow_camera import FollowCamera
from voxelgym.render.interpolation import blend

Recorder = Callable[..., None]  # takes observations, info and, after a step, its actions, rewards and two flags


def ending_words(succeeded: bool) -> str:
    return "Success!" if succeeded else "The episode is over."


class Session(Match):
    """With a `recorder`, people keep to the action space of `envs`."""

    can_pause = steers = True

    def __init__(
        self, envs: Any, policy: Policy, viewers: list[FollowCamera], seed: int, recorder: Recorder | None = None
    ) -> None:
        super().__init__(envs, policy, seed)
        self._recorder, batch = recorder, self.batch
        if recorder:
            recorder(self._observations, self._info)
        repertoire = ActionMapping(batch) if recorder else None
        overlays = ("return", "achievements") if batch.on_host(0)[0].task.term_count else ()
        self.seats = [
            Seat(PlayerView(batch, 0, index), viewer, overlays, repertoire) for index, viewer in enumerate(viewers)
        ]
        self._earlier, self._seconds = batch.images([0])[0], 0.0

    @property
    def notice(self) -> str:
        return f"{ending_words(self.succeeded)} Press Enter for the next." * self.ended

    def go_on(self) -> bool:
        if was_waiting := self.ended:
            self.step()
        return was_waiting

    def advance(self, seconds: float) -> None:
        """Takes the steps that have fallen due. It stops at the end of an episode, until `step` starts the next."""
        self._seconds += seconds
        for _ in self.pace.due(seconds):
            if not self.ended:
                self.step()

    def step(self) -> None:
        self._earlier = self.batch.images([0])[0]
        outcome = self.step_with(self.seats)
        if self._recorder:
            self._recorder(self._observations, self._info, outcome)

    def draw(self) -> np.ndarray:
        """The seats' views, side by side."""
        steady = [] if self._recorder else [seat.index for seat in self.seats]
        image, now = blend(self._earlier, self.batch.images([0])[0], 1.0 if self.ended else self.pace.share, steady)
        views = [seat.draw(image, now, self.returns[seat.index], self._seconds) for seat in self.seats]
        return views[0] if len(views) == 1 else np.hstack(views)
