"""Helpers for commands that run on the CPU or on CUDA. They import torch only for a CUDA device."""

import platform
import re
from pathlib import Path
from typing import Any

import numpy as np

from voxelgym.host.cores import usable_cores


def to_device(array: np.ndarray, device: str) -> Any:
    """Return the array itself for "cpu", or else a torch tensor copied to the device."""
    if device == "cpu":
        return array
    import torch

    return torch.from_numpy(array).to(device)


def synchronize(device: str) -> None:
    """Wait until the work queued on a CUDA device is done. On the CPU, do nothing."""
    if device != "cpu":
        import torch

        torch.cuda.synchronize(device)


def processor() -> str:
    """Describe the CPU: its model, and how many cores this process may use."""
    try:
        match = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    except OSError:
        match = None
    name, cores = match[1] if match else platform.processor() or platform.machine(), usable_cores()
    return f"{name}, {cores} usable core{'s' * (cores != 1)}"


def hardware(device: str) -> str:
    """Describe the hardware behind a device: the CPU, or the GPU and its host's CPU."""
    if device == "cpu":
        return processor()
    import torch

    return f"{torch.cuda.get_device_name(device)}; host {processor()}"
