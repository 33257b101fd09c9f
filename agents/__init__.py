"""Scripted experts and a learner. They use only voxelgym's public API, and change a world only through actions.

The names listed here are public. Only `train` and `load_policy` need torch.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .experts import Expert, make_expert

__all__ = ["Expert", "env_options", "load_policy", "make_expert", "train"]


def train(
    config: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    report: Callable[[Mapping[str, float], float], None] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """What `voxelgym train CONFIG --out OUT` does. `settings` change the config's, and `report` is told of each update.

    It is given that update's row of the logs, and the share of the run that is done.
    """
    from .training import run

    return run.train(config, None if out is None else Path(out), resume, settings, report or (lambda *_: None))


def env_options(checkpoint: str | os.PathLike[str]) -> dict[str, Any]:
    """The options of `gym.make_vec` that give a checkpoint the observations and actions that it was trained with."""
    from .training.checkpoints import read_checkpoint

    return read_checkpoint(checkpoint).options


def load_policy(checkpoint: str | os.PathLike[str], envs: Any, seed: int = 0) -> Callable[[Any], Any]:
    """A checkpoint, a run's folder or "diamond-ppo", as a function from the observations of `envs` to its actions."""
    from .training.checkpoints import read_checkpoint
    from .training.policy import LearnedPolicy

    return LearnedPolicy(read_checkpoint(checkpoint), envs, seed)
