"""The SB3 feature extractor for voxelgym's sensors. It embeds the ids of blocks, items and entities."""

import itertools
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from voxelgym.sensors.registry import CAMERA_MATRICES, CAMERA_SENSORS, FIELDS, PIXEL_LABELS, SENSORS

_ID_FIELDS = ("kind", "item", "block", "held_item", "face", "verb", "shape")
_GRIDS = ("voxels", "blueprint", "messages", "instruction")
_PICTURES, _VECTOR_PICTURES = (*CAMERA_SENSORS, *PIXEL_LABELS), ("normals", "flow")
_INSTANCE_IDS = 255  # entities take these embeddings in turn


class _Ids(nn.Module):
    """Embeds each id as a learnt vector."""

    def __init__(self, count: float, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(int(count) + 1, width)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.table(ids.long())


class _Readings(nn.Module):
    """Encodes a sensor whose last axis holds its fields, once for each frame. It embeds ids and scales the rest."""

    scale: torch.Tensor

    def __init__(self, bounds: np.ndarray, is_id: Sequence[bool], width: int) -> None:
        super().__init__()
        self.places, self.others = np.flatnonzero(is_id).tolist(), np.flatnonzero(np.logical_not(is_id)).tolist()
        self.ids = nn.ModuleList(_Ids(bounds[place], width) for place in self.places)
        self.register_buffer("scale", torch.from_numpy(1 / bounds[self.others]))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        values = values.flatten(1).unflatten(1, (-1, len(self.places) + len(self.others)))
        embedded = [ids(values[..., place]) for ids, place in zip(self.ids, self.places, strict=True)]
        return torch.cat([values[..., self.others] * self.scale, *embedded], dim=-1).flatten(1)


class _Picture(nn.Module):
    """Encodes colours, depths, vectors or embedded labels with a small CNN."""

    def __init__(self, name: str, space: spaces.Box, width: int) -> None:
        super().__init__()
        self.name, self.farthest = name, float(space.high.max())
        ids = {"segmentation": self.farthest, "instances": _INSTANCE_IDS}
        self.labels = _Ids(ids[name], width) if name in ids else None
        channels = space.shape[_colour_axis(space)] if name == "rgb" else width if self.labels else 1
        channels = space.shape[2] if name in _VECTOR_PICTURES else channels
        layers: list[nn.Module] = []
        for into, out in itertools.pairwise([channels, 16, 32, 32, 32]):
            layers += [nn.Conv2d(into, out, 3, stride=2, padding=1), nn.ReLU()]
        self.layers = nn.Sequential(*layers, nn.Flatten())

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        if self.name == "instances":
            image = (image > 0) * ((image - 1) % _INSTANCE_IDS + 1)
        if self.labels:
            image = self.labels(image).permute(0, 3, 1, 2)
        elif self.name in _VECTOR_PICTURES:
            image = (image.sign() * image.abs().log1p()).permute(0, 3, 1, 2)
        elif self.name in ("depth", "z_depth"):
            image = image[:, None] / self.farthest
        elif image.shape[1] != self.layers[0].in_channels:  # SB3 has not put the colours first
            image = image.permute(0, 3, 1, 2)
        return self.layers(image)


class _Counts(nn.Module):
    """Encodes counts, such as the inventory's, as log(1 + count)."""

    def forward(self, counts: torch.Tensor) -> torch.Tensor:
        return counts.flatten(1).log1p()


class _Numbers(nn.Module):
    """Encodes a camera's matrix, or a user's sensor, whose bounds may be infinite, as sign(x) * log(1 + |x|)."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        values = values.unsqueeze(-1).flatten(1)
        return values.sign() * values.abs().log1p()


def _colour_axis(space: spaces.Box) -> int:
    """Return the axis of `rgb` that has three channels for each frame. If both ends could, it is the shorter."""
    return min((axis for axis in (0, 2) if space.shape[axis] % 3 == 0), key=space.shape.__getitem__)


def _id_fields(name: str) -> list[bool]:
    """Return, for each field of a sensor, whether it is an id. The list is empty for a sensor with no fields."""
    return [False, True] if name == "lidar" else [field in _ID_FIELDS for field in FIELDS.get(name, ())]


def _checked_space(name: str, space: gym.Space[Any]) -> spaces.Box:
    """Return a sensor's Box, or raise ValueError if a wrapper has given it a shape that cannot be read."""
    if not isinstance(space, spaces.Box):
        raise ValueError(f"VoxelExtractor needs {name} to be a Box, not {space}.")
    shape, fields = space.shape, len(_id_fields(name))
    if name == "rgb":
        fits, wanted = len(shape) == 3 and 0 in (shape[0] % 3, shape[2] % 3), "3 axes, with the colours first or last"
    elif name in _VECTOR_PICTURES:
        fits, wanted = len(shape) == 3, "3 axes"
    elif name in _PICTURES:
        fits, wanted = len(shape) == 2, "2 axes"
    else:
        fits, wanted = not fields or shape[-1] % fields == 0, f"{fields} fields for each frame on its last axis"
    if not fits:
        raise ValueError(
            f"VoxelExtractor cannot read {name} of shape {shape}: it needs {wanted}. Stack frames with VecFrameStack."
        )
    return space


def _encoder(name: str, space: spaces.Box, width: int) -> nn.Module:
    """Return the module that encodes one sensor, with embeddings of `width` numbers."""
    if name not in SENSORS or name in CAMERA_MATRICES:
        return _Numbers()
    if name in _PICTURES:
        return _Picture(name, space, width)
    if name in _GRIDS:
        return nn.Sequential(_Ids(space.high.max(), width), nn.Flatten())
    if not (is_id := _id_fields(name)):
        return _Counts()
    # VecFrameStack lays the frames end to end, but repeats each field's bounds in place.
    bounds = np.maximum(np.abs(space.low), space.high).reshape(-1, space.shape[-1])[0]
    return _Readings(bounds[:: len(bounds) // len(is_id)].astype(np.float32), is_id, width)


def _is_rescaled(name: str, space: spaces.Box, values: torch.Tensor) -> bool:
    """Return whether a sensor's ids or counts have impossible values, as after VecNormalize, which keeps the space."""
    if any(is_id := _id_fields(name)):
        unsigned = [low >= 0 for low, _ in FIELDS[name].values()] if name in FIELDS else [True, True]
        return bool((values.reshape(-1, len(is_id))[:, unsigned] < 0).any())
    if is_id or name in ("rgb", "depth", "z_depth", *_VECTOR_PICTURES, *CAMERA_MATRICES) or name not in SENSORS:
        return False
    if space.dtype.kind == "f":
        return bool((values < 0).any())
    return bool((values != values.abs().floor()).any())


class VoxelExtractor(BaseFeaturesExtractor):
    """A feature extractor for "MultiInputPolicy". Pass `policy_kwargs={"features_extractor_class": VoxelExtractor}`.

    It embeds ids, runs a small CNN on images, scales the other values, and concatenates the results. It reads every
    frame of a `VecFrameStack`. Any other Box, such as a sensor of `voxelgym.ext`, is read as plain numbers.

    Args:
        observation_space: A Dict of voxelgym's sensors.
        embedding_dim: The size of each id's embedding.
        sensor_dim: The most features for one sensor. A linear layer reduces a larger encoding to this size.

    Raises:
        ValueError: The space is not a Dict of Boxes, or a wrapper has changed a sensor's layout.
    """

    def __init__(self, observation_space: gym.Space[Any], embedding_dim: int = 4, sensor_dim: int = 64) -> None:
        if not isinstance(observation_space, spaces.Dict):
            raise ValueError('VoxelExtractor needs a Dict of sensors: use obs="voxels", "pixels" or a list.')
        encoders, total = {}, 0
        boxes = {name: _checked_space(name, box) for name, box in observation_space.items()}
        for name, space in boxes.items():
            encoder = _encoder(name, space, embedding_dim)
            size = encoder(torch.zeros(1, *space.shape)).shape[1]
            narrowed = nn.Sequential(encoder, nn.Linear(size, sensor_dim), nn.ReLU()) if size > sensor_dim else encoder
            key = name + "_" * hasattr(nn.ModuleDict(), name)  # which refuses a key such as "items"
            encoders[key], total = narrowed, total + min(size, sensor_dim)
        super().__init__(observation_space, features_dim=total)
        self.encoders = nn.ModuleDict(encoders)

    def forward(self, observations: dict[str, torch.Tensor]) -> torch.Tensor:
        """Encode a batch of observations.

        Args:
            observations: A tensor for each sensor, with the batch axis first, as SB3 preprocesses them.

        Returns:
            Features of shape (batch, features_dim).

        Raises:
            ValueError: Ids or counts have been rescaled, as by `VecNormalize` with `norm_obs=True`.
        """
        if not (torch.jit.is_tracing() or torch.compiler.is_compiling()):  # an exported graph cannot branch on data
            self._check_values(observations)
        boxes: Any = self._observation_space
        pairs = zip(boxes.keys(), self.encoders.values(), strict=True)
        return torch.cat([encoder(observations[name]) for name, encoder in pairs], dim=1)

    def _check_values(self, observations: dict[str, torch.Tensor]) -> None:
        boxes: Any = self._observation_space
        for name, space in boxes.items():
            if _is_rescaled(name, space, observations[name]):
                raise ValueError(
                    f"The ids or counts in {name} have been normalized, so VoxelExtractor cannot read them. "
                    "It scales its inputs itself: give VecNormalize norm_obs=False."
                )
