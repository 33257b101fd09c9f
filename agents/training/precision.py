"""Mixed precision: which devices compute in bfloat16, and the sizes that their matrix units need."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch

ALIGNMENT = 16  # a product of matrices whose rows are not a multiple of 8 numbers long is several times slower


def has_bfloat16(device: torch.device) -> bool:
    """Return whether a device is a GPU with bfloat16 in hardware. Older ones emulate it slowly, or refuse it."""
    return device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8


def autocast(enabled: bool) -> AbstractContextManager[Any]:
    """Return a context in which a GPU computes in bfloat16, if `enabled`."""
    return torch.autocast("cuda", torch.bfloat16, cache_enabled=False) if enabled else nullcontext()


def compute_type() -> torch.dtype:
    """Return the type in which the hidden layers are now computed."""
    return torch.bfloat16 if torch.is_autocast_enabled() else torch.float32


def padding(length: int) -> int:
    """Return how many zeros to add to a row of a matrix, so that it is aligned if it is now computed in bfloat16."""
    return -length % ALIGNMENT if torch.is_autocast_enabled() else 0
