"""The training config: hyperparameters, their validation, and reading them from TOML files and presets."""

import dataclasses
import difflib
import math
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from voxelgym.api.registry import load_task
from voxelgym.errors import plain
from voxelgym.tasks.files.encoding import decode_tables
from voxelgym.tasks.files.packs import packs_in
from voxelgym.tasks.options import TERRAINS

FORMAT = 1
_TOML_NONE: dict[str, Any] = {}  # TOML has no null, so an env option of None is written as an empty table
_MAX_FILE_BYTES = 1 << 20
_OWN_OPTIONS = ("task", "num_envs", "device", "autoreset_mode", "copy", "tasks", "vectorization_mode")
_CALLBACKS = ("reward_fn", "terminate_fn", "on_reset")
_HELD = ("attack", "use", "forward", "back", "left", "right", "jump", "sprint", "sneak")


def _setting(default: Any, meaning: str, least: float = 0, most: float = 2**62) -> Any:
    """Declare a field of `Config`, with the help text for its flag and its inclusive range."""
    return field(default=default, metadata={"meaning": meaning, "range": (least, most)})


@dataclass(frozen=True)
class Config:
    """The settings of a training run. They are validated, and converted to plain Python types, when it is made."""

    task: str | dict[str, Any] = _setting("Gather", "an id, a short name or a task file")  # noqa: RUF009
    curriculum: tuple[str, ...] = _setting((), "more tasks with the same spaces, each on an equal share of the worlds")
    seed: int = _setting(0, "seeds the network, the worlds and the sampling of actions")
    device: str = _setting("auto", "one of cpu, cuda, cuda:N, or auto for a GPU if there is one")
    steps: int = _setting(10_000_000, "env steps to train for, over all agents and ranks", 1)
    minutes: float = _setting(0.0, "stop after this much training, if that comes first; 0 for no limit")

    num_envs: int = _setting(256, "worlds on each rank", 1, 2**24)
    horizon: int = _setting(32, "decisions that each agent makes between two updates", 1, 4096)
    repeat: int = _setting(1, "action repeat: env steps for each decision of the policy", 1, 32)
    held_actions: tuple[str, ...] = _setting(_HELD, "actions held through a repeat; the others are followed by noop")

    width: int = _setting(256, "size of the hidden layers and the recurrent state", 8, 4096)
    blocks: int = _setting(0, "residual blocks of two layers, before the recurrent layer", 0, 64)
    embedding: int = _setting(4, "size of the embedding of a block, item or entity id", 1, 64)
    memory_layers: int = _setting(1, "recurrent layers; those after the first start with longer time constants", 1, 8)
    image_channels: int = _setting(32, "channels of the first convolution; the later ones have twice as many", 8, 512)
    image_blocks: int = _setting(0, "residual blocks of two convolutions, at the end of the image encoder", 0, 16)
    privileged: tuple[str, ...] = _setting((), "sensors for the critic and the bonuses, which the policy never reads")

    learning_rate: float = _setting(3e-3, "initial learning rate, which decays linearly to zero", 0, 1)
    weight_decay: float = _setting(0.0, "hidden weights shrink by this times the learning rate in each step", 0, 10)
    epochs: int = _setting(1, "passes over each rollout", 1, 100)
    minibatches: int = _setting(8, "minibatches in each epoch", 1, 2**20)
    discount: float = _setting(0.99, "discount factor (gamma) for each decision", 0, 1)
    gae_lambda: float = _setting(0.9, "lambda of generalised advantage estimation", 0, 1)
    clip: float = _setting(0.2, "PPO's clip range for the probability ratio", 0, 10)
    entropy_weight: float = _setting(0.01, "coefficient of the entropy bonus", 0, 10)
    entropy_target: float = _setting(
        0.0, "that coefficient rises while the mean entropy is below this, in nats", 0, 100
    )
    log_barrier_weight: float = _setting(0.0, "coefficient of the mean -log(probability) of the allowed actions", 0, 10)
    value_weight: float = _setting(0.5, "coefficient of the value loss", 0, 100)
    rescale_value_targets: bool = _setting(False, "undo GAE's truncation at a rollout's end, for the critic alone")
    prediction_weight: float = _setting(0.0, "coefficient of the loss for predicting privileged target and aim", 0, 100)
    max_grad_norm: float = _setting(0.5, "gradients are clipped to this norm", 1e-6, 1e6)
    reward_scale: float = _setting(1.0, "multiplies rewards for the learner, and not in the logs", 1e-9, 1e9)

    stock_bonus: float = _setting(0.0, "bonus for each kind of item held: n of it earn n / (n + 2) of this", 0, 1e6)
    stock_items: tuple[str, ...] = _setting((), "the items that stock_bonus is for; none for all")
    depth_bonus: float = _setting(0.0, "bonus for each block of descent", 0, 1e6)
    rarity_bonus: float = _setting(
        0.0, "bonus for an achievement, times -ln of the fraction of episodes that earn it", 0, 1e6
    )
    target_bonus: float = _setting(0.0, "the same, for first aiming at a type of block in an episode", 0, 1e6)
    item_bonus: float = _setting(0.0, "bonus for every one of bonus_items that is gained", 0, 1e6)
    bonus_items: tuple[str, ...] = _setting((), "the items that item_bonus is for")
    visit_bonus: float = _setting(0.0, "bonus for first entering a column of blocks in an episode", 0, 1e6)
    visit_height: int = _setting(0, "pay visit_bonus only within 4 blocks of this y; 0 for at any height", 0, 1024)
    failure_penalty: float = _setting(0.0, "penalty for an episode that terminates without success", 0, 1e6)
    snapshot_restarts: float = _setting(
        0.0, "the most of the episodes that start from a state in which the agent earned a rare achievement", 0, 0.95
    )
    patience: int = _setting(0, "restart a world whose return, with bonuses, stalls for this many steps; 0 for never")

    mixed_precision: bool = _setting(True, "compute in bfloat16 on a GPU of compute capability 8.0 or later")
    cuda_graphs: bool = _setting(True, "run all work between the env's steps as CUDA graphs")
    overlap: bool = _setting(False, "play the next rollout while learning from the last, so one update behind")
    checkpoint_seconds: float = _setting(60.0, "seconds of training between checkpoints")
    videos: int = _setting(1, "videos of the policy on a test seed, spread over the run", 0, 1000)

    env: Mapping[str, Any] = field(default_factory=dict)  # options of gym.make_vec
    shaping: Mapping[str, Any] = field(default_factory=dict)  # sections of a task file, laid over `task` in training

    def __post_init__(self) -> None:
        for setting in settings():
            object.__setattr__(self, setting.name, _checked(setting, getattr(self, setting.name)))
        if not isinstance(self.env, Mapping):
            raise ValueError(f"env must be a table of the env's options, not {self.env!r:.80}.")
        if not isinstance(self.shaping, Mapping):
            raise ValueError(f"shaping must be a table with sections of a task file, not {self.shaping!r:.80}.")
        if self.shaping and isinstance(self.task, dict):
            raise ValueError("shaping needs a task that is a name or a file. Put its sections in the task's table.")
        object.__setattr__(self, "shaping", plain(dict(self.shaping)))
        env = {name: str(Path(v).absolute()) if isinstance(v, os.PathLike) else v for name, v in self.env.items()}
        object.__setattr__(self, "env", plain(env))
        for name in self.env.keys() & (_OWN_OPTIONS + _CALLBACKS):
            hint = "Set it outside [env]" if hasattr(self, name) else "The trainer sets it"
            hint = "Use an extension of voxelgym.ext in its place" if name in _CALLBACKS else hint
            raise ValueError(f"{name} cannot be among the env's options. {hint}.")

    def updated(self, changes: Mapping[str, Any]) -> "Config":
        """Return a copy with these changes. Changes to `env` are merged into its existing options."""
        names, changes = [setting.name for setting in dataclasses.fields(self)], _normalise_keys(changes)
        for name in changes.keys() - names:
            raise choice_error("setting", name, names)
        if isinstance(changes.get("env"), Mapping):
            changes["env"] = {**self.env, **_normalise_keys(changes["env"])}
        return dataclasses.replace(self, **changes)

    def with_flags(self, changes: Mapping[str, Any]) -> "Config":
        """Return a copy with the user's changes. Setting only one of `steps` and `minutes` removes the other limit.

        Another `task` removes the `shaping`, which was written for this one.
        """
        lifted: dict[str, Any] = (
            {"minutes": 0} if "steps" in changes else {"steps": 2**62} if changes.get("minutes") else {}
        )
        lifted |= {"shaping": {}} if str(changes.get("task", self.task)).lower() != str(self.task).lower() else {}
        return self.updated({**lifted, **changes})

    def shaped_task(self) -> str | dict[str, Any]:
        """Return the task that is played in training: `task`, with any `shaping`."""
        return {"format": 1, "name": "Shaped", **self.shaping, "extends": self.task} if self.shaping else self.task

    def with_absolute_paths(self, folder: Path) -> "Config":
        """Return a copy in which the paths of a task file, a saved world and packs are resolved relative to `folder`.

        A task that is a dict is merged with those that it extends, so that a resumed run needs none of them.
        """

        def resolved(name: str) -> str:
            path = folder / name.replace("\\", "/")
            return str(path.resolve()) if path.exists() else name

        terrain = self.env.get("terrain")
        env: dict[str, Any] = (
            {"terrain": resolved(terrain)} if isinstance(terrain, str) and terrain.lower() not in TERRAINS else {}
        )
        if isinstance(packs := self.env.get("packs"), str | list | tuple):
            listed = [packs] if isinstance(packs, str) else packs
            env["packs"] = [resolved(one) if isinstance(one, str) and one else one for one in listed]
        curriculum = [resolved(name) if name.lower().endswith(".toml") else name for name in self.curriculum]
        changes = {"env": env, "curriculum": curriculum}
        if isinstance(self.task, dict):
            task = load_task(self.task, folder, packs_in({**self.env, **env}))
            return self.updated({"task": _without_none(decode_tables(task.tables))} | changes)
        return self.updated(
            {"task": resolved(self.task) if self.task.lower().endswith(".toml") else self.task} | changes
        )

    def to_toml(self) -> bytes:
        """Serialise as a TOML file."""
        import tomli_w  # a checkpoint is played without it

        env = {name: _TOML_NONE if value is None else value for name, value in self.env.items()}
        try:
            return tomli_w.dumps(self.as_table() | {"env": env}).encode()
        except TypeError as error:
            raise ValueError(f"The env's options must be numbers, text or lists. {error}") from None

    def as_table(self) -> dict[str, Any]:
        """Return the settings as a dict, with the format's version."""
        return {"format": FORMAT} | vars(self)


