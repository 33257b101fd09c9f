"""One world of several agents as a PettingZoo env."""

import itertools
import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Literal

import gymnasium as gym
import numpy as np
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from voxelgym.api.common import METADATA, checked_step_limit
from voxelgym.api.events import RewardFunction, step_batch
from voxelgym.api.global_state import joint_state, joint_state_space
from voxelgym.api.one_world import OneWorld
from voxelgym.api.seeds import checked_seed
from voxelgym.batch.locking import synchronized
from voxelgym.batch.snapshot import Snapshot
from voxelgym.errors import check_choice, choice_error
from voxelgym.render.window import Window

ByAgent = dict[str, Any]


@synchronized
class VoxelParallelEnv(OneWorld, ParallelEnv):
    """What `voxelgym.parallel_env(task, num_agents=N, **options)` builds. The agents are "agent_0" and so on."""

    metadata = METADATA | {"render_modes": ["human", "rgb_array"]}

    def __init__(
        self,
        task: str | os.PathLike[str] = "Coop",
        *,
        max_cycles: int | Literal["task"] | None = "task",
        render_mode: str | None = None,
        reward_fn: RewardFunction | None = None,
        **options: Any,
    ) -> None:
        """`max_cycles` is the step limit, and may also be given as `max_episode_steps`."""
        limit = options.pop("max_episode_steps", None)
        limit = max_cycles if limit is None else limit
        setup = self._checked_setup(task, options)
        if "action_mask" in setup.sensors and not setup.discrete:
            raise ValueError(
                'PettingZoo takes action_mask to fit the action space: with actions="multi", use item_mask.'
            )
        self.max_cycles: Any = setup.file.max_steps if limit == "task" else limit
        self._open(setup, render_mode, reward_fn)
        self.metadata |= {"name": setup.file.id, "is_parallelizable": True}
        self._window = Window(setup.file.id, self.metadata["render_fps"])
        self.possible_agents = [f"agent_{index}" for index in range(setup.players)]
        self.agents: list[str] = []
        self.observation_spaces = {agent: self._make_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: self._make_action_space() for agent in self.possible_agents}
        self.state_space = joint_state_space(setup)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, checked_step_limit(name, value) if name == "max_cycles" else value)

    def observation_space(self, agent: str) -> gym.Space[Any]:
        return self.observation_spaces[check_choice("agent", agent, self.possible_agents)]

    def action_space(self, agent: str) -> gym.Space[Any]:
        return self.action_spaces[check_choice("agent", agent, self.possible_agents)]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        if options:  # PettingZoo's own test passes one
            warnings.warn(f"reset takes no options, and ignores {', '.join(map(str, options))}.", stacklevel=2)
        self._restart(checked_seed(seed), np.random.default_rng())
        self.agents = list(self.possible_agents)
        self._show()
        return self._each(self._observation), self._each(self._info)

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Every agent in `agents` needs an action. That of one which has left is ignored."""
        self._require_start("step()")
        if not self.agents:
            if actions:
                raise gym.error.ResetNeeded("The episode is over: call reset().")
            return {}, {}, {}, {}, {}
        step_batch(self._batch, self._joint_action(actions), self._reward_function)
        buffers = self._batch.buffers
        truncated = bool(buffers["truncated"][0]) or self._is_out_of_time()
        terminations = self._each(lambda index: buffers["terminated"][index].item())
        outcome = (
            self._each(self._observation),
            self._each(lambda index: buffers["reward"][index].item()),
            terminations,
            dict.fromkeys(self.agents, truncated),
            self._each(self._info),
        )
        self.agents = [agent for agent in self.agents if not (terminations[agent] or truncated)]
        self._show()
        return outcome

    def render(self) -> Any:
        """With "human", each reset and step shows its frame in a window, and this has nothing to add."""
        return None if self.render_mode == "human" else super().render()

    def close(self) -> None:
        self._window.close()
        super().close()

    def _show(self) -> None:
        if self.render_mode == "human":
            self._window.show(self._studio.frame(0))

    def state(self) -> np.ndarray:
        """For each agent in turn: whether it is alive, its team, and its pose, vitals, entities and inventory."""
        self._require_start("state()")
        return np.asarray(joint_state(self._batch)[0])

    def action_masks(self) -> ByAgent:
        """For each agent, the actions that could do something, as flat bools."""
        self._require_start("action_masks()")
        return self._each(self._action_masks().__getitem__)

    def restore(self, snapshot: Snapshot) -> ByAgent:
        """Returns to a snapshot, with the agents that were left then, and gives their observations."""
        self._batch.restore(snapshot, [0])
        playing = self._batch.buffers["alive"] & (not self._batch.buffers["ended"][0]) & (not self._is_out_of_time())
        self.agents = list(itertools.compress(self.possible_agents, playing))
        return self._each(self._observation)

    def _is_out_of_time(self) -> bool:
        return self.max_cycles is not None and self._batch.on_host(0)[0].state.steps >= self.max_cycles

    def _each(self, value: Callable[[int], Any]) -> ByAgent:
        return {agent: value(self.possible_agents.index(agent)) for agent in self.agents}

    def _joint_action(self, actions: Mapping[str, Any]) -> np.ndarray:
        if not isinstance(actions, Mapping):
            raise ValueError(f"step takes a dict of actions by agent, not {actions!r:.80}.")
        for agent in actions.keys() - self.possible_agents:
            raise choice_error("agent", agent, self.possible_agents)
        joint = np.zeros((len(self.possible_agents), *self._choices.shape), np.int64)
        for agent in self.agents:
            if agent not in actions:
                raise ValueError(f"There is no action for {agent}.")
            joint[self.possible_agents.index(agent)] = self._action_of(agent, actions[agent])
        return joint

    def _action_of(self, agent: str, action: Any) -> Any:
        try:
            return self._checked_action(action)
        except ValueError as error:
            raise ValueError(f"{agent}: {error}") from None


class _ForwardsOptions:
    """A mixin for the AEC wrappers: setting an option reaches the parallel env, which applies it or raises."""

    env: Any

    def __setattr__(self, name: str, value: Any) -> None:
        if name in VoxelParallelEnv._FIXED or name in ("max_cycles", "render_mode"):
            setattr(self.env, name, value)
        else:
            super().__setattr__(name, value)


class _OrderEnforcing(_ForwardsOptions, OrderEnforcingWrapper):
    """The outermost wrapper of the AEC env."""

    def __str__(self) -> str:
        return str(self.env)


class _InTurns(_ForwardsOptions, parallel_to_aec_wrapper):
    """PettingZoo keeps each action until the last agent has chosen, when a bad one could no longer be replaced."""

    max_cycles = property(lambda self: self.env.max_cycles, doc="The parallel env's step limit.")
    render_mode = property(lambda self: self.env.render_mode, doc="The parallel env's render mode.")

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if not (self.terminations[agent] or self.truncations[agent]):
            self.env._action_of(agent, action)
        super().step(action)


def parallel_env(task: str | os.PathLike[str] = "Coop", **options: Any) -> VoxelParallelEnv:
    """A PettingZoo Parallel env of a task's id, short name or file. `num_agents` is from 1 to 8."""
    return VoxelParallelEnv(task, **options)


def env(task: str | os.PathLike[str] = "Coop", **options: Any) -> AECEnv:
    """The same as a PettingZoo AEC env. The world steps once every agent has chosen."""
    return _OrderEnforcing(_InTurns(VoxelParallelEnv(task, **options)))


def from_registry(aec: bool, max_cycles: int | None = None, **options: Any) -> Any:
    """PettingZoo's registry leaves out `max_cycles` to ask for no limit."""
    return (env if aec else parallel_env)(max_cycles=max_cycles, **options)
