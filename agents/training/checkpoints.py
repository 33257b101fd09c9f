"""Reads and writes checkpoints: safetensors files with one metadata entry of JSON. They hold no pickle."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

import voxelgym

from ..pretrained import shipped
from .config import Config, from_table
from .network import Network
from .optimiser import Optimiser

FORMAT = 1
POLICY, CHECKPOINT = "policy.safetensors", "checkpoint.safetensors"
_KEY = "voxelgym"
_WEIGHTS, _MOMENTS = "network.", "optimiser."
_PRIVILEGED = "privileged."  # the weights that only training uses


@dataclass
class Progress:
    """How far a run has got, in env steps, PPO updates and training time."""

    steps: int = 0
    updates: int = 0
    seconds: float = 0.0  # spent on rollouts and optimisation
    hardware: str = ""  # the name of the GPU that last trained it, or "CPU"


@dataclass(frozen=True)
class Checkpoint:
    """The contents of a checkpoint or policy file."""

    config: Config
    progress: Progress
    spaces: dict[str, Any]  # see `spaces_of`
    options: dict[str, Any]  # the env options that determine observations and actions
    tensors: dict[str, Tensor]

    @property
    def env_options(self) -> dict[str, Any]:
        """`options`, with the content packs if they are where they were. If not, `load_policy` says which it needs."""
        packs = self.config.env.get("packs")
        are_there = isinstance(packs, list) and all(isinstance(one, str) and os.path.isdir(one) for one in packs)
        return self.options | ({"packs": packs} if are_there else {})

    @property
    def training(self) -> dict[str, Any]:
        """How it was trained, as a result file records that."""
        progress = self.progress
        about = {"seed": self.config.seed, "steps": progress.steps, "seconds": progress.seconds}
        return (
            about | ({"hardware": progress.hardware} if progress.hardware else {}) | {"config": self.config.as_table()}
        )

    def restore(self, network: Network, optimiser: Optimiser | None = None) -> None:
        """Load the weights, and the optimiser's state if one is given. Raise ValueError if they do not fit."""
        weights = {
            name.removeprefix(_WEIGHTS): part for name, part in self.tensors.items() if name.startswith(_WEIGHTS)
        }
        if network.privileged is None:
            weights = {name: part for name, part in weights.items() if not name.startswith(_PRIVILEGED)}
        try:
            network.load_state_dict(weights)
            for name, kept in optimiser.state.items() if optimiser else ():
                kept.copy_(self.tensors[_MOMENTS + name])
        except (RuntimeError, KeyError) as error:
            raise ValueError(f"The checkpoint is of another network. {' '.join(str(error).split()):.300}") from None

    def to_bytes(self) -> bytes:
        """Serialise as a safetensors file."""
        about = {"format": FORMAT, "rules_version": voxelgym.RULES_VERSION, "config": self.config.as_table()}
        about |= {"progress": vars(self.progress), "spaces": self.spaces, "options": self.options}
        return save({name: value.contiguous() for name, value in self.tensors.items()}, {_KEY: json.dumps(about)})


def tensors_of(network: Network, optimiser: Optimiser | None) -> dict[str, Tensor]:
    """Return the tensors to save, on the CPU. With no optimiser the weights are float16, enough for inference."""
    kind = torch.float32 if optimiser else torch.float16
    tensors = {
        _WEIGHTS + name: value.to("cpu", kind)
        for name, value in network.state_dict().items()
        if optimiser or not name.startswith(_PRIVILEGED)
    }
    return tensors | {_MOMENTS + name: value.cpu() for name, value in (optimiser.state.items() if optimiser else ())}


def from_bytes(data: bytes, source: object) -> Checkpoint:
    """Parse and validate a checkpoint. Any fault raises a ValueError that names `source`."""
    try:
        tensors = load(data)
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        about = json.loads(header["__metadata__"][_KEY])
        if about["format"] != FORMAT:
            raise ValueError(f"It has format {about['format']}, and this voxelgym reads {FORMAT}. Upgrade voxelgym.")
        if not all(value.isfinite().all() for value in tensors.values()):
            raise ValueError("Some of its weights are not finite.")
        spaces = {name: about["spaces"][name] for name in ("sensors", "actions", "items")}
        spaces |= {"packs": about["spaces"]["packs"]} if "packs" in about["spaces"] else {}
        return Checkpoint(
            from_table(about["config"]), Progress(**about["progress"]), spaces, dict(about["options"]), tensors
        )
    except SafetensorError as error:
        hint = "Files from torch.save are pickles, which are never opened." if data[:2] == b"PK" else f"({error})"
        raise ValueError(f"{source} is cut short, or is not a safetensors file. {hint}") from None
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{source} is not a checkpoint from `voxelgym train`: {error!r}.") from None
    except ValueError as error:
        raise ValueError(f"Cannot read {source}. {error}") from None


def read_checkpoint(path: str | os.PathLike[str]) -> Checkpoint:
    """Read a checkpoint or policy file, the policy in a run's folder, or else a shipped checkpoint by its name."""
    file = Path(path) / POLICY if Path(path).is_dir() else Path(path)
    file = file if file.is_file() else shipped().get(os.fspath(path), file)
    if not file.is_file():
        raise ValueError(f"There is no checkpoint {file}.")
    return from_bytes(file.read_bytes(), file)
