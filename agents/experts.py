"""Which scripted agent plays which task."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np

from voxelgym import WorldView

from .chopper import Chopper
from .miner import Miner
from .survivor import Survivor


class Agent(Protocol):
    def act(self, world: WorldView) -> Any: ...


_AGENTS: dict[str, Callable[[Any], Agent]] = {
    "voxelgym/Gather-v0": Chopper,
    "voxelgym/Treechop-v0": Chopper,
    "voxelgym/WoodenPickaxe-v0": Miner,
    "voxelgym/StonePickaxe-v0": Miner,
    "voxelgym/IronPickaxe-v0": Miner,
    "voxelgym/Diamond-v0": Miner,
    "voxelgym/ObtainDiamond-v0": Miner,
    "voxelgym/Survival-v0": Survivor,
}


class Expert:
    """A privileged policy: it reads the worlds, ignores observations, and acts only through the actions it returns."""

    def __init__(self, env: Any) -> None:
        self._env, self._batched = env.unwrapped, hasattr(env.unwrapped, "num_envs")
        for task in self._env.task_ids:
            if task not in _AGENTS:
                raise ValueError(f"There is no scripted expert for {task}, only for {', '.join(_AGENTS)}.")
        space = self._env.single_action_space if self._batched else self._env.action_space
        self._no_op = np.zeros(space.shape, np.int64)
        self._agents: dict[tuple[int, str], Agent] = {}
        self._retired: set[int] = set()

    def reset(self) -> None:
        """Takes up every world again. A new episode needs no call: an agent notices it."""
        self._agents.clear()
        self._retired.clear()

    def retire(self, indices: Iterable[int]) -> None:
        """Spends no more time on these worlds, until `reset`."""
        self._retired.update(map(int, indices))

    def __call__(self, observations: Any = None) -> Any:
        if not self._batched:
            return self._act(0, self._env.world)
        worlds = self._env.worlds
        return np.array([self._no_op if i in self._retired else self._act(i, worlds[i]) for i in range(len(worlds))])

    def _act(self, index: int, world: WorldView) -> Any:
        key = index, world.task
        if key not in self._agents:
            self._agents[key] = _AGENTS[world.task](self._env)
        return self._agents[key].act(world)


def make_expert(env: Any) -> Expert:
    """The scripted policy for what `gym.make` or `gym.make_vec` returned."""
    return Expert(env)
