"""A checkpoint as a policy."""

from typing import Any

import torch

from voxelgym.errors import check_int

from .checkpoints import Checkpoint
from .env_adapter import Interface
from .network import Network, sample

_SENSING = "obs actions image_size voxel_size lidar_size view_distance fov gamma xray renderer messages ticks_per_step"


def options_of(envs: Any) -> dict[str, Any]:
    """Those that decide what a policy sees, and what its actions do. Messages have a place for each agent."""
    options = envs.unwrapped.options
    return {name: options[name] for name in _SENSING.split() + ["num_agents"] * bool(options["messages"])}


def spaces_of(envs: Any, interface: Interface) -> dict[str, Any]:
    """What must be alike where a network was trained and where it plays."""
    items = envs.unwrapped.item_names if "inventory" in interface.shapes or not interface.action_names else []
    return {"sensors": interface.shapes, "actions": interface.action_names or interface.heads, "items": items}


def _sensor_difference(there: dict[str, Any], here: dict[str, Any]) -> str:
    if changed := [name for name in there if name in here and there[name] != here[name]]:
        old, new = ({name: shapes[name] for name in changed} for shapes in (there, here))
        return f"{old}. This env has {new}."
    if missing := [name for name in there if name not in here]:
        return f"{', '.join(there)}. This env lacks {', '.join(missing)}."
    return f"{', '.join(there)}. To train on, obs must be those, in that order, and not {', '.join(here)}."


def check_spaces(checkpoint: Checkpoint, spaces: dict[str, Any]) -> None:
    """Raise ValueError unless the network would read and do the same as where it was trained."""
    opening = f"The checkpoint was trained on {checkpoint.config.task}, with other"
    if list(checkpoint.spaces["sensors"].items()) != list(spaces["sensors"].items()):
        raise ValueError(f"{opening} sensors: {_sensor_difference(checkpoint.spaces['sensors'], spaces['sensors'])}")
    for name in ("actions", "items"):
        if (there := checkpoint.spaces[name]) != spaces[name]:
            raise ValueError(f"{opening} {name}: {there!s:.250}. This env has {spaces[name]!s:.250}.")


class LearnedPolicy:
    """Draws actions for one native vector env, and forgets what it has seen of a world when that starts an episode."""

    def __init__(self, checkpoint: Checkpoint, envs: Any, seed: int) -> None:
        config = checkpoint.config
        self._env, self._repeat = envs.unwrapped, config.repeat
        self._interface = Interface(envs, config, checkpoint.spaces["sensors"])  # any others are ignored
        interface, device = self._interface, self._interface.device
        check_spaces(checkpoint, spaces_of(envs, interface))
        with torch.random.fork_rng([]):
            self._network = Network(interface.shapes, interface.heads, config).to(device)
        checkpoint.restore(self._network)
        self._chance = torch.Generator(device).manual_seed(check_int("seed", seed, -(2**63), 2**64 - 1))
        self._state = torch.zeros(interface.agents, config.width, device=device)
        self._actions = torch.zeros(interface.agents, len(interface.heads), dtype=torch.long, device=device)
        self.reset()

    def reset(self) -> None:
        """Call it after resetting the env to the seeds that it already had."""
        self._seeds: Any = None
        self._calls = 0

    @torch.no_grad()
    def __call__(self, observations: Any) -> Any:
        interface, deciding = self._interface, self._calls % self._repeat == 0
        self._calls += 1
        if not deciding:
            return interface.for_env(interface.sequels(self._actions))
        seeds = torch.as_tensor(self._env.seeds.view("int64") if self._env.device == "cpu" else self._env.seeds)
        fresh = torch.ones_like(seeds, dtype=torch.bool) if self._seeds is None else seeds != self._seeds
        self._seeds, fresh = seeds, fresh.repeat_interleave(interface.agents // len(seeds))
        seen = {name: rows[None] for name, rows in interface.observations(observations).items()}
        heads, _, self._state = self._network(
            seen, interface.masks()[None], self._actions[None], self._state, fresh[None]
        )
        self._actions = sample(heads, self._chance)[0]
        return interface.for_env(self._actions.clone())
