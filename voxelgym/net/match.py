"""One world that keeps to the clock, with people in some seats and a policy in the rest."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from voxelgym.api.evaluation import Policy
from voxelgym.batch.batch import Batch
from voxelgym.state.entity import Player
from voxelgym.tasks.env_config import EnvConfig

MOST_CATCHING_UP = 0.25  # seconds: after a longer stall, the game falls behind the clock


class Pace:
    """Turns time into steps."""

    def __init__(self, setup: EnvConfig) -> None:
        self.step_seconds, self._owed = setup.options.ticks_per_step / setup.ticks_per_second, 0.0

    @property
    def share(self) -> float:
        """Of the way to the next step."""
        return self._owed / self.step_seconds

    def due(self, seconds: float) -> Iterator[None]:
        self._owed += min(seconds, MOST_CATCHING_UP)
        while self._owed >= self.step_seconds:
            self._owed -= self.step_seconds
            yield


class Person(Protocol):
    def act(self, actions: np.ndarray) -> None:
        """Sets its own part of the next step's actions, which has a row for each player."""

    def start_afresh(self) -> None:
        """The next step starts an episode."""


def act_by_hand(player: Player, choices: Sequence[int]) -> None:
    """Gives a player any choice on each head for the next step, in place of an action from the task's space."""
    player.manual, player.action.hold, player.held_action.hold = True, 0, 0
    for head, choice in enumerate(choices):
        player.action.choices[head] = choice


class Match:
    """`envs` has one world, and resets it on the step after it ends."""

    def __init__(self, envs: Any, policy: Policy, seed: int) -> None:
        self._envs, self.policy = envs, policy
        self.batch: Batch = envs.unwrapped._batch
        self.pace = Pace(self.batch.setup)
        envs.reset(seed=seed)
        envs.step(self._no_actions())  # any compiling happens before the game holds Ctrl-C back
        self._observations, self._info = envs.reset(seed=seed)
        self.returns, self.steps, self.episodes = np.zeros(self.batch.players), 0, 1
        self.ended, self.succeeded = False, False
        self.after_step: Callable[[], None] = lambda: None

    def _no_actions(self) -> np.ndarray:
        return np.zeros(self._envs.action_space.shape, np.int64)

    def step_with(self, people: Sequence[Person]) -> tuple[Any, ...]:
        """Returns the step's actions, its rewards and its two flags."""
        envs, alone = self._envs, len(people) == self.batch.players
        actions = self._no_actions() if alone else np.array(self.policy(self._observations))
        for person in people:
            if self.ended:
                person.start_afresh()
            else:
                person.act(actions.reshape(-1, *envs.unwrapped.agent_action_space.shape))
        self._observations, rewards, terminated, truncated, self._info = envs.step(actions)
        self.returns = (0 if self.ended else self.returns) + rewards.ravel()
        self.steps, self.episodes = self.steps + (not self.ended), self.episodes + self.ended
        self.ended = bool((terminated | truncated).all())
        self.succeeded = bool(np.any(self._info.get("success", False)))
        self.after_step()
        return actions, rewards, terminated, truncated
