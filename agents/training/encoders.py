"""The encoders that turn sensors into features: for grids of ids, for images, and for all the rest."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from voxelgym.content.vocabulary import MAX_VOCABULARY

from . import fused
from .config import Config
from .layers import Embedding, apply_layer, linear
from .precision import compute_type, padding

Observations = Mapping[str, Tensor]
Shapes = Mapping[str, Sequence[int]]

GRIDS, BLUEPRINT_IDS = ("voxels", "blueprint", "instruction"), 4  # sensors that are arrays of ids
# For each sensor with fields, the indices of those that hold ids.
_ID_FIELDS = {"entities": (0, 6), "target": (0, 1, 3), "vitals": (5,), "lidar": (1,), "goal": (0, 1, 2, 3, 4)}
IMAGE_SENSORS = ("rgb", "depth", "segmentation", "z_depth", "normals", "instances", "flow")
_MAX_IDS = 512
_PATCH = 4  # the side of a patch, in pixels


def _symlog(values: Tensor) -> Tensor:
    return values.abs().log1p().copysign(values)


class GridEncoder(nn.Sequential):
    """Encodes a 3D grid of ids. Its embeddings start small, or hundreds of cells would swamp the other sensors."""

    def __init__(self, cells: int, ids: int, embedding: int, width: int) -> None:
        super().__init__(nn.Flatten(), Embedding(ids, embedding, 0.1), linear(cells * embedding, width))

    def forward(self, ids: Tensor) -> Tensor:
        """Return features of shape (rows, width)."""
        flatten, embed, out = self
        return apply_layer(out, embed(flatten(ids), aligned=True))


def grid_encoders(shapes: Shapes, config: Config, block_ids: int) -> nn.ModuleDict:
    """Return an encoder for each of these sensors that is a grid of ids."""
    counts = zip(GRIDS, (block_ids, BLUEPRINT_IDS, MAX_VOCABULARY), strict=True)
    sizes = config.embedding, config.width
    return nn.ModuleDict({n: GridEncoder(math.prod(shapes[n]), ids, *sizes) for n, ids in counts if n in shapes})


def _convolve_relu(layer: Any, maps: Tensor) -> Tensor:
    """Apply a Conv2d and a ReLU to maps of shape (rows, height, width, channels)."""
    if fused.usable(maps):
        return fused.convolve_relu(layer, maps.to(compute_type()))
    return layer(maps.permute(0, 3, 1, 2)).relu().permute(0, 2, 3, 1)


class ImageEncoder(nn.Module):
    """A CNN over the camera sensors, which are stacked as channels."""

    def __init__(self, shapes: Shapes, config: Config) -> None:
        super().__init__()
        embedding, first, later = config.embedding, config.image_channels, 2 * config.image_channels
        sizes = 3, 1, embedding, 1, 3, 1, 2
        self._channels = {name: size for name, size in zip(IMAGE_SENSORS, sizes, strict=True) if name in shapes}
        self.labels = Embedding(256, embedding) if "segmentation" in shapes else None
        rows, columns = (-(-side // (4 * _PATCH)) for side in shapes[next(iter(self._channels))][:2])
        self.layers = nn.Sequential(
            nn.Conv2d(_PATCH**2 * sum(self._channels.values()), first, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(first, later, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.Conv2d(later, later, 3, stride=2, padding=1),
            nn.ReLU(),
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.blocks = nn.Sequential(*(nn.Conv2d(later, later, 3, padding=1) for _ in range(2 * config.image_blocks)))
        self.blocks.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        for layer in (*list(self.layers)[::2], *self.blocks):
            nn.init.kaiming_normal_(layer.weight)
            nn.init.zeros_(layer.bias)
        for layer in list(self.blocks)[1::2]:  # so that each block starts near the identity
            next(layer.parameters()).data.mul_(0.2)
        self.out = linear(later * rows * columns, config.width)

    def _channels_of(self, name: str, values: Tensor) -> Tensor:
        """Return one camera sensor as normalised channels, with shape (rows, height, width, channels)."""
        if self.labels and name == "segmentation":
            return self.labels(values.reshape(-1, 1)).view(*values.shape, -1)
        if name == "instances":  # each entity gets a shade of its own, from 1 to 2
            return ((values > 0) * (1 + values * 7 % 17 / 17))[..., None]
        if name in ("normals", "flow"):
            return _symlog(values)
        if name in ("depth", "z_depth"):
            return _symlog(values)[..., None] - 2
        return values.to(compute_type()) / 64 - 2

    def _patches(self, observations: Observations) -> Tensor:
        """Return the camera's channels by patch, with shape (rows, height / 4, width / 4, 16 * channels)."""
        rgb = observations["rgb"] if list(self._channels) == ["rgb"] else None
        if rgb is not None and fused.usable(rgb) and rgb.shape[1] % _PATCH == rgb.shape[2] % _PATCH == 0:
            return fused.patches(rgb, compute_type())
        layers = [self._channels_of(name, observations[name]) for name in self._channels]
        picture = layers[0] if len(layers) == 1 else torch.cat(layers, 3)
        if picture.shape[1] % _PATCH or picture.shape[2] % _PATCH:
            picture = functional.pad(picture, (0, 0, 0, -picture.shape[2] % _PATCH, 0, -picture.shape[1] % _PATCH))
        return picture.unflatten(2, (-1, _PATCH)).unflatten(1, (-1, _PATCH)).transpose(2, 3).flatten(3)

    def forward(self, observations: Observations) -> Tensor:
        """Return features of shape (rows, width)."""
        # A GPU convolves a small picture of many channels far faster than a large one of three.
        maps = self._patches(observations)
        for layer in self.layers[::2]:
            maps = _convolve_relu(layer, maps)
        for inner, outer in zip(list(self.blocks)[::2], list(self.blocks)[1::2], strict=True):
            maps = maps + _convolve_relu(outer, _convolve_relu(inner, maps))
        return apply_layer(self.out, maps.flatten(1))


