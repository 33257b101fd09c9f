"""Checks sequences of world seeds, such as the option `seed_pool`, without listing a range."""

import re
from typing import Any

import numpy as np

from voxelgym.errors import check_int, is_sequence, scalar

LARGEST_SEED = 2**64 - 1
Seeds = range | tuple[int, ...]
_NUMBER = r"\s*-?\d+(?:_\d+)*\s*"


class _CheckedSeeds(tuple[int, ...]):
    """Seeds that need no second check, as when the tasks of a batch share them."""

    __slots__ = ()


def seed_array(what: str, seeds: Any) -> np.ndarray:
    """Return a sequence of seeds as a uint64 array, or raise ValueError."""
    if isinstance(seeds, np.ndarray) and seeds.ndim == 1 and seeds.dtype.kind in "iu":
        check_int(f"Each of {what}", int(seeds.min(initial=0)), 0, LARGEST_SEED)
        return seeds.astype(np.uint64)
    values = seeds.tolist() if hasattr(seeds, "tolist") else seeds
    return np.array([check_int(f"Each of {what}", seed, 0, LARGEST_SEED) for seed in values], np.uint64)


def _from_text(text: str) -> Any:
    """Parse "START:STOP", "START:STOP:STEP" or "A,B,C". Return any other text as it is."""
    if re.fullmatch(f"{_NUMBER}(:{_NUMBER}){{1,2}}", text) and (numbers := list(map(int, text.split(":"))))[2:] != [0]:
        return range(*numbers)
    if "," in text and re.fullmatch(f"({_NUMBER},)+({_NUMBER})?", text):
        return [int(part) for part in text.split(",") if part]
    return text


def check_seeds(what: str, value: Any) -> Seeds:
    """Return one or more seeds as a range or a tuple, given any sequence, or text such as "0:200" or "3,5,8"."""
    if isinstance(value, _CheckedSeeds):
        return value
    seeds = _from_text(text) if isinstance(text := scalar(value), str) else value
    if not is_sequence(seeds) or not (seeds if isinstance(seeds, range) else len(seeds)):
        raise ValueError(
            f'{what} must be one or more seeds: a sequence such as range(200), or text such as "0:200" or "3,5,8", '
            f"not {value!r:.80}."
        )
    if isinstance(seeds, range):
        seed_array(what, [seeds[0], seeds[-1]])
        return seeds
    return _CheckedSeeds(seed_array(what, seeds).tolist())
