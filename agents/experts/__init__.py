"""Which scripted agent plays which task."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, cast

import numpy as np

from voxelgym import VoxelParallelEnv, VoxelVectorEnv, WorldView

from .build import Builder
from .combat import Gladiator
from .commons import Forager
from .diamond import Miner
from .farm import Farmer
from .navigate import Navigator, Runner
from .night import Burrower
from .night_v1 import Harvester
from .survival import Survivor
from .treechop import Chopper


class Agent(Protocol):
    def act(self, world: WorldView) -> Any: ...


_AGENTS: dict[str, Callable[[Any], Agent]] = {
    "voxelgym/Gather-v0": Chopper,
    "voxelgym/Treechop-v0": Chopper,
    "voxelgym/Navigate-v0": Navigator,
    "voxelgym/NavigateDense-v0": Navigator,
    "voxelgym/Crowd-v0": Runner,
    "voxelgym/Farm-v0": Farmer,
    "voxelgym/Build-v0": Builder,
    "voxelgym/Night-v0": Burrower,
    "voxelgym/Night-v1": Harvester,
    "voxelgym/Combat-v0": Gladiator,
    "voxelgym/WoodenPickaxe-v0": Miner,
    "voxelgym/StonePickaxe-v0": Miner,
    "voxelgym/IronPickaxe-v0": Miner,
    "voxelgym/Diamond-v0": Miner,
    "voxelgym/ObtainDiamond-v0": Miner,
    "voxelgym/Survival-v0": Survivor,
    "voxelgym/Coop-v0": Miner,
    "voxelgym/Arena-v0": Gladiator,
    "voxelgym/Commons-v0": Forager,
}


class _Seat:
    """A world as one of its players sees it: the same, but that the list of players starts with that one."""

    def __init__(self, world: WorldView, index: int) -> None:
        self._world, self.players = world, world.players[index:] + world.players[:index]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._world, name)


class Expert:
    """A privileged policy: it reads the worlds, ignores observations, and acts only through the actions it returns."""

    def __init__(self, env: Any) -> None:
        self._env = env.unwrapped
        for task in self._env.task_ids:
            if task not in _AGENTS:
                raise ValueError(f"There is no scripted expert for {task}, only for {', '.join(_AGENTS)}.")
        self._no_op = np.zeros(self._env.agent_action_space.shape, np.int64)
        self._agents: dict[tuple[int, int, str], Agent] = {}  # by world, player and task
        self._retired: set[int] = set()

    def reset(self) -> None:
        """Takes up every world again. A new episode needs no call: an agent notices it."""
        self._agents.clear()
        self._retired.clear()

    def retire(self, indices: Iterable[int]) -> None:
        """Spends no more time on these worlds, until `reset`."""
        self._retired.update(map(int, indices))

    def __call__(self, observations: Any = None) -> Any:
        env = self._env
        if isinstance(env, VoxelParallelEnv):
            return {agent: self._act(0, env.world, env.possible_agents.index(agent)) for agent in env.agents}
        if not isinstance(env, VoxelVectorEnv):
            return self._act(0, env.world, 0)
        players = range(env.num_agents or 1)
        actions = [[self._act(index, world, player) for player in players] for index, world in enumerate(env.worlds)]
        return np.array(actions).reshape(env.action_space.shape or ())

    def _act(self, index: int, world: WorldView, player: int) -> Any:
        if index in self._retired:
            return self._no_op
        key = index, player, world.task
        if key not in self._agents:
            self._agents[key] = _AGENTS[world.task](self._env)
        return self._agents[key].act(cast(WorldView, _Seat(world, player)) if player else world)


def make_expert(env: Any) -> Expert:
    """The scripted policy for what `gym.make`, `gym.make_vec` or `voxelgym.parallel_env` returned."""
    return Expert(env)
