"""A Text space that works in the shared memory of Gymnasium's AsyncVectorEnv.

That env reads its shared memory once, when it is made, and returns deep copies of what it read. An array then stays
up to date, but a string does not, so this space is read as a view that decodes the memory on each use.
"""

import ctypes
import multiprocessing
from collections.abc import Sequence
from typing import Any

from gymnasium import spaces
from gymnasium.vector.utils import create_shared_memory, read_from_shared_memory, write_to_shared_memory


class SharedText(spaces.Text):
    """A Text space that, unlike Gymnasium's own, works in the shared memory of its `AsyncVectorEnv`.

    Args:
        max_length: The most characters in a text.
        min_length: The fewest.
        charset: The characters that a text may have, which must be ASCII.
        seed: Seeds `sample`.
    """


class _Texts(Sequence[str]):
    """Shows each env's text as it now stands in the shared memory. A copy of it is a tuple of strings."""

    def __init__(self, memory: Sequence[Any]) -> None:
        self._memory = memory

    def __len__(self) -> int:
        return len(self._memory)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index] if isinstance(index, slice) else self._memory[index].value.decode("ascii")

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other

    def __repr__(self) -> str:
        return repr(tuple(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)


@create_shared_memory.register(SharedText)
def _create(space: SharedText, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return tuple(ctx.RawArray(ctypes.c_char, space.max_length) for _ in range(n))


@read_from_shared_memory.register(SharedText)
def _read(space: SharedText, shared_memory: Any, n: int = 1) -> Any:
    return _Texts(shared_memory)


@write_to_shared_memory.register(SharedText)
def _write(space: SharedText, index: int, value: str, shared_memory: Any) -> None:
    shared_memory[index].value = value.encode("ascii")
