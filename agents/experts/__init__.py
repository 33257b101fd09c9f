"""The scripted experts: `make_expert`, and the table of which expert plays which task.

Each module is named for its task: diamond.py holds `DiamondExpert`, and so on. base.py holds their base class, and
survival_goals.py the achievements that survival.py goes after.
goals_yard.py and goals_building.py are parts of goals.py. The experts are built from the toolkit in ../skills.
"""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from voxelgym import VoxelParallelEnv, VoxelVectorEnv, WorldView
from voxelgym.api.keyboard import no_actions
from voxelgym.errors import check_bool

from .base import ScriptedExpert
from .build import BuildExpert
from .combat import CombatExpert
from .commons import CommonsExpert
from .crowd import CrowdExpert
from .diamond import DiamondExpert
from .dragon import DragonExpert
from .farm import FarmExpert
from .fortress import FortressExpert
from .goals import GoalsExpert
from .homing import ForgetfulReturnExpert, ReturnExpert
from .maze import ForgetfulMazeExpert, MazeExpert
from .navigate import NavigateExpert
from .night import NightExpert
from .night_v1 import NightV1Expert
from .observing import OBSERVED, ObservingExpert
from .portal import PortalExpert
from .recipes import ForgetfulRecipesExpert, RecipesExpert
from .speedrun import SpeedrunExpert
from .stronghold import StrongholdExpert
from .survival import SurvivalExpert
from .treechop import TreechopExpert

_AGENTS: dict[str, type[ScriptedExpert]] = {
    "voxelgym/Gather-v0": TreechopExpert,
    "voxelgym/Treechop-v0": TreechopExpert,
    "voxelgym/Navigate-v0": NavigateExpert,
    "voxelgym/NavigateDense-v0": NavigateExpert,
    "voxelgym/Crowd-v0": CrowdExpert,
    "voxelgym/Farm-v0": FarmExpert,
    "voxelgym/Build-v0": BuildExpert,
    "voxelgym/Night-v0": NightExpert,
    "voxelgym/Night-v1": NightV1Expert,
    "voxelgym/Combat-v0": CombatExpert,
    "voxelgym/WoodenPickaxe-v0": DiamondExpert,
    "voxelgym/StonePickaxe-v0": DiamondExpert,
    "voxelgym/IronPickaxe-v0": DiamondExpert,
    "voxelgym/Diamond-v0": DiamondExpert,
    "voxelgym/ObtainDiamond-v0": DiamondExpert,
    "voxelgym/Survival-v0": SurvivalExpert,
    "voxelgym/Maze-v0": MazeExpert,
    "voxelgym/Return-v0": ReturnExpert,
    "voxelgym/Recipes-v0": RecipesExpert,
    "voxelgym/Coop-v0": DiamondExpert,
    "voxelgym/Arena-v0": CombatExpert,
    "voxelgym/Commons-v0": CommonsExpert,
    "voxelgym/Goals-v0": GoalsExpert,
    "voxelgym/Stronghold-v0": StrongholdExpert,
    "voxelgym/Dragon-v0": DragonExpert,
    "voxelgym/Portal-v0": PortalExpert,
    "voxelgym/Fortress-v0": FortressExpert,
    "voxelgym/Speedrun-v0": SpeedrunExpert,
}
_FORGETFUL: dict[str, type[ScriptedExpert]] = {
    "voxelgym/Maze-v0": ForgetfulMazeExpert,
    "voxelgym/Return-v0": ForgetfulReturnExpert,
    "voxelgym/Recipes-v0": ForgetfulRecipesExpert,
}


def _expert_for(task: str, remembers: bool) -> Any:
    """Return what makes the expert of a task's id, or raise ValueError."""
    experts, what = (_AGENTS, "scripted") if remembers else (_FORGETFUL, "forgetful")
    if task not in experts:
        raise ValueError(f"There is no {what} expert for {task}, only for {', '.join(experts)}.")
    return experts[task]


