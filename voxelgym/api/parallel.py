"""The PettingZoo envs, Parallel and AEC: one world with several agents."""

import itertools
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Literal

import gymnasium as gym
import numpy as np
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from voxelgym.api.base_env import METADATA, checked_step_limit
from voxelgym.api.callbacks import Callbacks, EventFunction, ResetFunction
from voxelgym.api.global_state import global_state, global_state_space
from voxelgym.api.one_world import OneWorld
from voxelgym.api.registry import TaskSource
from voxelgym.api.seeds import checked_seed
from voxelgym.batch.locking import synchronized
from voxelgym.batch.snapshot import Snapshot
from voxelgym.errors import check_choice, choice_error
from voxelgym.render.window import Window

ByAgent = dict[str, Any]


@synchronized
class VoxelParallelEnv(OneWorld, ParallelEnv):
    """One world with 1 to 8 agents, as a PettingZoo Parallel env. `voxelgym.parallel_env` builds it.

    The agents are named "agent_0", "agent_1" and so on.

    Args:
        task: A task's id, its short name, the path of a task file, or a dict with the keys of one.
        max_cycles: The step limit: a number, "task" for the task's own, or None or -1 for no limit. It may also be
            given as `max_episode_steps`.
        render_mode: None, "rgb_array" to make `render` return frames, or "human" to show them in a window.
        reward_fn: Replaces the task's reward. It takes a step's `Events`, and returns a number for each agent.
        terminate_fn: Ends episodes, besides the task's own ends. It takes a step's `Events`, and returns a bool for
            each agent.
        on_reset: Called as `on_reset(env, indices)` after each reset, and before the first observation.
        **options: Env options, such as `num_agents`, `teams` and `obs`. They override the task's defaults.

    Raises:
        ValueError: The task or an option is invalid.
    """

    metadata = METADATA | {"render_modes": ["human", "rgb_array"]}

    def __init__(
        self,
        task: TaskSource = "Coop",
        *,
        max_cycles: int | Literal["task"] | None = "task",
        render_mode: str | None = None,
        reward_fn: EventFunction | None = None,
        terminate_fn: EventFunction | None = None,
        on_reset: ResetFunction | None = None,
        **options: Any,
    ) -> None:
        limit = options.pop("max_episode_steps", None)
        limit = max_cycles if limit is None else limit
        config = self._checked_config(task, options)
        if "action_mask" in config.sensors and not config.discrete:
            mode = f'actions="{config.options.actions}"'
            raise ValueError(f"PettingZoo takes action_mask to fit the action space: with {mode}, use item_mask.")
        self.max_cycles: Any = config.file.max_steps if limit == "task" else limit
        self._open(config, render_mode, Callbacks(reward_fn, terminate_fn, on_reset))
        self.metadata |= {"name": config.file.id, "is_parallelizable": True}
        self._window = Window(config.file.id, self.metadata["render_fps"])
        self.possible_agents = [f"agent_{index}" for index in range(config.players)]
        self.agents: list[str] = []
        self.observation_spaces = {agent: self._make_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: self._make_action_space() for agent in self.possible_agents}
        self.state_space = global_state_space(config)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, checked_step_limit(name, value) if name == "max_cycles" else value)

    def observation_space(self, agent: str) -> gym.Space[Any]:
        """Return an agent's observation space.

        Args:
            agent: A name from `possible_agents`.

        Returns:
            The space, which is the same object on every call.

        Raises:
            ValueError: There is no such agent.
        """
        return self.observation_spaces[check_choice("agent", agent, self.possible_agents)]

    def action_space(self, agent: str) -> gym.Space[Any]:
        """Return an agent's action space.

        Args:
            agent: A name from `possible_agents`.

        Returns:
            A Discrete, a MultiDiscrete for "multi" actions or a Dict for "keyboard". Every call gives the same object.

        Raises:
            ValueError: There is no such agent.
        """
        return self.action_spaces[check_choice("agent", agent, self.possible_agents)]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        """Start a new episode with all agents.

        Args:
            seed: The world's seed, from 0 to 2**64 - 1. With None, it is derived from the last episode's seed, or
                drawn at random for the first episode. With the option `seed_pool`, it seeds the draws from the pool.
            options: `world_seed` starts exactly that world, with or without a pool. Other keys only cause a warning.

        Returns:
            `(observations, infos)`, each a dict by agent.

        Raises:
            ValueError: A seed is invalid.
        """
        if unknown := [str(name) for name in options or () if name != "world_seed"]:  # PettingZoo's test passes one
            warnings.warn(f"reset takes only the option world_seed, and ignores {', '.join(unknown)}.", stacklevel=2)
        self._restart(checked_seed(seed), self._world_seeds(options), np.random.default_rng())
        self.agents = list(self.possible_agents)
        self._callbacks.after_restart(self, np.ones(1, bool))
        self._show()
        return self._for_each_agent(self._observation), self._for_each_agent(self._info)

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Advance the world by one step. Agents that terminate or are truncated are then removed from `agents`.

        Args:
            actions: An action for each agent in `agents`, by name. That of an agent which has left is ignored.

        Returns:
            `(observations, rewards, terminations, truncations, infos)`, each a dict by agent.

        Raises:
            ResetNeeded: `reset` has not been called, or actions are given after the episode has ended.
            ValueError: An action is missing or invalid, or an agent is unknown. The world is unchanged.
        """
        self._require_start("step()")
        self._callbacks.refuse_inside_on_reset("step()")
        if not self.agents:
            if actions:
                raise gym.error.ResetNeeded("The episode is over: call reset().")
            return {}, {}, {}, {}, {}
        self._callbacks.step(self._batch, self._joint_action(actions))
        buffers = self._batch.buffers
        truncated = bool(buffers["truncated"][0]) or self._is_out_of_time()
        terminations = self._for_each_agent(lambda index: buffers["terminated"][index].item())
        outcome = (
            self._for_each_agent(self._observation),
            self._for_each_agent(lambda index: buffers["reward"][index].item()),
            terminations,
            dict.fromkeys(self.agents, truncated),
            self._for_each_agent(self._info),
        )
        self.agents = [agent for agent in self.agents if not (terminations[agent] or truncated)]
        self._show()
        return outcome

    def observe(self) -> ByAgent:
        """Observe the world now, with any edits made since the last step. No time passes, and no state changes.

        Returns:
            The observation of each agent in `agents`, by name.

        Raises:
            ResetNeeded: `reset` has not been called.
        """
        self._require_start("observe()")
        self._batch.refresh()
        return self._for_each_agent(self._observation)

    def render(self) -> Any:
        """Draw the view of the first player who is still in play.

        Returns:
            A uint8 array of shape (height, width, 3) if `render_mode` is "rgb_array", and otherwise None. With
            "human", each reset and step has already shown its frame in the window.

        Raises:
            ResetNeeded: `render_mode` is "rgb_array", and `reset` has not been called.
        """
        return None if self.render_mode == "human" else super().render()

    def close(self) -> None:
        """Close the window, if there is one, and free the world's memory until the next `reset` or `restore`."""
        self._window.close()
        super().close()

    def _show(self) -> None:
        if self.render_mode == "human":
            self._window.show(self._renderer.frame(0))

    def state(self) -> np.ndarray:
        """Return the global state, for a centralised critic.

        Returns:
            A float32 vector in `state_space`. For each agent in turn it has the alive flag, the team, and the `pose`,
            `vitals`, `entities` and `inventory` sensors. Each x and z is relative to the players' midpoint.

        Raises:
            ResetNeeded: `reset` has not been called.
        """
        self._require_start("state()")
        return np.asarray(global_state(self._batch)[0])

    def action_masks(self) -> ByAgent:
        """Return which actions could have an effect now.

        Returns:
            For each agent in `agents`, bools of shape (actions,). For "multi" actions, the heads are concatenated.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: The env has "keyboard" actions.
        """
        self._require_start("action_masks()")
        return self._for_each_agent(self._action_masks().__getitem__)

    def restore(self, snapshot: Snapshot) -> ByAgent:
        """Put the world back in a saved state, and set `agents` to those that were in play then.

        Args:
            snapshot: A snapshot of one world, from `snapshot()`.

        Returns:
            The observation of each of those agents, by name.

        Raises:
            TypeError: `snapshot` is not a `Snapshot`.
            ValueError: It has several worlds, or is of another task, terrain or rules version.
        """
        self._batch.restore(snapshot, [0])
        playing = self._batch.buffers["alive"] & (not self._batch.buffers["ended"][0]) & (not self._is_out_of_time())
        self.agents = list(itertools.compress(self.possible_agents, playing))
        return self._for_each_agent(self._observation)

    def _is_out_of_time(self) -> bool:
        return self.max_cycles is not None and self._batch.on_host(0)[0].state.steps >= self.max_cycles

    def _for_each_agent(self, value: Callable[[int], Any]) -> ByAgent:
        """Return a dict with `value(player index)` for each agent in play."""
        return {agent: value(self.possible_agents.index(agent)) for agent in self.agents}

    def _joint_action(self, actions: Mapping[str, Any]) -> np.ndarray:
        """Validate the agents' actions, and return them as one array. Agents that have left get zeros."""
        if not isinstance(actions, Mapping):
            raise ValueError(f"step takes a dict of actions by agent, not {actions!r:.80}.")
        for agent in actions.keys() - self.possible_agents:
            raise choice_error("agent", agent, self.possible_agents)
        joint = np.zeros((len(self.possible_agents), *self._action_sizes.shape), np.int64)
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