class FeatureEncoder(nn.Module):
    """Encodes the low-dimensional sensors, the action mask and the last action. Fields that hold ids are embedded."""

    ids: Tensor  # the indices of the id fields among the concatenated sensors
    offsets: Tensor  # where each id field's rows start in the embedding table
    is_number: Tensor
    starts: Tensor  # the offset of each head's choices in the one-hot last action

    def __init__(self, shapes: Shapes, heads: Sequence[int], embedding: int, width: int) -> None:
        super().__init__()
        self._names, self._choices = list(shapes), sum(heads)
        kinds: list[int] = []  # for each input: 0 for a number, or else 1 + the index of its embedding table
        for name, shape in shapes.items():
            fields = _ID_FIELDS.get(name, ())
            tables = [max(kinds, default=0) + 1 + fields.index(at) if at in fields else 0 for at in range(shape[-1])]
            kinds += tables * math.prod(shape[:-1])
        table = torch.tensor(kinds, dtype=torch.long)
        self.register_buffer("ids", table.nonzero()[:, 0], persistent=False)
        self.register_buffer("offsets", (table[table > 0] - 1) * _MAX_IDS, persistent=False)
        self.register_buffer("is_number", table == 0, persistent=False)
        self.register_buffer("starts", torch.tensor([0, *heads[:-1]]).cumsum(0), persistent=False)
        self.embed = Embedding(_MAX_IDS * max(kinds), 2 * embedding) if any(kinds) else None
        self.out = linear(len(kinds) + int((table > 0).sum()) * 2 * embedding + 2 * self._choices, width, 2.0)

    def forward(self, observations: Observations, masks: Tensor, last_actions: Tensor) -> Tensor:
        """Return features of shape (rows, width)."""
        parts = [observations[name].flatten(1).float() for name in self._names]
        values = torch.cat(parts, 1) if parts else masks[:, :0].float()
        ids = [self.embed(values[:, self.ids].long() + self.offsets)] if self.embed else []
        size, kind = self._choices, compute_type()
        flags = masks.new_zeros((len(masks), 2 * size + padding(self.out.in_features)), dtype=kind)
        flags.scatter_(1, last_actions + self.starts, 1.0)[:, size : 2 * size] = masks
        return apply_layer(self.out, torch.cat([(_symlog(values) * self.is_number).to(kind), *ids, flags], 1).to(kind))
