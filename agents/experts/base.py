"""Agents whose plan is a generator, which starts afresh in each episode."""

from collections.abc import Iterator
from typing import Any

from gymnasium.spaces import Discrete

from voxelgym import WorldView

Script = Iterator[str]  # the name of an action for each step


class EpisodeWatch:
    """A new episode has another seed or, on the same seed, a tick that has not gone up."""

    def __init__(self) -> None:
        self._seed, self._tick = -1, 0

    def is_new(self, world: WorldView) -> bool:
        """Call it once before each step."""
        seed, tick = self._seed, self._tick
        self._seed, self._tick = world.seed, world.tick
        return self._seed != seed or self._tick <= tick


class Scripted:
    """Plays one world of `env`, which is an unwrapped env or vector env. Call `act` once before each step."""

    def __init__(self, env: Any) -> None:
        if not isinstance(env.agent_action_space, Discrete):
            raise ValueError(f'The {type(self).__name__} expert plays by named actions: use actions="discrete".')
        self._actions = {name: index for index, name in enumerate(env.action_names)}
        self._episodes = EpisodeWatch()
        self._script: Script = iter(())

    def play(self, world: WorldView) -> Script:
        """One episode. Once it runs out, the agent waits."""
        raise NotImplementedError

    def act(self, world: WorldView) -> int:
        if self._episodes.is_new(world):
            self._script = self.play(world)
        return self._actions[next(self._script, "noop")]