def settings() -> list[dataclasses.Field[Any]]:
    """Return every field of `Config` but the tables `env` and `shaping`."""
    return [setting for setting in dataclasses.fields(Config) if setting.metadata]


def choice_error(what: str, name: str, choices: Iterable[str]) -> ValueError:
    """Return the error for an unknown name. It lists the choices, and suggests the nearest."""
    names = list(choices)
    hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name.lower()[:200], names, n=1))
    return ValueError(f"Unknown {what} {name!r:.200}.{hint} Valid choices: {', '.join(names)}.")


def _without_none(table: dict[str, Any]) -> dict[str, Any]:
    """Return a task's tables without the keys that are None, which TOML cannot write and which mean the default."""
    kept = ((key, value) for key, value in table.items() if value is not None)
    return {key: _without_none(value) if isinstance(value, dict) else value for key, value in kept}


def _normalise_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """Return a dict with its keys in lower case and with underscores. Raise ValueError if two then collide."""
    folded = {name.lower().replace("-", "_"): value for name, value in table.items()}
    if len(folded) < len(table):
        raise ValueError(f"A setting is given twice, in different spellings, among: {', '.join(table)}.")
    return folded


def _checked(setting: dataclasses.Field[Any], value: Any) -> Any:
    """Return a value as the type of the setting's default, or raise ValueError if it is of another or out of range."""
    kind, (least, most) = type(setting.default), setting.metadata["range"]
    value = os.fspath(value) if isinstance(value, os.PathLike) else plain(value)
    if kind is tuple and isinstance(value, list | tuple) and all(isinstance(part, str) for part in value):
        return tuple(part if setting.name == "curriculum" else part.lower() for part in value)
    if (kind is str and isinstance(value, str)) or (setting.name == "task" and isinstance(value, dict)):
        return value
    if kind is bool and isinstance(value, bool):
        return value
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and least <= value <= most
    if kind in (int, float) and is_number and (kind is float or value == math.floor(value)):
        return kind(value)
    wanted = {tuple: "a list of names", str: "text", bool: "true or false", int: "a whole number", float: "a number"}
    bounds = f" of at least {least:,}" if most == 2**62 else f" from {least:,} to {most:,}"
    raise ValueError(f"{setting.name} must be {wanted[kind]}{bounds * (kind in (int, float))}, not {value!r:.80}.")