class _ParallelToAec(_ForwardsOptions, parallel_to_aec_wrapper):
    """The AEC adapter, which validates each action as it is given.

    PettingZoo stores the actions until the last agent has chosen, when a bad one could no longer be replaced.
    """

    max_cycles = property(lambda self: self.env.max_cycles, doc="The parallel env's step limit.")
    render_mode = property(lambda self: self.env.render_mode, doc="The parallel env's render mode.")

    def step(self, action: Any) -> None:
        """Store the selected agent's action, and step the world if it is the last to choose."""
        agent = self.agent_selection
        if not (self.terminations[agent] or self.truncations[agent]):
            self.env._action_of(agent, action)
        super().step(action)


def parallel_env(task: TaskSource = "Coop", **options: Any) -> VoxelParallelEnv:
    """Make a PettingZoo Parallel env.

    Args:
        task: A task's id, its short name, the path of a task file, or a dict with the keys of one.
        **options: The arguments of `VoxelParallelEnv`, such as `num_agents` (1 to 8) and `max_cycles`.

    Returns:
        The env. Call `reset` before stepping it.

    Raises:
        ValueError: The task or an option is invalid.
    """
    return VoxelParallelEnv(task, **options)


def env(task: TaskSource = "Coop", **options: Any) -> AECEnv:
    """Make a PettingZoo AEC env. Agents choose in turn, and the world steps once all of them have chosen.

    Args:
        task: A task's id, its short name, the path of a task file, or a dict with the keys of one.
        **options: The arguments of `VoxelParallelEnv`, such as `num_agents` (1 to 8) and `max_cycles`.

    Returns:
        The env, whose `unwrapped` is a `VoxelParallelEnv`.

    Raises:
        ValueError: The task or an option is invalid.
    """
    return _OrderEnforcing(_ParallelToAec(VoxelParallelEnv(task, **options)))


def from_registry(aec: bool, max_cycles: int | None = None, **options: Any) -> Any:
    """Make an env for PettingZoo's registry, which leaves out `max_cycles` to ask for no step limit."""
    return (env if aec else parallel_env)(max_cycles=max_cycles, **options)
