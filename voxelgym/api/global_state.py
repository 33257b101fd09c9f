"""The global state that `state()` returns, for a centralised critic in multi-agent training."""

from typing import Any

import numpy as np
from gymnasium import spaces

from voxelgym.batch.batch import Batch
from voxelgym.state.task import MAX_PLAYERS
from voxelgym.tasks.env_config import EnvConfig

_SENSORS = ("pose", "vitals", "entities", "inventory")
_MAX_OFFSET = 1024.0  # blocks from the players' midpoint
_X, _Z = 0, 2  # their indices in `pose`


def _sensors_of(config: EnvConfig) -> tuple[str, ...]:
    return _SENSORS + ("dimension",) * config.options.dimensions


def global_state_space(config: EnvConfig) -> spaces.Box:
    """Return the float32 Box of one world's global state."""
    boxes = [config.sensor_set.space(name) for name in _sensors_of(config)]
    low, high = (
        np.concatenate([[flag, team], *(getattr(box, end).ravel() for box in boxes)])
        for end, flag, team in (("low", 0, 0), ("high", 1, MAX_PLAYERS - 1))
    )
    low[[2 + _X, 2 + _Z]], high[[2 + _X, 2 + _Z]] = -_MAX_OFFSET, _MAX_OFFSET
    return spaces.Box(np.tile(low, config.players).astype(np.float32), np.tile(high, config.players).astype(np.float32))


def _sum_over_players(values: Any) -> Any:
    """Sum over axis 1, in order: torch's own sum rounds unlike NumPy's."""
    return sum(values[:, player] for player in range(values.shape[1]))


def _mean_by_dimension(values: Any, one_hot: Any) -> Any:
    """Return for each of (worlds, players) values the mean of those in its dimension, given (worlds, players, 3)."""
    means = _sum_over_players(values[..., None] * one_hot) / _sum_over_players(one_hot).clip(1, None)
    return (means[:, None] * one_hot).sum(-1)


def global_state(batch: Batch) -> Any:
    """Return a float32 row for each world: each agent's alive flag, team, pose, vitals, entities and inventory.

    In a world with dimensions, each agent's dimension follows. The x and z of each pose are relative to the midpoint of
    the players that are in its dimension.
    """
    pose, *others = batch.sense(*_sensors_of(batch.config))
    by_world = pose.reshape(batch.count, batch.players, -1)
    for axis in (_X, _Z):
        coordinates = by_world[..., axis]
        if batch.config.options.dimensions:
            middle = _mean_by_dimension(coordinates, others[-1].reshape(batch.count, batch.players, -1))
        else:
            middle = _sum_over_players(coordinates)[:, None] * (1 / batch.players)
        coordinates[...] = (coordinates - middle).clip(-_MAX_OFFSET, _MAX_OFFSET)
    teams = batch.backend.zeros([batch.count, batch.players], np.float32)
    batch.backend.assign(teams, np.arange(batch.players) % batch.config.options.teams)
    by_agent = batch.backend.flatten([batch.buffers["alive"][:, None], teams.reshape(-1, 1), pose, *others])
    return by_agent.reshape(batch.count, -1)
