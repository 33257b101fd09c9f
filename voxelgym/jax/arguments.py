"""Checks the arguments of a JAX env's calls, and packs them into the 32-bit rows that the kernels read.

Shapes and dtypes are checked here, while JAX traces. The values of traced arrays are checked by the kernels.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from voxelgym.api.keyboard import CAMERA, KEY_NAMES, Keyboard, whole_rows
from voxelgym.errors import check_int, is_sequence
from voxelgym.jit import Struct
from voxelgym.tasks.seed_lists import seed_array

_INT32 = np.iinfo(np.int32)


def _as_array(value: Any) -> Any:
    """Return a JAX array if the value is or holds one, and otherwise a NumPy array, which keeps all 64 bits."""
    return (jnp if any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(value)) else np).asarray(value)


def integers(what: str, value: Any, shape: tuple[int, ...], or_one: bool = False) -> Any:
    """Return int32 values of this shape, or raise ValueError. One that needs more bits stays out of any valid range.

    If `or_one`, a single number stands for all of them.
    """
    array = _as_array(value)
    if array.dtype.kind not in "iu" or array.shape not in (shape, *[()] * or_one):
        is_one_worlds = array.shape == shape[1:] and not or_one
        hint = " The env is already batched: call it once for all worlds, with no vmap." if is_one_worlds else ""
        raise ValueError(f"{what} must be integers of shape {shape}, not {array.dtype} of shape {array.shape}.{hint}")
    own = np.iinfo(array.dtype)
    if own.max > _INT32.max:
        array = array.clip(max(own.min, _INT32.min), _INT32.max)
    return (jnp if isinstance(array, jax.Array) else np).broadcast_to(array.astype(np.int32), shape)


def keyboard_rows(keyboard: Keyboard, actions: Any, shape: tuple[int, ...]) -> jax.Array:
    """Return "keyboard" actions as int32 rows, or raise ValueError. The kernel checks the values of JAX arrays."""
    table, unread = keyboard.split(actions, shape, lambda value: isinstance(value, jax.Array))
    return _joined_rows(table, unread)


@jax.jit
def _joined_rows(table: jax.Array, unread: dict[str, jax.Array]) -> jax.Array:
    given = {name: array.astype(np.float32) for name, array in jax.lax.stop_gradient(unread).items()}
    choices = jnp.stack([given.get(name, table[..., at]) for at, name in enumerate(KEY_NAMES)], -1)
    return whole_rows(jnp, choices, given.get(CAMERA, table[..., -2:])).astype(np.int32)


def step_counts(what: str, value: Any, count: int) -> Any:
    """Return `count` numbers of steps, given those or one, or raise ValueError. In a JAX array, a negative one is 0."""
    counts = integers(what, value, (count,), or_one=True)
    if isinstance(counts, np.ndarray):
        check_int(f"Each of {what}", int(counts.min()), 0, _INT32.max)
    return counts


def flags(what: str, value: Any, count: int) -> Any:
    """Return one bool or `count` of them, or raise ValueError."""
    array = _as_array(value)
    if array.dtype != bool or array.shape not in ((count,), ()):
        raise ValueError(f"{what} must be {count} bools, not {array.dtype} of shape {array.shape}.")
    return array


def rewards(value: Any, count: int) -> Any:
    """Return the result of a `reward_fn` as float32, or raise ValueError."""
    array = jnp.asarray(value)
    if array.shape not in ((count,), ()):
        raise ValueError(f"reward_fn must return {count} numbers, one for each agent, not an array of {array.shape}.")
    return jax.lax.stop_gradient(array.astype(jnp.float32))


def seed_halves(what: str, value: Any, count: int) -> Any:
    """Return seeds as uint32 of shape (count, 2), high half first, given such halves, whole seeds, or one seed."""
    array = _as_array(value)
    if array.shape == (count, 2) and array.dtype == np.uint32:
        return array
    if array.shape not in ((count,), ()) or (isinstance(array, jax.Array) and array.dtype.kind not in "iu"):
        raise ValueError(
            f"{what} must be one integer, {count} integers, or uint32 halves of shape ({count}, 2), "
            f"not {array.dtype} of shape {array.shape}."
        )
    if not isinstance(array, jax.Array):
        array = seed_array(what, value if is_sequence(value) else [value])
    high = array >> 32 if array.dtype.itemsize == 8 else array * 0
    halves = jnp.stack([high.astype(np.uint32), array.astype(np.uint32)], axis=-1)
    return jnp.broadcast_to(halves, (count, 2))


def one_key(key: Any) -> Any:
    """Return one random key, typed or raw, or raise ValueError."""
    try:
        axes = jax.random.key_data(key).ndim
    except TypeError:
        raise ValueError(
            f"The key must come from jax.random.key or jax.random.PRNGKey, not be {' '.join(repr(key).split()):.80}."
        ) from None
    if axes != 1:
        raise ValueError(f"reset takes one key for the whole batch, not an array of keys of shape {key.shape}.")
    return key


@functools.partial(jax.jit, static_argnums=1)
def seeds_of_key(key: jax.Array, count: int) -> jax.Array:
    """Return the halves of a seed for each world. They are 2 ** 62 or more, as all that an env picks are."""
    high, low = jax.random.bits(key, (count, 2), jnp.uint32).T
    return jnp.stack([high >> 2 | 1 << 30, low], axis=-1)


def pack(struct: type[Struct], count: int, **fields: Any) -> jax.Array:
    """Return `count` structs of 32-bit fields as a uint32 matrix. A field that is not given is 0."""
    columns = [
        jnp.broadcast_to(jnp.asarray(fields.get(name, 0), np.dtype(field.element)), (count,))
        for name, field in struct.layout.items()
    ]
    return jnp.stack([jax.lax.bitcast_convert_type(column, jnp.uint32) for column in columns], axis=1)
