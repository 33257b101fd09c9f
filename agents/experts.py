"""Which scripted agent plays which task."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .chopper import Chopper

_EXPERTS = {"voxelgym/Gather-v0": Chopper, "voxelgym/Treechop-v0": Chopper}


def make_expert(envs: Any) -> Callable[[Any], np.ndarray]:
    """A policy for what `gym.make_vec` returned. It is privileged: it reads the worlds, and ignores observations."""
    envs = envs.unwrapped
    if envs.spec.id not in _EXPERTS:
        raise ValueError(f"There is no scripted expert for {envs.spec.id}, only for {' and '.join(_EXPERTS)}.")
    agents = [_EXPERTS[envs.spec.id](envs) for _ in range(envs.num_envs)]
    return lambda _: np.array([agent.act(world) for agent, world in zip(agents, envs.worlds, strict=True)])
