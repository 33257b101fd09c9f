"""The base class of the single, vector and PettingZoo envs: options, spaces, action validation and action masks."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded

from voxelgym.api.callbacks import CALLBACK_NAMES, Callbacks
from voxelgym.api.keyboard import Keyboard, owner_phrase
from voxelgym.api.registry import TaskSource, load_task
from voxelgym.api.step_results import to_numpy
from voxelgym.api.text_observation import text_space
from voxelgym.backends.base import Backend
from voxelgym.batch.batch import Batch
from voxelgym.batch.content_view import ContentView, content_view
from voxelgym.batch.locking import synchronized
from voxelgym.errors import UnknownOptionError, check_choice, check_int, choice_error, plain, require, scalar
from voxelgym.render.env_render import EnvRenderer
from voxelgym.sensors.registry import TEXT
from voxelgym.state.task import Head, Task, Verb
from voxelgym.tasks.actions import encode
from voxelgym.tasks.env_config import EnvConfig
from voxelgym.tasks.files.packs import packs_in
from voxelgym.tasks.options import Options

_INT64, _UINT64 = np.dtype(np.int64), np.dtype(np.uint64)
METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 20}
OPTION_NAMES = tuple(field.name for field in dataclasses.fields(Options))


def make_config(task: TaskSource, options: Mapping[str, Any], max_steps: int | None = None) -> EnvConfig:
    """Load a task and apply the user's options to it. Raise UnknownOptionError for a name that is not an option."""
    for name in options:
        if name.lower() not in OPTION_NAMES:
            raise UnknownOptionError(
                f"{choice_error('option', name, OPTION_NAMES)} The env got an unexpected keyword argument {name!r}."
            )
    file = load_task(task, packs=packs_in(options))
    others = {name: value for name, value in options.items() if name.lower() != "packs"}
    return EnvConfig(file, file.options.updated(others), max_steps)


def cameras_for(config: EnvConfig, backend: Backend) -> Callable[[Batch], None] | None:
    """Return the function that fills the camera sensors with OpenGL for renderer="gl", and otherwise None."""
    if not config.sensor_set.has_camera or config.sensor_set.casts_rays:
        return None
    if not backend.on_host:
        raise ValueError('renderer="gl" draws from worlds on the CPU. On CUDA use "raycast", which is far faster.')
    require("moderngl", 'renderer="gl"', "gl")
    from voxelgym.render.gl.camera_sensors import GLCameras

    return GLCameras()


def checked_render_mode(mode: Any, metadata: Mapping[str, Any]) -> str | None:
    """Return a render mode that is None or is listed in the env's metadata, or raise ValueError."""
    if (mode := scalar(mode)) is not None and mode not in metadata["render_modes"]:
        raise choice_error("render_mode", mode, [None, *metadata["render_modes"]])
    return mode


def checked_step_limit(what: str, limit: Any) -> int | None:
    """Return a positive step limit, or None for no limit, which Gymnasium also writes as -1."""
    return None if plain(limit) in (None, -1) else check_int(what, limit, 1, 2**62)


def options_of(config: EnvConfig) -> dict[str, Any]:
    """Return a task's options as a dict, with a saved map and content packs given by their paths."""
    packs = tuple(pack.folder for pack in config.content.packs)
    return vars(config.options) | {"packs": packs} | ({"terrain": config.map.source} if config.map else {})


def _are_plain_choices(actions: Any, rows: tuple[int, ...], sizes: np.ndarray) -> bool:
    """Return whether these are valid discrete actions in the usual form, an int64 array, by a test that is quick."""
    if type(actions) is not np.ndarray or actions.dtype != _INT64 or actions.shape != rows or sizes.ndim:
        return False
    unsigned = actions.view(_UINT64)
    return bool(unsigned.item(unsigned.argmax()) < sizes.item())


