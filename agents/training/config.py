"""What a training run can be told, from a file, a preset or the command line."""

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

from voxelgym.errors import plain

FORMAT = 1
_TOML_NONE: dict[str, Any] = {}  # TOML has no null, so an env option of None is written as an empty table
_LARGEST_FILE = 1 << 20
_OWN_OPTIONS = ("task", "num_envs", "device", "autoreset_mode", "copy", "tasks", "reward_fn", "vectorization_mode")
_TERRAINS = ("natural", "flat", "classic")
_HELD = ("attack", "use", "forward", "back", "left", "right", "jump", "sprint", "sneak")


def _setting(default: Any, meaning: str, least: float = 0, most: float = 2**62) -> Any:
    return field(default=default, metadata={"meaning": meaning, "range": (least, most)})


@dataclass(frozen=True)
class Config:
    task: str = _setting("Gather", "an id, a short name or a task file")
    seed: int = _setting(0, "of the network, the worlds and the actions")
    device: str = _setting("auto", "one of cpu, cuda, cuda:N, or auto for a GPU if there is one")
    steps: int = _setting(10_000_000, "env steps to train for, over all agents and ranks", 1)
    minutes: float = _setting(0.0, "stop after this much training, if that comes first; 0 for no limit")

    num_envs: int = _setting(256, "worlds on each rank", 1, 2**24)
    horizon: int = _setting(32, "decisions that each agent makes between two updates", 1, 4096)
    repeat: int = _setting(1, "env steps for each decision", 1, 32)
    held_actions: tuple[str, ...] = _setting(_HELD, "those that go on through a repeat; noop follows the others")

    width: int = _setting(256, "of the network's layers and its memory", 8, 4096)
    blocks: int = _setting(0, "residual blocks of two layers, before the memory", 0, 64)
    embedding: int = _setting(4, "numbers for each id of a block, an item or a kind", 1, 64)

    learning_rate: float = _setting(3e-3, "at the start; it falls to zero", 0, 1)
    epochs: int = _setting(1, "passes over each rollout", 1, 100)
    minibatches: int = _setting(8, "in a pass", 1, 2**20)
    discount: float = _setting(0.99, "for each decision", 0, 1)
    gae_lambda: float = _setting(0.9, "how far an advantage trusts later rewards over the critic", 0, 1)
    clip: float = _setting(0.2, "how far an update may move an action's probability, as a share", 0, 10)
    entropy_weight: float = _setting(0.01, "of the bonus for a varied policy", 0, 10)
    value_weight: float = _setting(0.5, "of the critic's loss", 0, 100)
    max_grad_norm: float = _setting(0.5, "longer gradients are cut to this length", 1e-6, 1e6)
    reward_scale: float = _setting(1.0, "multiplies rewards for the learner, and not in the logs", 1e-9, 1e9)

    stock_bonus: float = _setting(0.0, "for each kind of item: n of it are worth n / (n + 2) of this", 0, 1e6)
    depth_bonus: float = _setting(0.0, "for each block of descent", 0, 1e6)
    rarity_bonus: float = _setting(0.0, "for an achievement, times -ln of the share of episodes that earn it", 0, 1e6)
    patience: int = _setting(0, "restart a world whose return, with bonuses, stalls for this many steps; 0 for never")

    mixed_precision: bool = _setting(True, "compute in bfloat16 on a GPU of compute capability 8.0 or later")
    cuda_graphs: bool = _setting(True, "replay each decision and each minibatch as one launch")
    checkpoint_seconds: float = _setting(60.0, "between checkpoints")
    videos: int = _setting(1, "films of the policy on a test seed, spread over the run", 0, 1000)

    env: Mapping[str, Any] = field(default_factory=dict)  # options of gym.make_vec

    def __post_init__(self) -> None:
        for setting in settings():
            object.__setattr__(self, setting.name, _checked(setting, getattr(self, setting.name)))
        if not isinstance(self.env, Mapping):
            raise ValueError(f"env must be a table of the env's options, not {self.env!r:.80}.")
        env = {name: str(Path(v).absolute()) if isinstance(v, os.PathLike) else v for name, v in self.env.items()}
        object.__setattr__(self, "env", plain(env))
        for name in self.env.keys() & _OWN_OPTIONS:
            hint = "Set it outside [env]" if hasattr(self, name) else "The trainer sets it"
            raise ValueError(f"{name} cannot be among the env's options. {hint}.")

    def updated(self, changes: Mapping[str, Any]) -> "Config":
        """The env's options are changed one by one."""
        names, changes = [setting.name for setting in dataclasses.fields(self)], _folded(changes)
        for name in changes.keys() - names:
            raise unknown("setting", name, names)
        if isinstance(changes.get("env"), Mapping):
            changes["env"] = {**self.env, **_folded(changes["env"])}
        return dataclasses.replace(self, **changes)

    def with_flags(self, changes: Mapping[str, Any]) -> "Config":
        """Whoever gives one of the two limits does not expect the other to end the run first."""
        lifted = {"minutes": 0} if "steps" in changes else {"steps": 2**62} if changes.get("minutes") else {}
        return self.updated({**lifted, **changes})

    def found_from(self, folder: Path) -> "Config":
        """With the whole path of a task file or a saved world that it names from there."""

        def whole(name: str) -> str:
            path = folder / name.replace("\\", "/")
            return str(path.resolve()) if path.exists() else name

        terrain = self.env.get("terrain")
        env = {"terrain": whole(terrain)} if isinstance(terrain, str) and terrain.lower() not in _TERRAINS else {}
        return self.updated(
            {"task": whole(self.task) if self.task.lower().endswith(".toml") else self.task, "env": env}
        )

    def to_toml(self) -> bytes:
        import tomli_w  # a checkpoint is played without it

        env = {name: _TOML_NONE if value is None else value for name, value in self.env.items()}
        try:
            return tomli_w.dumps(self.as_table() | {"env": env}).encode()
        except TypeError as error:
            raise ValueError(f"The env's options must be numbers, text or lists. {error}") from None

    def as_table(self) -> dict[str, Any]:
        return {"format": FORMAT} | vars(self)


