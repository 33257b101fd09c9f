"""A vector env as the network meets it: tensors with a row for each agent, and actions that may last several steps."""

from collections.abc import Iterable
from typing import Any

import torch
from gymnasium import spaces
from torch import Tensor

from .config import Config


class Interface:
    def __init__(self, envs: Any, config: Config, wanted: Iterable[str] | None = None) -> None:
        """`wanted` names the sensors to read, in order, where the env has them. By default all are read."""
        self._env = env = envs.unwrapped
        self.device, self.agents = torch.device(env.device), env.num_envs * (env.num_agents or 1)
        sensors, choices = env.agent_observation_space, env.agent_action_space
        if not isinstance(sensors, spaces.Dict):
            sensors = {"rgb" if len(sensors.shape) == 3 else "flat": sensors}
        names = [name for name in (sensors.keys() if wanted is None else wanted) if name in sensors.keys()]
        self.shapes = {name: list(sensors[name].shape) for name in names}
        self.heads = choices.nvec.tolist() if choices.shape else [int(choices.n)]
        self.action_names = [] if choices.shape else env.action_names
        if config.repeat > 1 and "noop" not in self.action_names:
            raise ValueError('A repeat above 1 needs actions="discrete", in a task that has an action named noop.')
        self.noop = self.action_names.index("noop") if "noop" in self.action_names else 0
        sequels = [
            number if name in config.held_actions else self.noop for number, name in enumerate(self.action_names)
        ]
        self._sequels = torch.tensor(sequels, dtype=torch.long, device=self.device)

    def rows(self, values: Any) -> Tensor:
        """It shares their memory."""
        tensor = torch.as_tensor(values, device=self.device)
        return tensor.flatten(0, 1) if self._env.num_agents else tensor

    def observations(self, given: Any) -> dict[str, Tensor]:
        return {name: self.rows(given[name] if isinstance(given, dict) else given) for name in self.shapes}

    def masks(self) -> Tensor:
        return self.rows(self._env.action_masks())

    def sequels(self, actions: Tensor) -> Tensor:
        """What is done on the later steps of a decision."""
        return self._sequels[actions]

    def for_env(self, actions: Tensor) -> Any:
        shaped = actions.view(self._env.action_space.shape)
        return shaped.numpy() if self.device.type == "cpu" else shaped
