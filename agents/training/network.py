"""The actor-critic network: an encoder for each sensor, a recurrent layer, and heads for the actions and the value."""

import itertools
import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from voxelgym.content.vocabulary import MAX_VOCABULARY

from . import fused
from .config import Config
from .precision import compute_type, padding

Observations = Mapping[str, Tensor]
Shapes = Mapping[str, Sequence[int]]

_GRIDS, _BLUEPRINT_IDS = ("voxels", "blueprint", "instruction"), 4  # sensors that are arrays of ids
# For each sensor with fields, the indices of those that hold ids.
_ID_FIELDS = {"entities": (0, 6), "target": (0, 1, 3), "vitals": (5,), "lidar": (1,), "goal": (0, 1, 2, 3, 4)}
_IMAGE_SENSORS = ("rgb", "depth", "segmentation", "z_depth", "normals", "instances", "flow")
_MAX_IDS = 512
_PATCH = 4  # the side of a patch, in pixels


class Embedding(nn.Module):
    """An embedding table that uses `gather`.

    nn.Embedding sorts the ids in its backward pass, which is slow for a few distinct ids in millions of cells.
    """

    def __init__(self, ids: int, size: int, length: float = 1.0) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(size, ids) * length / math.sqrt(size))

    def forward(self, ids: Tensor, aligned: bool = False) -> Tensor:
        """Map ids of shape (rows, cells) to embeddings of shape (rows, cells * size), padded if `aligned`."""
        if fused.usable(ids):
            return fused.Embed.apply(self.table, ids, ids.shape[1] + aligned * padding(ids.shape[1]), compute_type())
        # With each id's numbers side by side in memory, CUDA would give every cell a whole block of threads.
        table = self.table.T[:, None].expand(-1, ids.shape[1], -1)
        return table.gather(0, ids.long()[..., None].expand(-1, -1, table.shape[2])).flatten(1)


def _linear(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    """Return a linear layer with normal weights of deviation gain / sqrt(inputs), and no initial bias."""
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=gain / math.sqrt(inputs))
    nn.init.zeros_(layer.bias)
    return layer


def _apply(layer: nn.Module, inputs: Tensor, relu: bool = False) -> Tensor:
    """Apply a Linear or a LayerNorm to a matrix, and then a ReLU if asked. A Linear ignores padding of the rows."""
    weight, bias = layer.parameters()
    if not fused.usable(inputs):
        outputs = layer(inputs[:, : weight.shape[-1]])
        return outputs.relu() if relu else outputs
    if isinstance(layer, nn.LayerNorm):
        return fused.Normalise.apply(inputs, weight, bias, layer.eps, relu)
    return fused.Dense.apply(inputs, weight, bias, relu)


class Layers(nn.Sequential):
    """A sequence of Linear, LayerNorm and ReLU layers, in which each ReLU is fused with the layer before it."""

    def forward(self, inputs: Tensor) -> Tensor:
        """Apply the layers to a matrix."""
        for layer, following in itertools.pairwise([*self, None]):
            if layer is not None and not isinstance(layer, nn.ReLU):
                inputs = _apply(layer, inputs, isinstance(following, nn.ReLU))
        return inputs


def _symlog(values: Tensor) -> Tensor:
    return values.abs().log1p().copysign(values)


class GridEncoder(nn.Sequential):
    """Encodes a 3D grid of ids. Its embeddings start small, or hundreds of cells would swamp the other sensors."""

    def __init__(self, cells: int, ids: int, embedding: int, width: int) -> None:
        super().__init__(nn.Flatten(), Embedding(ids, embedding, 0.1), _linear(cells * embedding, width))

    def forward(self, ids: Tensor) -> Tensor:
        """Return features of shape (rows, width)."""
        flatten, embed, out = self
        return _apply(out, embed(flatten(ids), aligned=True))


