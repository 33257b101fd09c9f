"""Spaces with the attributes of gymnax's. Their methods work inside `jax.jit`."""

from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces as gymnasium_spaces


class _Space:
    """The methods that all spaces have."""

    def sample(self, key: jax.Array) -> Any:
        """Draw one value, uniformly if the space is bounded.

        Args:
            key: A random key.

        Returns:
            An array of the space's shape, or a dict of arrays.
        """
        if isinstance(self, Dict):
            keys = jax.random.split(key, len(self.spaces))
            return {name: space.sample(one) for (name, space), one in zip(self.spaces.items(), keys, strict=True)}
        low, high, shape, dtype = self._box()
        if np.dtype(dtype).kind != "f":
            ends = (np.clip(end, -(2**31), 2**31 - 1).astype(np.int32) for end in (low, np.add(high, 1.0)))
            return jax.random.randint(key, shape, *ends).astype(dtype)
        least = np.where(np.isfinite(low), low, np.minimum(high, 0) - 1)
        return jax.random.uniform(key, shape, dtype, least, np.where(np.isfinite(high), high, np.maximum(least, 0) + 1))

    def contains(self, value: Any) -> jax.Array:
        """Test whether a value, or every value of a batch, is within the bounds.

        Args:
            value: An array whose last axes have the space's shape, or a dict of such arrays.

        Returns:
            One bool.
        """
        if isinstance(self, Dict):
            return jnp.stack([space.contains(value[name]) for name, space in self.spaces.items()]).all()
        low, high, _, _ = self._box()
        return ((jnp.asarray(value) >= low) & (jnp.asarray(value) <= high)).all()

    def _box(self: Any) -> tuple[Any, Any, tuple[int, ...], Any]:
        """Return the inclusive bounds, the shape and the dtype of a space that is not a `Dict`."""
        if isinstance(self, Box):
            return self.low, self.high, self.shape, self.dtype
        return 0, (self.n if isinstance(self, Discrete) else self.nvec) - 1, self.shape, self.dtype


@dataclass(frozen=True)
class Discrete(_Space):
    """The int32 numbers from 0 to `n` - 1.

    Args:
        n: The number of choices.
    """

    n: int
    shape: ClassVar[tuple[int, ...]] = ()
    dtype: ClassVar[np.dtype] = np.dtype(np.int32)


@dataclass(frozen=True, eq=False)
class MultiDiscrete(_Space):
    """A row of int32 choices, one on each head.

    Args:
        nvec: The number of choices on each head.
    """

    nvec: np.ndarray
    dtype: ClassVar[np.dtype] = np.dtype(np.int32)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one action, which is (heads,)."""
        return self.nvec.shape


@dataclass(frozen=True, eq=False)
class Box(_Space):
    """Arrays whose elements have inclusive bounds.

    Args:
        low: The least value of each element.
        high: The greatest.
        shape: The shape of one array.
        dtype: Its type.
    """

    low: np.ndarray
    high: np.ndarray
    shape: tuple[int, ...]
    dtype: np.dtype


@dataclass(frozen=True, eq=False)
class Dict(_Space):
    """Dicts of arrays. `space[name]` is the space of one of them.

    Args:
        spaces: A space for each name.
    """

    spaces: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.spaces[name]

    def __getattr__(self, name: str) -> NoReturn:
        hint = ' For one array, make the env with obs="flat" or obs="rgb".' if name in ("shape", "dtype") else ""
        raise AttributeError(f"A Dict space has no attribute {name!r}.{hint}")


def converted(space: Any) -> Any:
    """Return the counterpart of a Gymnasium space."""
    if isinstance(space, gymnasium_spaces.Dict):
        return Dict({name: converted(part) for name, part in space.items()})
    if isinstance(space, gymnasium_spaces.Discrete):
        return Discrete(int(space.n))
    if isinstance(space, gymnasium_spaces.MultiDiscrete):
        return MultiDiscrete(space.nvec.astype(np.int32))
    return Box(space.low, space.high, space.shape, space.dtype)
