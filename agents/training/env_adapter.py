"""Adapts a vector env to the network: torch tensors with a row for each agent, and action repeat."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from gymnasium import spaces
from torch import Tensor

from .config import Config


class EnvAdapter:
    """Converts observations, masks and actions between a vector env and the network.

    Args:
        envs: A native vector env, with or without wrappers.
        config: Supplies `repeat` and `held_actions`.
        wanted: The sensors to read, in order, of those that the env has. By default all are read.
        privileged: Those of them that are hidden from the policy.

    Attributes:
        agents: The number of agents over all worlds.
        shapes: The shape of each sensor that the policy reads, for one agent.
        privileged: The same for those that only training reads.
        block_ids: The number of different values that the voxels sensor can have. Content packs raise it.
        heads: The number of choices on each action head. "discrete" actions have one head.
    """

    def __init__(
        self, envs: Any, config: Config, wanted: Iterable[str] | None = None, privileged: Sequence[str] = ()
    ) -> None:
        self._env = env = envs.unwrapped
        self.device, self.agents = torch.device(env.device), env.num_envs * (env.num_agents or 1)
        sensors, choices = env.agent_observation_space, env.agent_action_space
        if isinstance(choices, spaces.Dict):
            raise ValueError('The network has no head for the continuous camera of "keyboard" actions: use "multi".')
        if not isinstance(sensors, spaces.Dict):
            sensors = {"rgb" if len(sensors.shape) == 3 else "flat": sensors}
        names = [name for name in (sensors.keys() if wanted is None else wanted) if name in sensors.keys()]
        self.shapes = {name: list(sensors[name].shape) for name in names if name not in privileged}
        self.privileged = {name: list(sensors[name].shape) for name in privileged}
        self.block_ids = int(sensors["voxels"].high.max()) + 1 if "voxels" in names else 0
        self.heads = choices.nvec.tolist() if choices.shape else [int(choices.n)]
        self.action_names = [] if choices.shape else env.action_names
        if config.repeat > 1 and "noop" not in self.action_names:
            raise ValueError('A repeat above 1 needs actions="discrete", in a task that has an action named noop.')
        self.noop = self.action_names.index("noop") if "noop" in self.action_names else 0
        repeat_actions = [
            number if name in config.held_actions else self.noop for number, name in enumerate(self.action_names)
        ]
        self._repeat_actions = torch.tensor(repeat_actions, dtype=torch.long, device=self.device)

    def rows(self, values: Any) -> Tensor:
        """Return one of the env's arrays as a tensor with a row for each agent. It shares the array's memory."""
        tensor = torch.as_tensor(values, device=self.device)
        return tensor.flatten(0, 1) if self._env.num_agents else tensor

    def observations(self, given: Any) -> dict[str, Tensor]:
        """Return the env's observation as a tensor for each sensor that is read."""
        names = *self.shapes, *self.privileged
        return {name: self.rows(given[name] if isinstance(given, dict) else given) for name in names}

    def masks(self) -> Tensor:
        """Return the action masks, as bools of shape (agents, sum(heads))."""
        return self.rows(self._env.action_masks())

    def repeat_actions(self, actions: Tensor) -> Tensor:
        """Return the actions for the later steps of a decision: held actions continue, and the others become noop."""
        return self._repeat_actions[actions]

    def for_env(self, actions: Tensor) -> Any:
        """Convert actions of shape (agents, heads) to the shape and array type that the env takes."""
        shaped = actions.view(self._env.action_space.shape)
        return shaped.numpy() if self.device.type == "cpu" else shaped
