"""The "keyboard" action space: MineRL's keys and camera as a Dict, and its conversion to the rows that kernels read."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from voxelgym.api.step_results import to_numpy
from voxelgym.backends.base import Backend
from voxelgym.errors import check_choice, check_float, check_int
from voxelgym.state.entity import HOTBAR_SLOTS
from voxelgym.state.keyboard import KEYBOARD_COLUMNS, MAX_TURN, TURN_UNITS, Key
from voxelgym.state.task import Head, Verb
from voxelgym.tasks.actions import BUTTONS, CONTROLS, encode
from voxelgym.tasks.env_config import EnvConfig

CAMERA = "camera"
_ITEM_KEYS = tuple(verb.name.lower() for verb in Verb if verb >= Verb.CRAFT)
KEY_NAMES = (  # by `Key`
    *(key.name.lower() for key in Key if key < Key.HOTBAR),
    *(f"hotbar.{1 + slot}" for slot in range(HOTBAR_SLOTS)),
    *("ESC", "pickItem", "swapHands", *_ITEM_KEYS, "amount", "message"),
)


class KeyboardSpace(spaces.Dict):
    """A Dict space with MineRL's two names for the action that does nothing."""

    def no_op(self) -> dict[str, np.ndarray]:
        """Return a new action in which no key is pressed and the camera is still."""
        return {name: np.zeros(part.shape or (), part.dtype) for name, part in self.spaces.items()}

    noop = no_op


def no_actions(space: Any) -> Any:
    """Return the action whose every choice is 0, for any of the envs' action spaces."""
    return space.no_op() if isinstance(space, KeyboardSpace) else np.zeros(space.shape, np.int64)


def batched(space: Any) -> Any:
    """Return a space from Gymnasium's `batch_space`, with `no_op` put back if it is a keyboard's."""
    return KeyboardSpace(space.spaces) if isinstance(space, spaces.Dict) else space


def whole_rows(xp: Any, choices: Any, camera: Any) -> Any:
    """Join float32 `choices` (..., keys) and `camera` (..., 2) into rows, still float32. `xp` is the array library.

    A value that is negative, fractional, too large or NaN becomes -1, for the kernel to refuse.
    """
    turns = xp.concatenate([camera, -camera], axis=-1)
    values = xp.concatenate([choices, xp.round(xp.where(turns < 0, 0.0, turns) * TURN_UNITS)], axis=-1)
    return xp.where((values == xp.round(values)) & (values >= 0) & (values <= MAX_TURN * TURN_UNITS), values, -1.0)