@synchronized
class TaskInterface:
    """The part of an env that its task determines: spaces, the names of actions and items, and action encoding."""

    _FIXED = frozenset({*OPTION_NAMES, *CALLBACK_NAMES, "task", "max_episode_steps"})  # these cannot be set later
    _WHILE_PENDING = (
        *("action", "action_names", "achievement_names", "content", "item_names", "options", "task_ids"),
        "task_limits",
    )

    _batch: Batch
    _callbacks: Callbacks
    _keyboard: Keyboard | None = None  # an env that an earlier version pickled has no such attribute
    _renderer: EnvRenderer
    metadata: dict[str, Any]

    def __setattr__(self, name: str, value: Any) -> None:
        """Set an attribute, but refuse an option, which would have no effect. Users' subclasses are exempt."""
        if name in self._FIXED and "_batch" in vars(self) and type(self).__module__.startswith("voxelgym."):
            if not hasattr(self, name) or getattr(self, name) != value:
                raise self._fixed_option_error(name)
        elif name == "render_mode":
            value = checked_render_mode(value, self.metadata)
        elif name == "spec" and isinstance(value, EnvSpec):  # so that `spec.to_json()` works
            value.kwargs = plain(value.kwargs)
        super().__setattr__(name, value)

    @staticmethod
    def _fixed_option_error(name: str) -> ValueError:
        return ValueError(
            f"{name} is fixed when the env is made. Make a new env, or give a batch several tasks and call set_tasks()."
        )

    def _free_memory(self) -> None:
        self._batch.close()
        self._renderer = EnvRenderer(self._batch)

    def _attach_batch(self, batch: Batch) -> None:
        """Store the batch, and derive the spaces, the info keys and the frame rate from it."""
        config = batch.config
        self._batch, self._renderer = batch, EnvRenderer(batch)
        self._keyboard = Keyboard(config) if config.options.actions == "keyboard" else None
        sizes = len(config.action_names) if config.discrete else config.head_sizes
        self._action_sizes = self._keyboard.sizes if self._keyboard else np.array(sizes)
        self.agent_observation_space = self._make_observation_space()
        self.agent_action_space = self._make_action_space()
        self._info_keys = self._list_info_keys()
        fps = config.ticks_per_second / config.options.ticks_per_step
        self.metadata = self.metadata | {"render_fps": int(fps) if fps.is_integer() else fps}

    def _list_info_keys(self) -> list[str]:
        """Return the buffers that `info` holds with the batch's present tasks."""
        tasks = self._batch.configs
        optional = {
            "success": tasks.has_success or tasks.first.extension_set.can_end_episodes,
            "achievements": tasks.achievements,
            "task": len(tasks) > 1,
            "trial": tasks.has_trials,
        }
        return ["seed", "overflow", *(key for key, present in optional.items() if present)]

    @property
    def action_names(self) -> list[str]:
        """The name of each "discrete" action, indexed by its number."""
        return list(self._batch.config.action_names)

    @property
    def options(self) -> dict[str, Any]:
        """A copy of the options in force, whether given or the task's defaults. With several tasks, the first's."""
        return options_of(self._batch.configs[0])

    @property
    def content(self) -> ContentView:
        """The task's blocks, items and recipes, read-only; for a batch of several tasks, the first's."""
        return content_view(self._batch.configs[0])

    @property
    def task_ids(self) -> list[str]:
        """The ids of the env's tasks. In a batch of several, `info["task"]` is an index into this list."""
        return list(self._batch.configs.ids)

    @property
    def task_limits(self) -> dict[str, Any]:
        """The task file's `max_steps` (or None), `trials`, `pitch_limit` and `digging`; of several, the first's."""
        file = self._batch.configs[0].file
        task = Task.from_buffer_copy(file.task)
        limits = {"max_steps": file.max_steps, "trials": file.trials or 1}
        return limits | {"pitch_limit": task.pitch_limit, "digging": not task.no_digging}

    @property
    def item_names(self) -> list[str | None]:
        """The item that each element of the `inventory` sensor counts, or None where an id is unused."""
        return [self._batch.config.content.item_names.get(item) for item in self._batch.config.counted_items]

    @property
    def achievement_names(self) -> list[str]:
        """The name of each element of `info["achievements"]`."""
        return list(self._batch.configs.achievements)

    def action(self, **controls: Any) -> Any:
        """Encode one agent's action for `actions="multi"` or `"keyboard"`, as in `action(forward=True, yaw=15)`.

        Args:
            **controls: What to do. With none, the result is the no-op. `forward`, `back`, `left`, `right`, `jump`,
                `sneak`, `sprint`, `attack`, `use` and `drop` are bools. `yaw` and `pitch` are turns in degrees.
                `craft`, `equip`, `wear`, `place`, `smelt`, `store` and `take` each take an item. `amount` is "one" or
                "stack". `message` is a number, in a task that has messages. With "keyboard" actions, a turn is any
                angle from -180 to 180, and `hotbar` is a slot from 1 to 9.

        Returns:
            An int64 array of shape (heads,), with the choice on each head of the action space. For "keyboard" actions,
            a dict with every key of the space.

        Raises:
            ValueError: A control is unknown, has a value that cannot be encoded, or conflicts with another.
        """
        if self._keyboard:
            return self._keyboard.action(controls)
        config = self._batch.config
        return np.array(encode(config.content, controls, config.file.item_choices, config.options.messages), np.int64)

    def _action_masks(self) -> Any:
        """Return bools of shape (agents, choices), for MaskablePPO. For "multi", the heads are concatenated."""
        batch = self._batch
        if self._keyboard:
            raise ValueError('"keyboard" actions have a continuous camera, and so no mask: use the sensor item_mask.')
        if batch.config.discrete:
            return batch.sense("action_mask")[0] != 0
        (possible,) = batch.sense("item_mask")
        masks = ~batch.backend.zeros([len(possible), self._action_sizes.sum()], bool)
        starts = np.cumsum([0, *self._action_sizes])
        masks[:, starts[Head.VERB] + Verb.CRAFT : starts[Head.ITEM]] = (possible != 0).any(2)
        masks[:, starts[Head.ITEM] + 1 : starts[Head.AMOUNT]] = (possible != 0).any(1)[:, 1:]
        return masks

    def _make_observation_space(self) -> spaces.Space[Any]:
        config = self._batch.config
        parts = spaces.Dict(
            [(name, text_space(config) if name == TEXT else config.space_of(name)) for name in config.sensors]
        )
        if config.options.obs == "flat":
            flat: Any = spaces.flatten_space(parts)
            return spaces.Box(flat.low.astype(np.float32), flat.high.astype(np.float32))
        return parts[config.sensors[0]] if config.options.obs in ("rgb", TEXT) else parts

    def _make_action_space(self) -> spaces.Space[Any]:
        if self._keyboard:
            return self._keyboard.space()
        if self._batch.config.discrete:
            return spaces.Discrete(int(self._action_sizes))
        return spaces.MultiDiscrete(self._action_sizes)

    def _require_start(self, what: str) -> None:
        """Raise ResetNeeded before the first reset, or ClosedError after `close`. `what` names the refused call."""
        if not self._batch.started:
            self._batch.check_open()
            raise ResetNeeded(f"Call reset() before {what}.")
        if not self._batch.backend.on_host:
            self._refuse_graph_capture(what)

    def _refuse_graph_capture(self, what: str) -> None:
        """Raise RuntimeError if the user is capturing a CUDA graph, whose replays would skip the host's work."""
        if not self._batch.backend.on_host and self._batch.backend.is_capturing():
            raise RuntimeError(
                f"A CUDA graph cannot capture {what}: its replays would skip the host's part, such as growing the "
                "worlds' memory. Capture only your policy, and call the env between replays. A step is already a graph."
            )

    def _checked_actions(self, actions: Any, rows: tuple[int, ...]) -> Any:
        """Return actions as an integer array whose shape starts with `rows`, or raise ValueError.

        The values of a tensor on a GPU are not read here, which would make the host wait: the kernel checks them.
        """
        if self._keyboard:
            return self._keyboard.rows(actions, rows, self._batch.backend)
        if _are_plain_choices(actions, rows, self._action_sizes):
            return actions
        on_device = self._batch.backend.holds(actions)
        array = actions if on_device else to_numpy(actions)
        if not on_device and array.dtype.kind == "U" and self._batch.config.discrete:
            names = self.action_names
            numbers = [names.index(check_choice("action", name.strip(), names)) for name in array.ravel().tolist()]
            array = np.reshape(numbers, array.shape)
        shape, mode = rows + self._action_sizes.shape, self._batch.config.options.actions
        if tuple(array.shape) != shape:
            has_heads = mode == "discrete" and array.ndim > len(rows)
            hint = ' What action() encodes needs actions="multi".' if has_heads else ""
            hint = ' A dict of keys needs actions="keyboard".' if isinstance(actions, Mapping) else hint
            raise ValueError(f"{mode.title()} actions have shape {shape}, not {tuple(array.shape)}.{hint}")
        is_whole = "int" in str(array.dtype) if on_device else array.dtype.kind in "iu"
        if not is_whole:
            hint = ' A dict of keys needs actions="keyboard".' * isinstance(actions, Mapping)
            raise ValueError(f"Actions must be integers, not {actions!r:.80} of type {array.dtype}.{hint}")
        if not on_device and (wrong := (array < 0) | (array >= self._action_sizes)).any():
            raise ValueError(self._out_of_range(array, tuple(np.argwhere(wrong)[0]), len(rows)))
        return array

    def _out_of_range(self, actions: np.ndarray, place: tuple[int, ...], axes: int) -> str:
        """Return the message for the bad action at `place`, whose first `axes` entries are its world and agent."""
        where = owner_phrase(place[:axes])
        if self._batch.config.discrete:
            names = ", ".join(f"{number} {name}" for number, name in enumerate(self.action_names[:30]))
            more = ", and more in action_names" if len(self.action_names) > 30 else ""
            return f"The action {actions[place]}{where} is not from 0 to {self._action_sizes - 1}: {names}{more}."
        head = Head(place[-1])
        return (
            f"The {head.name.lower()} choice {actions[place]}{where} is not from 0 to {self._action_sizes[head] - 1}."
        )
