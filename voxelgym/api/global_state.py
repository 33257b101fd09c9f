"""The state of a whole world, for a centralised critic."""

from typing import Any

import numpy as np
from gymnasium import spaces

from voxelgym.batch.batch import Batch
from voxelgym.state.task import MAX_PLAYERS
from voxelgym.tasks.env_config import EnvConfig

_SENSORS = ("pose", "vitals", "entities", "inventory")
_FARTHEST = 1024.0  # from the players' midpoint
_X, _Z = 0, 2  # their places in `pose`


def joint_state_space(setup: EnvConfig) -> spaces.Box:
    boxes = [setup.senses.space(name) for name in _SENSORS]
    low, high = (
        np.concatenate([[flag, team], *(getattr(box, end).ravel() for box in boxes)])
        for end, flag, team in (("low", 0, 0), ("high", 1, MAX_PLAYERS - 1))
    )
    low[[2 + _X, 2 + _Z]], high[[2 + _X, 2 + _Z]] = -_FARTHEST, _FARTHEST
    return spaces.Box(np.tile(low, setup.players).astype(np.float32), np.tile(high, setup.players).astype(np.float32))


def joint_state(batch: Batch) -> Any:
    """A row for each world: each agent's alive flag, team, pose, vitals, entities and inventory."""
    pose, *others = batch.sense(*_SENSORS)
    by_world = pose.reshape(batch.count, batch.players, -1)
    for axis in (_X, _Z):
        places = by_world[..., axis]
        total: Any = sum(places[:, player] for player in range(batch.players))  # torch's mean rounds unlike NumPy's
        places[...] = (places - total[:, None] * (1 / batch.players)).clip(-_FARTHEST, _FARTHEST)
    teams = batch.backend.zeros([batch.count, batch.players], np.float32)
    batch.backend.assign(teams, np.arange(batch.players) % batch.setup.options.teams)
    by_agent = batch.backend.flatten([batch.buffers["alive"][:, None], teams.reshape(-1, 1), pose, *others])
    return by_agent.reshape(batch.count, -1)