class _WorldForPlayer:
    """A `WorldView` whose list of players starts with a chosen one, since an expert plays `players[0]`."""

    def __init__(self, world: WorldView, index: int) -> None:
        self._world, self.players = world, world.players[index:] + world.players[:index]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._world, name)


class Expert:
    """A scripted policy for every world and agent of an env. Call it once before each step.

    It is privileged: it reads the worlds and ignores observations. It changes them only through the actions it returns.
    Those of Maze and Return read only the sensors of the default observation.

    Args:
        env: A single, vector or PettingZoo env of built-in tasks, wrapped or not.
        remembers: False for the expert that forgets, which the tasks that test memory have.

    Raises:
        ValueError: If one of its tasks has no expert.
    """

    def __init__(self, env: Any, remembers: bool = True) -> None:
        self._env, self._remembers = env.unwrapped, check_bool("remembers", remembers)
        for task in self._env.task_ids:
            _expert_for(task, remembers)
        self._no_op = no_actions(self._env.agent_action_space)
        self._experts: dict[tuple[int, int, str], ScriptedExpert] = {}  # by world, player and task
        self._retired: set[int] = set()
        self._readings: list[np.ndarray] = []  # of OBSERVED in this step, once an expert has needed them

    def reset(self) -> None:
        """Forget every plan, and undo `retire`. A new episode needs no call: the expert notices it."""
        self._experts.clear()
        self._retired.clear()

    def retire(self, indices: Iterable[int]) -> None:
        """Give some worlds only the no-op until `reset`, which saves the time of planning for them.

        Args:
            indices: The worlds' indices in the batch.
        """
        self._retired.update(map(int, indices))

    def __call__(self, observations: Any = None) -> Any:
        """Choose the next actions.

        Args:
            observations: Ignored.

        Returns:
            What the env's `step` takes: one action, an array of them, or for PettingZoo a dict by agent.

        Raises:
            ValueError: If the env has "multi" or "keyboard" actions, which only Gather's and Treechop's accept.
        """
        env, self._readings = self._env, []
        if isinstance(env, VoxelParallelEnv):
            return {agent: self._act(0, env.world, env.possible_agents.index(agent)) for agent in env.agents}
        if not isinstance(env, VoxelVectorEnv):
            return self._act(0, env.world, 0)
        players = range(env.num_agents or 1)
        actions = [[self._act(index, world, player) for player in players] for index, world in enumerate(env.worlds)]
        if isinstance(self._no_op, dict):
            flat, parts = [action for row in actions for action in row], cast(Any, env.action_space).items()
            return {name: np.reshape([action[name] for action in flat], part.shape) for name, part in parts}
        return np.array(actions).reshape(env.action_space.shape or ())

    def _act(self, index: int, world: WorldView, player: int) -> Any:
        if index in self._retired:
            return self._no_op
        key = index, player, world.task
        if key not in self._experts:
            self._experts[key] = _expert_for(world.task, self._remembers)(self._env)
        if isinstance(expert := self._experts[key], ObservingExpert):
            expert.seen = self._observed(index, player)
        return expert.act(cast(WorldView, _WorldForPlayer(world, player)) if player else world)

    def _observed(self, index: int, player: int) -> dict[str, np.ndarray]:
        """Return one agent's OBSERVED sensors, whether or not they are in the env's observation."""
        batch = self._env._batch
        if not self._readings:
            with batch.lock:
                self._readings = list(map(batch.backend.to_numpy, batch.sense(*OBSERVED)))
        return {name: rows[index * batch.players + player] for name, rows in zip(OBSERVED, self._readings, strict=True)}


def make_expert(env: Any, remembers: bool = True) -> Expert:
    """Return the scripted policy of an env's task.

    Args:
        env: What `gym.make`, `gym.make_vec` or `voxelgym.parallel_env` returned.
        remembers: False for the expert that forgets, which the tasks that test memory have.

    Returns:
        An `Expert`, to be called before each step for the actions.

    Raises:
        ValueError: If the task has no expert: it is Sandbox, or not built in.
    """
    return Expert(env, remembers)