class ImageEncoder(nn.Module):
    """A CNN over the camera sensors, which are stacked as channels."""

    def __init__(self, shapes: Shapes, embedding: int, width: int) -> None:
        super().__init__()
        sizes = 3, 1, embedding, 1, 3, 1, 2
        self._channels = {name: size for name, size in zip(_IMAGE_SENSORS, sizes, strict=True) if name in shapes}
        self.labels = Embedding(256, embedding) if "segmentation" in shapes else None
        rows, columns = (-(-side // (4 * _PATCH)) for side in shapes[next(iter(self._channels))][:2])
        self.layers = nn.Sequential(
            nn.Conv2d(_PATCH**2 * sum(self._channels.values()), 32, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(32, 64, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.Conv2d(64, 64, 3, stride=2, padding=1),
            nn.ReLU(),
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        for layer in self.layers[::2]:
            nn.init.kaiming_normal_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.out = _linear(64 * rows * columns, width)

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
        if fused.usable(maps):
            for layer in self.layers[::2]:
                maps = fused.convolve_relu(layer, maps.to(compute_type()))
        else:
            maps = self.layers(maps.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return _apply(self.out, maps.flatten(1))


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
        self.out = _linear(len(kinds) + int((table > 0).sum()) * 2 * embedding + 2 * self._choices, width, 2.0)

    def forward(self, observations: Observations, masks: Tensor, last_actions: Tensor) -> Tensor:
        """Return features of shape (rows, width)."""
        parts = [observations[name].flatten(1).float() for name in self._names]
        values = torch.cat(parts, 1) if parts else masks[:, :0].float()
        ids = [self.embed(values[:, self.ids].long() + self.offsets)] if self.embed else []
        size, kind = self._choices, compute_type()
        flags = masks.new_zeros((len(masks), 2 * size + padding(self.out.in_features)), dtype=kind)
        flags.scatter_(1, last_actions + self.starts, 1.0)[:, size : 2 * size] = masks
        return _apply(self.out, torch.cat([(_symlog(values) * self.is_number).to(kind), *ids, flags], 1).to(kind))


class Residual(Layers):
    """A pre-norm residual block of two linear layers."""

    def __init__(self, width: int) -> None:
        super().__init__(nn.LayerNorm(width), _linear(width, width, 1.4), nn.ReLU(), _linear(width, width, 0.5))

    def forward(self, inputs: Tensor) -> Tensor:
        """Add the block's output to its input."""
        return inputs + super().forward(inputs)


class MinGRU(nn.Module):
    """A GRU whose gate depends only on its input, so that the sequential work is one multiply-add for each step."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gates = _linear(width, 2 * width)
        with torch.no_grad():  # the initial time constants range from one step to a few dozen
            self.gates.bias[:width] = torch.linspace(-3.5, 1.0, width)

    def forward(self, inputs: Tensor, state: Tensor, episode_start: Tensor) -> tuple[Tensor, Tensor]:
        """Return the state after each step, for inputs of shape (steps, agents, width), and the last one in float32.

        The state is zeroed before each step where `episode_start`, of shape (steps, agents), is True.
        """
        gates = _apply(self.gates, inputs.flatten(0, 1)).unflatten(0, episode_start.shape)
        if fused.usable(gates):
            return fused.Scan.apply(gates, state, episode_start)
        gate, candidate = gates.float().chunk(2, -1)
        gate, states = gate.sigmoid(), []
        for kept, added in zip((1 - gate) * ~episode_start[..., None], gate * candidate, strict=True):
            state = torch.addcmul(added, kept, state)
            states.append(state)
        return torch.stack(states).to(gates.dtype), state


class Network(nn.Module):
    """The recurrent actor-critic.

    Args:
        shapes: The shape of each of one agent's sensors.
        heads: The number of choices on each action head.
        config: Supplies `width`, `blocks` and `embedding`.
        block_ids: The number of ids in the voxels sensor.
    """

    def __init__(self, shapes: Shapes, heads: Sequence[int], config: Config, block_ids: int) -> None:
        super().__init__()
        width, embedding = config.width, config.embedding
        self.shapes, self.heads, self.width = {name: list(shape) for name, shape in shapes.items()}, list(heads), width
        id_counts = block_ids, _BLUEPRINT_IDS, MAX_VOCABULARY
        grids = {name: ids for name, ids in zip(_GRIDS, id_counts, strict=True) if name in shapes}
        self.grids = nn.ModuleDict(
            {n: GridEncoder(math.prod(shapes[n]), ids, embedding, width) for n, ids in grids.items()}
        )
        self.picture = ImageEncoder(shapes, embedding, width) if shapes.keys() & _IMAGE_SENSORS else None
        low_dimensional = {name: shape for name, shape in shapes.items() if name not in (*_GRIDS, *_IMAGE_SENSORS)}
        self.readings = FeatureEncoder(low_dimensional, heads, embedding, width)
        self.blocks = nn.Sequential(*(Residual(width) for _ in range(config.blocks)))
        self.mix = Layers(nn.LayerNorm(width), nn.ReLU(), _linear(width, width, 1.4), nn.ReLU())
        self.memory = MinGRU(width)
        self.think = Layers(_linear(2 * width, width, 1.4), nn.ReLU())
        self.actor, self.critic = _linear(width, sum(heads), 0.01), _linear(width, 1, 0.1)

    def hidden_layers(self) -> dict[str, nn.Module]:
        """Return the linear and convolutional layers by name, but for the two that give the outputs."""
        layers = {name: one for name, one in self.named_modules() if isinstance(one, nn.Linear | nn.Conv2d)}
        return {name: layer for name, layer in layers.items() if layer not in (self.actor, self.critic)}

    def forward(
        self, observations: Observations, masks: Tensor, last_actions: Tensor, state: Tensor, episode_start: Tensor
    ) -> tuple[list[Tensor], Tensor, Tensor]:
        """Return each head's log-probabilities, the values, and the final recurrent state.

        The states have shape (agents, width). All other arguments and results start with the axes (steps, agents).
        """
        rows = {name: values.flatten(0, 1) for name, values in observations.items()}
        features = self.readings(rows, masks.flatten(0, 1), (last_actions * ~episode_start[..., None]).flatten(0, 1))
        for name, grid in self.grids.items():
            features = features + grid(rows[name])
        if self.picture:
            features = features + self.picture(rows)
        features = self.mix(self.blocks(features)).unflatten(0, episode_start.shape)
        states, state = self.memory(features, state, episode_start)
        hidden = self.think(torch.cat([features, states], -1).flatten(0, 1)).unflatten(0, episode_start.shape)
        with torch.autocast(state.device.type, enabled=False):  # bfloat16 would blur the differences between values
            weight, bias = map(torch.cat, zip(self.actor.parameters(), self.critic.parameters(), strict=True))
            logits, values = functional.linear(hidden.float(), weight, bias).split([sum(self.heads), 1], -1)
        heads = logits.where(masks, -1e9).split(self.heads, -1)
        return [head.log_softmax(-1) for head in heads], values[..., 0], state


def sample(heads: Sequence[Tensor], generator: torch.Generator | None = None) -> Tensor:
    """Sample a choice on each head, by the Gumbel-max trick. torch.multinomial would make the host wait for the GPU."""
    noises = [torch.empty_like(head).exponential_(generator=generator).clamp_(min=1e-30) for head in heads]
    return torch.stack([(head - noise.log()).argmax(-1) for head, noise in zip(heads, noises, strict=True)], -1)


def log_probability(heads: Sequence[Tensor], actions: Tensor) -> Tensor:
    """Return the log-probability of actions, summed over the heads."""
    return torch.cat([head.gather(-1, actions[..., at, None]) for at, head in enumerate(heads)], -1).sum(-1)


def entropy(heads: Sequence[Tensor]) -> Tensor:
    """Return the policy's entropy in nats, summed over the heads."""
    every = torch.cat(list(heads), -1)
    return -(every.exp() * every).sum(-1)
