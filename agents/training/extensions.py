"""Training with `voxelgym.ext`. A run's files hold no code, so its config has only the extensions' names."""

from collections.abc import Mapping
from typing import Any

from voxelgym.ext import Extension
from voxelgym.extensions.definitions import check_extensions

from .config import Config

_OPTION = "extensions"


def split_extensions(changes: Mapping[str, Any]) -> tuple[Mapping[str, Any], tuple[Extension, ...]]:
    """Return a user's settings with names in place of any extensions in `env`, and those extensions."""
    env = changes.get("env")
    if not isinstance(env, Mapping) or _OPTION not in env:
        return changes, ()
    extensions = check_extensions(_OPTION, env[_OPTION])
    return {**changes, "env": {**env, _OPTION: [one.name for one in extensions]}}, extensions


def options_with(config: Config, extensions: tuple[Extension, ...]) -> dict[str, Any]:
    """Return a config's env options, with the extensions that it names. Raise ValueError if they are missing."""
    if config.env.get(_OPTION) and not extensions:
        raise ValueError(
            f"This run has the extensions {config.env[_OPTION]}, and its files do not hold their code. "
            'Give them in Python: voxelgym_agents.train(..., env={"extensions": [...]}).'
        )
    return {**config.env, _OPTION: extensions}
