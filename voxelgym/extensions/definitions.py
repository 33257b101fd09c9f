"""The decorators of `voxelgym.ext`, which mark a plain function as a sensor, a reward or a tick rule."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any, Literal

import cloudpickle
import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, DTypeLike

from voxelgym.errors import check_choice, check_int, is_sequence, plain
from voxelgym.sensors.registry import PRESETS, SENSORS

_PARAMETERS = {"sensor": ("world", "player", "out"), "reward": ("world", "player"), "on_tick": ("world",)}
_DTYPES = "float32", "float64", "uint8", "int8", "int16", "int32", "int64", "bool"
MAX_SENSOR_SIZE = 1 << 20  # numbers for one agent
MAX_EXTENSIONS = 32


@dataclass(frozen=True, eq=False, repr=False)
class Extension:
    """A function that `ext.sensor`, `ext.reward` or `ext.on_tick` has marked, for the env option `extensions`.

    Attributes:
        kind: "sensor", "reward" or "on_tick".
        name: The function's name, unless a sensor was given another. It is the sensor's key in the observation.
        py_func: The function itself.
        space: A sensor's space for one agent, or None.
    """

    kind: Literal["sensor", "reward", "on_tick"]
    name: str
    py_func: Callable[..., Any]
    space: Box | None = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the function, as another extension may."""
        return self.py_func(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<ext.{self.kind} {self.name}>"

    def __deepcopy__(self, memo: Any) -> "Extension":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the function by value: its own name stands for this object, or is local to a script or a closure."""
        return _unpickled, (cloudpickle.dumps((self.kind, self.name, self.py_func, self.space)),)


def _unpickled(fields: bytes) -> Extension:
    return Extension(*cloudpickle.loads(fields))


def _marked(kind: Any, function: Any, name: str | None = None, space: Box | None = None) -> Extension:
    function, wanted = getattr(function, "py_func", function), _PARAMETERS[kind]
    if not isinstance(function, FunctionType):
        raise TypeError(f"ext.{kind} takes a plain function, not {function!r:.80}. A closure can hold its settings.")
    try:
        inspect.signature(function).bind(*wanted)
    except TypeError:
        where = f"{function.__code__.co_filename}, line {function.__code__.co_firstlineno}"
        raise TypeError(f"{where}: ext.{kind} needs a function of ({', '.join(wanted)}).") from None
    return Extension(kind, name or function.__name__, function, space)


def _range_of(dtype: np.dtype) -> tuple[float, float]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (0, 1) if dtype.kind == "b" else (-np.inf, np.inf)


def _bound(what: str, given: ArrayLike | None, default: float, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Return `low` or `high` as an array. An infinity stands for the dtype's limit on its side."""
    least, most = _range_of(dtype)
    try:
        values = np.broadcast_to(np.array(default if given is None else plain(given), object), shape)
        values = np.where(values == -math.inf, least, np.where(values == math.inf, most, values))
        if ((values >= least) & (values <= most)).all():
            return values.astype(dtype)
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{what} must be a number that {dtype} holds, or an array {shape} of them, not {given!r:.80}.")


def sensor(
    shape: int | Sequence[int] = (1,),
    dtype: DTypeLike = "float32",
    low: ArrayLike | None = None,
    high: ArrayLike | None = None,
    name: str | None = None,
) -> Callable[[Callable[..., None]], Extension]:
    """Return a decorator that makes `function(world, player, out)` a sensor.

    It runs for each agent after each step and reset. `out` is an array of zeros, which it sets a number at a time.

    Args:
        shape: The shape of `out`, and of one agent's observation.
        dtype: float32, float64, uint8, int8, int16, int32, int64 or bool.
        low: The least value, for the observation space. Values are not clipped to it. By default, the dtype's least.
        high: The greatest value, likewise.
        name: Its key in the observation and in the option `obs`. By default, the function's name.

    Returns:
        The decorator, which returns an `Extension`.

    Raises:
        ValueError: These do not make a Box, or the name is that of a built-in sensor.
        TypeError: What it decorates is not a plain function of three parameters.
    """
    if isinstance(shape, FunctionType):
        raise TypeError("ext.sensor takes the sensor's shape first, as in @ext.sensor(shape=(1,)).")
    given: Any = shape if is_sequence(shape) else [shape]
    sides = tuple(check_int("A side of shape", one, 1, MAX_SENSOR_SIZE) for one in given)
    if not sides or math.prod(sides) > MAX_SENSOR_SIZE:
        raise ValueError(
            f"A sensor has at least one axis and up to {MAX_SENSOR_SIZE:,} numbers, not the shape {sides}."
        )
    kind = np.dtype(check_choice("dtype", np.dtype(dtype).name, _DTYPES))
    least, most = _range_of(kind)
    space = Box(_bound("low", low, least, sides, kind), _bound("high", high, most, sides, kind), sides, kind.type)

    def decorate(function: Callable[..., None]) -> Extension:
        marked = _marked("sensor", function, name, space)
        if not str(marked.name).isidentifier() or marked.name.lower() in (*SENSORS, *PRESETS):
            raise ValueError(f"A sensor cannot be named {marked.name!r}: give it a word of its own with name=.")
        return marked

    return decorate


def reward(function: Callable[..., float]) -> Extension:
    """Make `function(world, player)` a reward. Its result is added to the task's, for each agent after each step.

    Args:
        function: It returns a number, and cannot change the world.

    Returns:
        An `Extension`, for the env option `extensions`.

    Raises:
        TypeError: It is not a plain function of two parameters.
    """
    return _marked("reward", function)


def on_tick(function: Callable[..., None]) -> Extension:
    """Make `function(world)` a rule of the game. It runs in each tick, after entities move and before deaths count.

    Args:
        function: It returns nothing, and is the only kind of extension that may change the world.

    Returns:
        An `Extension`, for the env option `extensions`.

    Raises:
        TypeError: It is not a plain function of one parameter.
    """
    return _marked("on_tick", function)


def check_extensions(name: str, value: Any) -> tuple[Extension, ...]:
    """Check the option `extensions`, and return them in order."""
    given = [value] if isinstance(value, Extension) else () if value is None else value
    if not is_sequence(given) or len(given) > MAX_EXTENSIONS or not all(isinstance(one, Extension) for one in given):
        raise ValueError(
            f"{name} must be a list of up to {MAX_EXTENSIONS} functions under ext.sensor, ext.reward or ext.on_tick, "
            f"not {value!r:.80}."
        )
    names = [one.name.lower() for one in given if one.kind == "sensor"]
    if repeated := next((one for one in names if names.count(one) > 1), None):
        raise ValueError(f"Two sensors in {name} are named {repeated!r}: give one another with ext.sensor(name=...).")
    return tuple(given)