def settings() -> list[dataclasses.Field[Any]]:
    """Every field but `env`."""
    return [setting for setting in dataclasses.fields(Config) if setting.metadata]


def unknown(what: str, name: str, choices: Iterable[str]) -> ValueError:
    names = list(choices)
    hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name.lower()[:200], names, n=1))
    return ValueError(f"Unknown {what} {name!r:.200}.{hint} Valid choices: {', '.join(names)}.")


def _folded(table: Mapping[str, Any]) -> dict[str, Any]:
    folded = {name.lower().replace("-", "_"): value for name, value in table.items()}
    if len(folded) < len(table):
        raise ValueError(f"A setting is given twice, in different spellings, among: {', '.join(table)}.")
    return folded


def _checked(setting: dataclasses.Field[Any], value: Any) -> Any:
    kind, (least, most) = type(setting.default), setting.metadata["range"]
    value = os.fspath(value) if isinstance(value, os.PathLike) else plain(value)
    if kind is tuple and isinstance(value, list | tuple) and all(isinstance(part, str) for part in value):
        return tuple(part.lower() for part in value)
    if kind is str and isinstance(value, str):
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
    paths = sorted(Path(str(entry)) for entry in files("voxelgym_configs").iterdir())
    return {path.stem: path for path in paths if path.suffix == ".toml"}


def is_preset(source: str | os.PathLike[str]) -> bool:
    return str(source).lower() in presets()


def from_table(table: Mapping[str, Any]) -> Config:
    changes = _folded(table)
    if (version := changes.pop("format", FORMAT)) != FORMAT:
        advice = " Upgrade voxelgym." * (isinstance(version, int) and version > FORMAT)
        raise ValueError(f"It has format {version!r}, and this voxelgym reads format = {FORMAT}.{advice}")
    if "task" not in changes:
        raise ValueError('It names no task. Add a line such as task = "Gather".')
    return Config().updated(changes)


def from_toml(data: bytes) -> Config:
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    config = from_table(tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n")))
    return config.updated({"env": {name: None for name, value in config.env.items() if value == _TOML_NONE}})


def read_config(source: str | os.PathLike[str]) -> Config:
    """From a preset's name, a TOML file, or a run's folder."""
    path = presets().get(str(source).lower(), Path(source))
    path = path / "config.toml" if path.is_dir() else path
    if not path.is_file():
        is_name = path == Path(source) and not path.suffix and len(path.parts) == 1
        other_tasks = f"{unknown('preset', str(source), presets())} For another task, add --task to the nearest."
        raise ValueError(other_tasks if is_name else f"There is no config file {path}.")
    if path.suffix == ".safetensors":
        raise ValueError(f"{path} is a checkpoint. To go on with its run, give its folder, and --resume.")
    with path.open("rb") as stream:
        data = stream.read(_LARGEST_FILE + 1)
    try:
        if len(data) > _LARGEST_FILE:
            raise ValueError(f"A config may hold at most {_LARGEST_FILE:,} bytes.")
        return from_toml(data).found_from(path.parent)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from None
