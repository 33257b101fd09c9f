"""Runs a trained checkpoint as a policy, and checks that an env's spaces match those that it was trained with."""

from typing import Any

import torch

from voxelgym.content.packs.records import check_same_ids, records_from
from voxelgym.errors import check_int

from .checkpoints import Checkpoint
from .env_adapter import EnvAdapter
from .network import Network, sample

_POLICY_OPTIONS = (
    "obs actions image_size voxel_size lidar_size view_distance fov gamma xray renderer messages ticks_per_step"
)


def options_of(envs: Any) -> dict[str, Any]:
    """Return the env options that determine a policy's observations and the effect of its actions.

    With messages these include `num_agents`, since that sensor has an element for each agent.
    """
    options = envs.unwrapped.options
    names = _POLICY_OPTIONS.split() + ["num_agents"] * bool(options["messages"]) + ["hud"] * options["hud"]
    return {name: options[name] for name in names}


def spaces_of(envs: Any, adapter: EnvAdapter) -> dict[str, Any]:
    """Return the sensors, actions, items and any packs, which must agree where a network trains and plays."""
    items = envs.unwrapped.item_names if "inventory" in adapter.shapes or not adapter.action_names else []
    spaces = {"sensors": adapter.shapes, "actions": adapter.action_names or adapter.heads, "items": items}
    packs = [pack.as_table() for pack in envs.unwrapped.content.packs]
    return spaces | ({"packs": packs} if packs else {})


def _sensor_difference(trained: dict[str, Any], current: dict[str, Any]) -> str:
    """Describe how the sensors of a checkpoint differ from those of an env, for an error message."""
    if changed := [name for name in trained if name in current and trained[name] != current[name]]:
        old, new = ({name: shapes[name] for name in changed} for shapes in (trained, current))
        return f"{old}. This env has {new}."
    if missing := [name for name in trained if name not in current]:
        return f"{', '.join(trained)}. This env lacks {', '.join(missing)}."
    return f"{', '.join(trained)}. To train on, obs must be those, in that order, and not {', '.join(current)}."


def _list_difference(trained: list[Any], current: list[Any]) -> str:
    """Describe how a checkpoint's actions or items differ from an env's, or return "" if it can play there.

    Sandbox lists items by id. One that was None in training may since have been given to a pack's item, or a new one.
    """
    if len(trained) != len(current):
        return f"{len(trained)} of them, {trained!s:.250}. This env has {len(current)}, {current!s:.250}."
    for index, (old, new) in enumerate(zip(trained, current, strict=True)):
        if old is not None and old != new:
            return f"number {index} was {old}, and in this env it is {new}."
    return ""


def check_spaces(checkpoint: Checkpoint, spaces: dict[str, Any]) -> None:
    """Raise ValueError unless `spaces`, from `spaces_of`, are those that the checkpoint was trained with."""
    needed, loaded = (records_from(one.get("packs", [])) for one in (checkpoint.spaces, spaces))
    check_same_ids("The checkpoint", needed, loaded)
    if loaded and not needed and "voxels" in spaces["sensors"]:
        raise ValueError(f"The checkpoint was trained without packs, and cannot read the voxels of {loaded[0].name!r}.")
    task = checkpoint.config.task
    opening = f"The checkpoint was trained on {task.get('name') if isinstance(task, dict) else task}, with other"
    if list(checkpoint.spaces["sensors"].items()) != list(spaces["sensors"].items()):
        difference = _sensor_difference(checkpoint.spaces["sensors"], spaces["sensors"])
        names = checkpoint.config.env.get("extensions")
        hint = f" It had the extensions {names}, which only Python can give to an env." if names else ""
        raise ValueError(f"{opening} sensors: {difference}{hint}")
    for name in ("actions", "items"):
        if difference := _list_difference(checkpoint.spaces[name], spaces[name]):
            raise ValueError(f"{opening} {name}: {difference}")


class LearnedPolicy:
    """Samples actions for one native vector env. It clears a world's recurrent state when a new episode starts."""

    def __init__(self, checkpoint: Checkpoint, envs: Any, seed: int) -> None:
        config = checkpoint.config
        self._env, self._repeat = envs.unwrapped, config.repeat
        self._adapter = EnvAdapter(envs, config, checkpoint.spaces["sensors"])  # any others are ignored
        adapter, device = self._adapter, self._adapter.device
        check_spaces(checkpoint, spaces_of(envs, adapter))
        with torch.random.fork_rng([]):
            self._network = Network(adapter.shapes, adapter.heads, config, adapter.block_ids).to(device)
        checkpoint.restore(self._network)
        self._generator = torch.Generator(device).manual_seed(check_int("seed", seed, -(2**63), 2**64 - 1))
        self._state = torch.zeros(adapter.agents, self._network.state_size, device=device)
        self._actions = torch.zeros(adapter.agents, len(adapter.heads), dtype=torch.long, device=device)
        self.reset()

    def reset(self) -> None:
        """Clear the recurrent state of all worlds. Call it after restoring a snapshot of the same episode."""
        self._episodes: Any = None
        self._calls = 0

    @torch.no_grad()
    def __call__(self, observations: Any) -> Any:
        adapter, deciding = self._adapter, self._calls % self._repeat == 0
        self._calls += 1
        if not deciding:
            return adapter.for_env(adapter.repeat_actions(self._actions))
        seeds = torch.as_tensor(self._env.seeds.view("int64") if self._env.device == "cpu" else self._env.seeds)
        episodes = torch.stack([seeds, torch.as_tensor(self._env.episode_counts)])  # a seed can come twice in a row
        is_first = self._episodes is None
        episode_start = torch.ones_like(seeds, dtype=torch.bool) if is_first else (episodes != self._episodes).any(0)
        self._episodes, episode_start = episodes, episode_start.repeat_interleave(adapter.agents // len(seeds))
        inputs = {name: rows[None] for name, rows in adapter.observations(observations).items()}
        with torch.autocast("cuda", enabled=False):  # the caller's autocast would turn on the trainer's fused layers
            heads, _, self._state = self._network(
                inputs, adapter.masks()[None], self._actions[None], self._state, episode_start[None]
            )
        self._actions = sample(heads, self._generator)[0]
        return adapter.for_env(self._actions.clone())
