"""Operations that work alike on NumPy arrays and torch tensors. Rows are chosen by masks: indexing waits for a GPU."""

import sys
from typing import Any

import numpy as np

from voxelgym.api.step_results import to_numpy


def library_of(array: Any) -> Any:
    """Return the module `torch` for a tensor, and `numpy` for anything else. It never imports torch."""
    torch = sys.modules.get("torch")
    return torch if torch is not None and torch.is_tensor(array) else np


def moved_to(value: Any, like: Any) -> Any:
    """Return a value as an array of the same library and device as `like`, with no copy if it is one already."""
    if (library := library_of(like)) is np:
        return to_numpy(value)
    return library.asarray(value if library_of(value) is library else np.array(value), device=like.device)


def as_dtype(array: Any, dtype: str) -> Any:
    """Return an array with the named dtype, with no copy if it has it already."""
    library = library_of(array)
    return np.asarray(array, dtype) if library is np else array.to(getattr(library, dtype))


def zeros(shape: tuple[int, ...], dtype: str, like: Any) -> Any:
    """Return zeros of the same library and device as `like`."""
    library = library_of(like)
    return np.zeros(shape, dtype) if library is np else like.new_zeros(shape, dtype=getattr(library, dtype))


def copy_of(array: Any) -> Any:
    """Return a copy of an array, on the same device."""
    return np.array(array) if library_of(array) is np else array.clone()


def widened(mask: Any, array: Any) -> Any:
    """Return a mask of an array's first axes, with axes of length 1 added so that it broadcasts over the rest."""
    return mask.reshape(*mask.shape, *[1] * (array.ndim - mask.ndim))


def where_rows(mask: Any, chosen: Any, array: Any) -> Any:
    """Return a new array with `chosen` in the rows where a mask of its first axes is True."""
    return library_of(array).where(widened(mask, array), chosen, array)
