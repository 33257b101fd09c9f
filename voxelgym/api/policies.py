"""Loads the policy that `--policy` names: a built-in one such as "random", a checkpoint, or a user's `module:callable`.

A policy is a function from a batch of observations to a batch of actions.
"""

import functools
import importlib
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from voxelgym.api.evaluation import Policy
from voxelgym.api.explorer_policy import EXPLORER_OPTIONS, Explorer
from voxelgym.api.keyboard import CAMERA
from voxelgym.errors import choice_error, require

_RANDOM_TURN = 15.0  # the most degrees by which the random policy turns a continuous camera


@dataclass(frozen=True)
class PolicyMaker:
    """A factory for a policy, which is called with the vector env and a seed once the env has been made."""

    make: Callable[[Any, int], Policy]  # from the vector env and a seed
    options: Mapping[str, Any] = field(default_factory=dict)  # the env options that the policy needs
    is_users: bool = False  # it is a user's function, which is not told of the env
    training: Mapping[str, Any] = field(
        default_factory=dict
    )  # a checkpoint's seed, steps, seconds, hardware and config

    def __call__(self, envs: Any, seed: int) -> Policy:
        return self.make(envs, seed)


def _checkpoint_policy(path: str) -> PolicyMaker:
    for module in ("torch", "safetensors"):
        require(module, "A checkpoint", "train")
    from voxelgym_agents.training.checkpoints import read_checkpoint
    from voxelgym_agents.training.policy import LearnedPolicy

    saved = read_checkpoint(path)  # only once, since a run that is still training replaces the file
    return PolicyMaker(functools.partial(LearnedPolicy, saved), saved.env_options, training=saved.training)


def load_policy(name: str) -> PolicyMaker:
    """Return the factory for a policy's name. A user's module is imported now, so that a mistake shows early."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    from voxelgym_agents.pretrained import shipped

    if name in shipped() or os.path.exists(name) or os.path.dirname(name) or name.endswith(".safetensors"):
        return _checkpoint_policy(name)
    module, _, attribute = name.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), *attribute.split("."))):
        raise choice_error(
            "policy", name, (*_BUILT_IN, *shipped(), "a checkpoint", "a run's folder", "module:callable")
        )
    if os.getcwd() not in sys.path:  # as under `python -m`, which an installed command does not get
        sys.path.insert(0, os.getcwd())
    try:
        policy: Any = functools.reduce(getattr, attribute.split("."), importlib.import_module(module))
    except Exception as error:
        raise ValueError(f"Cannot load the policy {name}: {_describe_error(error)}") from error
    if not callable(policy):
        raise ValueError(f"The policy {name} is a {type(policy).__name__}, which cannot be called.")
    guarded = functools.partial(_call, name, policy)
    vars(guarded).update({hook: getattr(policy, hook) for hook in ("reset", "retire") if hasattr(policy, hook)})
    return PolicyMaker(lambda envs, seed: guarded, is_users=True)


def _describe_error(error: Exception) -> str:
    """Return an error from a user's code as one line, with its file and line number."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    theirs = [frame for frame in frames if "importlib" not in frame.filename]
    place = f" ({theirs[-1].filename}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{place}"


def _call(name: str, policy: Policy, observations: Any) -> Any:
    try:
        return policy(observations)
    except Exception as error:
        raise RuntimeError(f"The policy {name} raised {_describe_error(error)}") from error


def _random_keyboard(envs: Any, seed: int) -> Policy:
    """Return a policy that draws each key uniformly, and turns the camera by up to `_RANDOM_TURN`."""
    sizes = {name: int(part.n) for name, part in envs.agent_action_space.items() if name != CAMERA}
    shape, random = envs.action_space[CAMERA].shape[:-1], np.random.default_rng(seed)
    limits, send = np.reshape([*sizes.values()], (-1, *[1] * len(shape))), envs.unwrapped._batch.backend.send

    def act(_: Any) -> dict[str, Any]:
        keys = send(random.integers(limits, size=(len(sizes), *shape)))
        camera = send(random.uniform(-_RANDOM_TURN, _RANDOM_TURN, (*shape, 2)).astype(np.float32))
        return dict(zip(sizes, keys, strict=True)) | {CAMERA: camera}

    return act


def random_policy(envs: Any, seed: int) -> Policy:
    """Return a policy that draws actions uniformly, on the env's device."""
    if isinstance(envs.agent_action_space, Mapping):
        return _random_keyboard(envs, seed)
    space, shape = envs.agent_action_space, envs.action_space.shape
    choices = space.nvec if space.shape else space.n
    if envs.device == "cpu":
        random = np.random.default_rng(seed)
        return lambda _: random.integers(choices, size=shape)
    import torch

    generator = torch.Generator(envs.device).manual_seed(seed)
    limits = torch.as_tensor(choices, device=envs.device)
    return lambda _: torch.randint(2**31, shape, generator=generator, device=envs.device) % limits


def _expert(envs: Any, seed: int, remembers: bool = True) -> Policy:
    from voxelgym_agents import make_expert

    return make_expert(envs, remembers)


_BUILT_IN = {
    "random": PolicyMaker(random_policy),
    "expert": PolicyMaker(_expert),
    "forgetful": PolicyMaker(functools.partial(_expert, remembers=False)),
    "explorer": PolicyMaker(lambda envs, seed: Explorer(envs), EXPLORER_OPTIONS),
}
