"""Mixed precision: which devices compute in bfloat16."""

import torch


def has_bfloat16(device: torch.device) -> bool:
    """Return whether a device is a GPU with bfloat16 in hardware. Older ones emulate it slowly, or refuse it."""
    return device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
