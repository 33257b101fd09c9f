"""Agents whose plan is a generator of named actions."""

from collections.abc import Iterator
from typing import Any

from gymnasium.spaces import Discrete

from voxelgym import WorldView

Script = Iterator[str]


class Scripted:
    """Plays one world of `env`, which is an unwrapped env or vector env. Call `act` once before each step."""

    def __init__(self, env: Any) -> None:
        if not isinstance(env.agent_action_space, Discrete):
            raise ValueError(f'The {type(self).__name__} expert plays by named actions: use actions="discrete".')
        self._actions = {name: index for index, name in enumerate(env.action_names)}
        self._seed, self._tick = -1, 0
        self._script: Script = iter(())

    def play(self, world: WorldView) -> Script:
        """One episode. Once it runs out, the agent waits."""
        raise NotImplementedError

    def act(self, world: WorldView) -> int:
        seed, tick = world.seed, world.tick
        if seed != self._seed or tick <= self._tick:
            self._script = self.play(world)
        self._seed, self._tick = seed, tick
        return self._actions[next(self._script, "noop")]
