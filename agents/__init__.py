"""Baseline agents: scripted experts and a PPO trainer, and `SkillEnv` for language agents.

They change a world only through actions. The names in `__all__` are public. `train`, `load_policy` and `env_options`
need torch. `experts` has a scripted policy for each task, built from `skills`, as are the commands of `language`.
`training` is the trainer, and `pretrained` holds its shipped checkpoints.
"""

import importlib.util
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from voxelgym.api.explorer_policy import Explorer

from .experts import Expert, make_expert
from .language.env import SkillEnv

__all__ = ["Expert", "SkillEnv", "env_options", "load_policy", "make_expert", "make_explorer", "openenv_app", "train"]
_NO_TELEMETRY = {
    "GRADIO_ANALYTICS_ENABLED": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}


def make_explorer(envs: Any) -> Callable[..., dict[str, Any]]:
    """Return the scripted explorer, which wanders, looks about, digs, builds and fights, whatever the task.

    It is privileged: it reads the worlds and ignores observations. An episode's actions depend only on its seed, the
    task and the options, provided that the policy is called once before each step.

    Args:
        envs: A native vector env with `actions="keyboard"`, on any device, wrapped or not.

    Returns:
        A function that gives the next actions of the whole batch. It may be passed the observations.

    Raises:
        ValueError: `envs` is of another kind, or has other actions.
    """
    return Explorer(envs)


def openenv_app(task: str | os.PathLike[str] | Mapping[str, Any], max_clients: int = 64, **options: Any) -> Any:
    """Return an OpenEnv server of `SkillEnv`, as `voxelgym openenv TASK` runs it. It needs the `openenv` extra.

    Each WebSocket client has an env of its own. The app has no web interface, and it sets the environment variables
    that turn off the telemetry and update checks of the packages that OpenEnv imports.

    Args:
        task: A task's id, its short name, the path of a task file, or a dict with the keys of one.
        max_clients: How many may be connected at once.
        **options: Those of `SkillEnv`.

    Returns:
        A FastAPI app, for an ASGI server such as uvicorn.

    Raises:
        ImportError: OpenEnv is not installed.
        ValueError: The task, `max_clients` or an option is invalid.
    """
    if importlib.util.find_spec("openenv") is None:
        raise ImportError("The OpenEnv server needs openenv: install voxelgym with its [openenv] extra.")
    os.environ.update(_NO_TELEMETRY)
    from .language.server import make_app

    return make_app(task, max_clients, options)


def train(
    config: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    report: Callable[[Mapping[str, float], float], None] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train a policy with recurrent PPO, as `voxelgym train CONFIG --out OUT` does.

    Args:
        config: A preset's name (such as "gather"), a TOML file, or a run's folder.
        out: The run's folder. The default is a new one under `runs/`.
        resume: Whether to continue the run in `out`, or the one that `config` is or has started, from its checkpoint.
        report: Called after each update with its row of the logs, and the fraction of the run that is done.
        **settings: Overrides of the config, such as `steps`, `seed` and `device`. `env` is a dict of env options.
            Any `extensions` among them must be given again to resume, since a run's files hold only their names.
            `task` may be a dict with the keys of a task file, which is then written to the run's task.toml.

    Returns:
        A dict of `task`, `out`, `device`, `rank`, `ranks`, `steps`, `updates`, `seconds`, `hardware`,
        `steps_per_second` and `parameters`, with the `episodes`, `mean_return` and `success_rate` of the last tenth
        of the run.

    Raises:
        ValueError: The config or a setting is invalid, `out` is in use, or the run cannot be resumed.
        RuntimeError: The loss is no longer finite.
        KeyboardInterrupt: A stop signal came. A checkpoint has been saved, unless the signal was repeated.
    """
    from .training import run

    return run.train(config, None if out is None else Path(out), resume, settings, report or (lambda *_: None))


def env_options(checkpoint: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the env options that give a checkpoint the observations and actions that it was trained with.

    Args:
        checkpoint: A .safetensors file, a run's folder, or the name of a shipped agent, such as "diamond-ppo".

    Returns:
        Keyword arguments for `gym.make_vec`.

    Raises:
        ValueError: The checkpoint is missing or cannot be read.
    """
    from .training.checkpoints import read_checkpoint

    return read_checkpoint(checkpoint).env_options


def load_policy(checkpoint: str | os.PathLike[str], envs: Any, seed: int = 0) -> Callable[[Any], Any]:
    """Load a trained policy for a vector env.

    Args:
        checkpoint: A .safetensors file, a run's folder, or the name of a shipped agent, such as "diamond-ppo".
        envs: A native vector env, made with the checkpoint's `env_options`. Extra sensors are ignored.
        seed: Seeds the sampling of actions.

    Returns:
        A function from a batch of observations to a batch of actions. It clears a world's recurrent state when that
        world starts a new episode. Its `reset()` clears that of every world.

    Raises:
        ValueError: The checkpoint cannot be read, or was trained with other sensors, actions, items or packs.
    """
    from .training.checkpoints import read_checkpoint
    from .training.policy import LearnedPolicy

    return LearnedPolicy(read_checkpoint(checkpoint), envs, seed)
