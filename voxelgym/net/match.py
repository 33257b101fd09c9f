"""One world stepped in real time, with people in some seats and a policy in the rest. Used by `serve` and `play`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from voxelgym.api.evaluation import Policy
from voxelgym.api.keyboard import no_actions
from voxelgym.api.step_results import map_arrays
from voxelgym.batch.batch import Batch
from voxelgym.state.entity import Player
from voxelgym.tasks.env_config import EnvConfig

MAX_CATCH_UP_SECONDS = 0.25  # seconds: after a longer stall, the game falls behind the clock


class StepClock:
    """A fixed-timestep accumulator, which turns elapsed seconds into env steps of `step_seconds` each."""

    def __init__(self, config: EnvConfig) -> None:
        self.step_seconds, self._accumulated = config.options.ticks_per_step / config.ticks_per_second, 0.0

    @property
    def fraction(self) -> float:
        """The fraction of a step that has passed since the last one, from 0 to 1."""
        return self._accumulated / self.step_seconds

    def due(self, seconds: float) -> Iterator[None]:
        """Add `seconds`, up to MAX_CATCH_UP_SECONDS, and yield once for each step that is now due."""
        self._accumulated += min(seconds, MAX_CATCH_UP_SECONDS)
        while self._accumulated >= self.step_seconds:
            self._accumulated -= self.step_seconds
            yield


class Controller(Protocol):
    """A person's control of one player: a local `Seat`, or a client's `RemoteInput`."""

    def act(self, actions: np.ndarray) -> None:
        """Set this player's action for the next step. `actions` has a row for each player."""

    def reset_input(self) -> None:
        """Discard pending input, as the next step starts an episode."""


def set_manual_action(player: Player, choices: Sequence[int]) -> None:
    """Set a player's choice on each action head for the next step, bypassing the task's action space."""
    player.manual, player.action.hold, player.held_action.hold = True, 0, 0
    for head, choice in enumerate(choices):
        player.action.choices[head] = choice


class Match:
    """A game in one world, with its returns, step count and episode count.

    `envs` is a vector env of one world with NextStep autoreset. `policy` plays every player that no person controls.
    `after_step` is called after each step.
    """

    def __init__(self, envs: Any, policy: Policy, seed: int) -> None:
        self._envs, self.policy = envs, policy
        self.batch: Batch = envs.unwrapped._batch
        self.clock = StepClock(self.batch.config)
        envs.reset(seed=seed)
        envs.step(self._no_actions())  # compiles the kernels now, while Ctrl-C still interrupts at once
        self._observations, self._info = envs.reset(seed=seed)
        self.returns, self.steps, self.episodes = np.zeros(self.batch.players), 0, 1
        self.ended, self.succeeded = False, False
        self.after_step: Callable[[], None] = lambda: None

    def _no_actions(self) -> Any:
        return no_actions(self._envs.action_space)

    def step_with(self, controllers: Sequence[Controller]) -> tuple[Any, ...]:
        """Take one step, and return its actions, rewards, terminated and truncated.

        `controllers` override the policy's actions for their players. The step after an episode ends is its reset.
        """
        envs, all_human = self._envs, len(controllers) == self.batch.players
        actions = self._no_actions() if all_human else map_arrays(np.array, self.policy(self._observations))
        # Only a dataset takes people's actions through the action space, and that is never a keyboard's dict.
        rows = np.empty(0) if isinstance(actions, dict) else actions.reshape(-1, *envs.unwrapped._action_sizes.shape)
        for controller in controllers:
            if self.ended:
                controller.reset_input()
            else:
                controller.act(rows)
        self._observations, rewards, terminated, truncated, self._info = envs.step(actions)
        self.returns = (0 if self.ended else self.returns) + rewards.ravel()
        self.steps, self.episodes = self.steps + (not self.ended), self.episodes + self.ended
        self.ended = bool((terminated | truncated).all())
        self.succeeded = bool(np.any(self._info.get("success", False)))
        self.after_step()
        return actions, rewards, terminated, truncated