def presets() -> dict[str, Path]:
    """Return the file of each shipped config, by its name."""
    paths = sorted(Path(str(entry)) for entry in files("voxelgym_configs").iterdir())
    return {path.stem: path for path in paths if path.suffix == ".toml"}


def is_preset(source: str | os.PathLike[str]) -> bool:
    """Return whether `source` is the name of a shipped config."""
    return str(source).lower() in presets()


def from_table(table: Mapping[str, Any]) -> Config:
    """Make a config from a parsed file, which must name a task and have a known format."""
    changes = _normalise_keys(table)
    if (version := changes.pop("format", FORMAT)) != FORMAT:
        advice = " Upgrade voxelgym." * (isinstance(version, int) and version > FORMAT)
        raise ValueError(f"It has format {version!r}, and this voxelgym reads format = {FORMAT}.{advice}")
    if "task" not in changes:
        raise ValueError('It names no task. Add a line such as task = "Gather".')
    return Config().updated(changes)


def from_toml(data: bytes) -> Config:
    """Parse a config file in UTF-8 or UTF-16, with any line endings."""
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    config = from_table(tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n")))
    return config.updated({"env": {name: None for name, value in config.env.items() if value == _TOML_NONE}})


def read_config(source: str | os.PathLike[str]) -> Config:
    """Read a config from a preset's name, a TOML file, or a run's folder."""
    path = presets().get(str(source).lower(), Path(source))
    path = path / "config.toml" if path.is_dir() else path
    if not path.is_file():
        is_name = path == Path(source) and not path.suffix and len(path.parts) == 1
        other_tasks = f"{choice_error('preset', str(source), presets())} For another task, add --task to the nearest."
        raise ValueError(other_tasks if is_name else f"There is no config file {path}.")
    if path.suffix == ".safetensors":
        raise ValueError(f"{path} is a checkpoint. To go on with its run, give its folder, and --resume.")
    with path.open("rb") as stream:
        data = stream.read(_MAX_FILE_BYTES + 1)
    try:
        if len(data) > _MAX_FILE_BYTES:
            raise ValueError(f"A config may hold at most {_MAX_FILE_BYTES:,} bytes.")
        return from_toml(data).with_absolute_paths(path.parent)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from None
