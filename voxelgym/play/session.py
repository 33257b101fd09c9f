"""One world in real time, with people in its first seats and a policy in the rest."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voxelgym.api.evaluation import Policy
from voxelgym.batch.batch import Batch
from voxelgym.film.blending import blend
from voxelgym.film.viewer import Viewer
from voxelgym.play.repertoire import Repertoire
from voxelgym.play.seat import Seat

Recorder = Callable[..., None]  # takes observations, info and, after a step, its actions, rewards and two flags
_MOST_CATCHING_UP = 0.25  # seconds: after a longer stall, the game falls behind the clock


class Session:
    """`envs` has one world, and resets it on the next step. With a `recorder`, people keep to its action space."""

    def __init__(
        self, envs: Any, policy: Policy, viewers: list[Viewer], seed: int, recorder: Recorder | None = None
    ) -> None:
        self._envs, self._policy, self._recorder = envs, policy, recorder
        self._batch: Batch = envs.unwrapped._batch
        self._step_seconds = self._batch.setup.options.ticks_per_step / self._batch.setup.ticks_per_second
        self._observations, info = envs.reset(seed=seed)
        if recorder:
            recorder(self._observations, info)
        repertoire = Repertoire(self._batch) if recorder else None
        self.seats = [Seat(self._batch, index, viewer, repertoire) for index, viewer in enumerate(viewers)]
        self.returns, self.steps, self.ended, self.succeeded = np.zeros(self._batch.players), 0, False, False
        self._earlier, self._owed, self._seconds = self._batch.images([0])[0], 0.0, 0.0

    def advance(self, seconds: float) -> None:
        """Takes the steps that have fallen due. It stops at the end of an episode, until `step` starts the next."""
        self._seconds += seconds
        self._owed += min(seconds, _MOST_CATCHING_UP)
        while self._owed >= self._step_seconds:
            self._owed -= self._step_seconds
            if not self.ended:
                self.step()

    def step(self) -> None:
        envs, alone = self._envs, len(self.seats) == self._batch.players
        actions = np.zeros(envs.action_space.shape, np.int64) if alone else np.array(self._policy(self._observations))
        self._earlier = self._batch.images([0])[0]
        for seat in self.seats:
            if self.ended:
                seat.start_afresh()
            else:
                seat.act(actions.reshape(-1, *envs.unwrapped.agent_action_space.shape))
        self._observations, rewards, terminated, truncated, info = envs.step(actions)
        if self._recorder:
            self._recorder(self._observations, info, (actions, rewards, terminated, truncated))
        self.returns = (0 if self.ended else self.returns) + rewards.ravel()
        self.steps += not self.ended
        self.ended, self.succeeded = bool((terminated | truncated).all()), bool(np.any(info.get("success", False)))

    def draw(self) -> np.ndarray:
        """The seats' views, side by side."""
        share = 1.0 if self.ended else self._owed / self._step_seconds
        steady = [] if self._recorder else [seat.index for seat in self.seats]
        image, now = blend(self._earlier, self._batch.images([0])[0], share, steady)
        views = [seat.draw(image, now, self.returns[seat.index], self._seconds) for seat in self.seats]
        return views[0] if len(views) == 1 else np.hstack(views)