class Keyboard:
    """The keyboard actions of one env.

    Attributes:
        sizes: The number of values that each column of a row can have.
    """

    def __init__(self, config: EnvConfig) -> None:
        self._config = config
        self.sizes = np.full(KEYBOARD_COLUMNS, 2)
        self.sizes[Key.CRAFT : Key.AMOUNT] = len(config.file.item_choices)
        self.sizes[Key.MESSAGE], self.sizes[Key.TURN_DOWN :] = 1 + config.options.messages, MAX_TURN * TURN_UNITS + 1
        self._columns = {name: at for at, name in enumerate(KEY_NAMES) if at != Key.MESSAGE or config.options.messages}

    def space(self) -> KeyboardSpace:
        """Return a new copy of one agent's space."""
        parts: dict[str, Any] = {name: spaces.Discrete(int(self.sizes[at])) for name, at in self._columns.items()}
        return KeyboardSpace(parts | {CAMERA: spaces.Box(-MAX_TURN, MAX_TURN, (2,), np.float32)})

    def action(self, controls: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """Return one agent's action for named controls, as the envs' `action` takes them, or raise ValueError."""
        action = self.actions_of(np.zeros(KEYBOARD_COLUMNS, np.int64))
        for given, value in controls.items():
            name = check_choice("control", given, (*CONTROLS, "hotbar"))
            if value is None:
                continue
            if name in ("pitch", "yaw"):
                action[CAMERA][int(name == "yaw")] = check_float(name, value, -MAX_TURN, MAX_TURN)
            elif name == "hotbar":
                action[f"hotbar.{check_int(name, value, 1, HOTBAR_SLOTS)}"][...] = 1
            else:
                choice = self._choice(name, value)
                action[name][...] = choice
        return action

    def _choice(self, name: str, value: Any) -> int:
        """Return the value of a key for a control's value, such as True, "planks" or "stack"."""
        config = self._config
        heads = encode(config.content, {name: value}, config.file.item_choices, config.options.messages)
        return int(any(heads)) if name in BUTTONS else heads[Head.ITEM] if name in _ITEM_KEYS else max(heads)

    def actions_of(self, rows: np.ndarray, dtype: type = np.int64) -> dict[str, np.ndarray]:
        """Return the actions that would give these rows, with keys of this dtype."""
        turns = rows[..., Key.TURN_DOWN : Key.TURN_UP] - rows[..., Key.TURN_UP :]
        keys: dict[str, np.ndarray] = {name: np.array(rows[..., at], dtype) for name, at in self._columns.items()}
        return keys | {CAMERA: (turns / TURN_UNITS).astype(np.float32)}

    def rows(self, actions: Any, shape: tuple[int, ...], backend: Backend) -> Any:
        """Return actions as int64 rows of shape (*shape, KEYBOARD_COLUMNS), or raise ValueError.

        The values of a tensor on a GPU are not read here, which would make the host wait: the kernel checks them.
        """
        table, unread = self.split(actions, shape, backend.holds)
        if not unread:
            return whole_rows(np, table[..., :-2], table[..., -2:]).astype(np.int64)
        import torch

        table = backend.send(table) if len(unread) < len(actions) else backend.zeros(table.shape, np.float32)
        given = {name: tensor.detach().to(table.device) for name, tensor in unread.items()}
        columns = [given.get(name) for name in KEY_NAMES]
        # Tensors of one dtype are stacked in one launch, so the keys that are missing take that of the others.
        dtype = next((column.dtype for column in columns if column is not None), torch.int64)
        zero = torch.zeros(shape, dtype=dtype, device=table.device)
        choices = torch.stack([zero if column is None else column for column in columns], -1).float() + table[..., :-2]
        return whole_rows(torch, choices, given.get(CAMERA, table[..., -2:]).float()).long()

    def split(
        self, actions: Any, shape: tuple[int, ...], is_on_device: Callable[[Any], bool]
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Check the names and shapes of actions, and the values that are on the host, or raise ValueError.

        Returns:
            Those values as float32 of shape (*shape, keys + 2), with the camera last and 0 for any other key; and the
            arrays that are on a device, by name.
        """
        if not isinstance(actions, Mapping):
            example = '{"forward": 1, "camera": [0, 5]}' if not shape else f"each key's array of shape {shape}"
            raise ValueError(f"Keyboard actions are one dict, such as {example}, not {actions!r:.80}.")
        table, unread = np.zeros((*shape, len(KEY_NAMES) + 2)), {}
        for name, value in actions.items():
            if name not in self._columns and name != CAMERA:
                name = check_choice("key", name, (CAMERA, *self._columns))
            on_device = is_on_device(value)
            array = value if on_device else self._numbers(name, value)
            wanted = (*shape, 2) if name == CAMERA else shape
            if array.shape != wanted and (shape or array.shape != (1, *wanted)):  # VPT gives one agent a batch of one
                raise ValueError(f"The key {name!r} has shape {wanted}, not {tuple(array.shape)}.")
            if on_device:
                unread[name] = array
            else:
                table[..., slice(-2, None) if name == CAMERA else self._columns[name]] = array.reshape(wanted)
        if len(unread) == len(actions):  # a large batch on a GPU must not wait for checks of zeros
            return np.broadcast_to(np.float32(0), table.shape), unread
        self._check_values(table)
        return table.astype(np.float32), unread

    def _numbers(self, name: str, value: Any) -> np.ndarray:
        """Return a key's value as an array of numbers. Items may be named, with "none" for no item, as in MineRL."""
        try:
            array = value if type(value) is np.ndarray and value.dtype.kind != "O" else to_numpy(value)
        except ValueError:
            raise ValueError(f"The key {name!r} takes one array, not {value!r:.80}.") from None
        if array.dtype.kind == "U" and (name in _ITEM_KEYS or name == "amount"):
            words, places = np.unique(array, return_inverse=True)
            choices = [0 if word.lower() == "none" else self._choice(name, word) for word in words.tolist()]
            return np.array(choices)[places].reshape(array.shape)
        if array.dtype.kind not in "biuf":
            raise ValueError(f"The key {name!r} takes numbers, not {value!r:.80}.")
        return array

    def _check_values(self, table: np.ndarray) -> None:
        choices, camera = table[..., :-2], table[..., -2:]
        if not (valid := np.abs(camera) <= MAX_TURN).all():
            *row, axis = np.argwhere(~valid)[0].tolist()
            turn = f"The camera's {('pitch', 'yaw')[axis]} {camera[(*row, axis)]:g}{owner_phrase(row)}"
            raise ValueError(f"{turn} is not from -{MAX_TURN} to {MAX_TURN} degrees.")
        if not (
            valid := (choices >= 0) & (choices < self.sizes[: len(KEY_NAMES)]) & (choices == choices.round())
        ).all():
            *row, at = np.argwhere(~valid)[0].tolist()
            allowed = "0 or 1" if self.sizes[at] == 2 else f"a whole number from 0 to {self.sizes[at] - 1}"
            raise ValueError(
                f"The key {KEY_NAMES[at]!r}{owner_phrase(row)} must be {allowed}, not {choices[(*row, at)]:g}."
            )


def owner_phrase(row: Sequence[int]) -> str:
    """Return the words of a message that name an action's world and agent, given as many of those as it has."""
    return "".join(f" {words} {index}" for words, index in zip(("for world", "and agent"), row, strict=False))
