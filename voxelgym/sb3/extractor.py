"""Features from voxelgym's sensors. Ids are names and not amounts, so they are embedded."""

import itertools
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from voxelgym.errors import choice
from voxelgym.sensors.catalogue import CAMERA_SENSORS, FIELDS, SENSORS

_ID_FIELDS = ("kind", "item", "block", "held_item", "face")
_GRIDS = ("voxels", "blueprint", "messages")


class _Ids(nn.Module):
    """Each id as a learnt vector."""

    def __init__(self, count: float, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(int(count) + 1, width)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.table(ids.long())


class _Readings(nn.Module):
    """A sensor whose last axis has named fields: ids are embedded, and the rest scaled to within 1."""

    scale: torch.Tensor

    def __init__(self, space: spaces.Box, is_id: Sequence[bool], width: int) -> None:
        super().__init__()
        bounds = np.maximum(np.abs(space.low), space.high).reshape(-1, len(is_id))[0].astype(np.float32)
        self.places, self.others = np.flatnonzero(is_id).tolist(), np.flatnonzero(np.logical_not(is_id)).tolist()
        self.ids = nn.ModuleList(_Ids(bounds[place], width) for place in self.places)
        self.register_buffer("scale", torch.from_numpy(1 / bounds[self.others]))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        embedded = [ids(values[..., place]) for ids, place in zip(self.ids, self.places, strict=True)]
        return torch.cat([values[..., self.others] * self.scale, *embedded], dim=-1).flatten(1)


class _Picture(nn.Module):
    """A small CNN over colours, depths or embedded labels."""

    def __init__(self, name: str, space: spaces.Box, width: int) -> None:
        super().__init__()
        self.name, self.farthest = name, float(space.high.max())
        self.labels = _Ids(self.farthest, width) if name == "segmentation" else None
        layers: list[nn.Module] = []
        for into, out in itertools.pairwise([{"rgb": 3, "depth": 1, "segmentation": width}[name], 16, 32, 32, 32]):
            layers += [nn.Conv2d(into, out, 3, stride=2, padding=1), nn.ReLU()]
        self.layers = nn.Sequential(*layers, nn.Flatten())

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        if self.labels:
            image = self.labels(image).permute(0, 3, 1, 2)
        elif self.name == "depth":
            image = image[:, None] / self.farthest
        elif image.shape[1] != 3:  # SB3 has not put the colours first
            image = image.permute(0, 3, 1, 2)
        return self.layers(image)


class _Counts(nn.Module):
    def forward(self, counts: torch.Tensor) -> torch.Tensor:
        return counts.flatten(1).log1p()


def _encoder(name: str, space: spaces.Box, width: int) -> nn.Module:
    if name in CAMERA_SENSORS:
        return _Picture(name, space, width)
    if name in _GRIDS:
        return nn.Sequential(_Ids(space.high.max(), width), nn.Flatten())
    if name in FIELDS:
        return _Readings(space, [field in _ID_FIELDS for field in FIELDS[name]], width)
    return _Readings(space, [False, True], width) if name == "lidar" else _Counts()


class VoxelExtractor(BaseFeaturesExtractor):
    """For "MultiInputPolicy", as `policy_kwargs={"features_extractor_class": VoxelExtractor}`.

    A sensor that encodes to more than `sensor_dim` numbers is narrowed to that many, and all are then joined.
    """

    def __init__(self, observation_space: gym.Space[Any], embedding_dim: int = 4, sensor_dim: int = 64) -> None:
        if not isinstance(observation_space, spaces.Dict):
            raise ValueError('VoxelExtractor needs a Dict of sensors: use obs="voxels", "pixels" or a list.')
        encoders, total = {}, 0
        for name, space in observation_space.items():
            assert isinstance(space, spaces.Box)
            encoder = _encoder(choice("sensor", name, SENSORS), space, embedding_dim)
            size = encoder(torch.zeros(1, *space.shape)).shape[1]
            narrowed = nn.Sequential(encoder, nn.Linear(size, sensor_dim), nn.ReLU()) if size > sensor_dim else encoder
            encoders[name], total = narrowed, total + min(size, sensor_dim)
        super().__init__(observation_space, features_dim=total)
        self.encoders = nn.ModuleDict(encoders)

    def forward(self, observations: dict[str, torch.Tensor]) -> torch.Tensor:
        return torch.cat([encoder(observations[name]) for name, encoder in self.encoders.items()], dim=1)
