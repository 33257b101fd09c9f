"""What differs between the CPU and a GPU for a command. torch is loaded only for a GPU."""

import platform
import re
from pathlib import Path
from typing import Any

import numpy as np

from voxelgym.host.cores import usable_cores


def to_device(array: np.ndarray, device: str) -> Any:
    if device == "cpu":
        return array
    import torch

    return torch.from_numpy(array).to(device)


def synchronize(device: str) -> None:
    """Waits for the work that has been queued."""
    if device != "cpu":
        import torch

        torch.cuda.synchronize(device)


def processor() -> str:
    try:
        match = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    except OSError:
        match = None
    name, cores = match[1] if match else platform.processor() or platform.machine(), usable_cores()
    return f"{name}, {cores} usable core{'s' * (cores != 1)}"


def hardware(device: str) -> str:
    if device == "cpu":
        return processor()
    import torch

    return f"{torch.cuda.get_device_name(device)}; host {processor()}"
