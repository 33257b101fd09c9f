"""The layers that the network is made of. On a GPU in bfloat16, they run the kernels of fused.py."""

import itertools
import math

import torch
from torch import Tensor, nn

from . import fused
from .precision import compute_type, padding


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


def linear(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    """Return a linear layer with normal weights of deviation gain / sqrt(inputs), and no initial bias."""
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=gain / math.sqrt(inputs))
    nn.init.zeros_(layer.bias)
    return layer


def apply_layer(layer: nn.Module, inputs: Tensor, relu: bool = False) -> Tensor:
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
                inputs = apply_layer(layer, inputs, isinstance(following, nn.ReLU))
        return inputs


class Residual(Layers):
    """A pre-norm residual block of two linear layers."""

    def __init__(self, width: int) -> None:
        super().__init__(nn.LayerNorm(width), linear(width, width, 1.4), nn.ReLU(), linear(width, width, 0.5))

    def forward(self, inputs: Tensor) -> Tensor:
        """Add the block's output to its input."""
        return inputs + super().forward(inputs)


class MinGRU(nn.Module):
    """A GRU whose gate depends only on its input, so that the sequential work is one multiply-add for each step."""

    def __init__(self, width: int, slowest: float = 3.5) -> None:
        super().__init__()
        self.gates = linear(width, 2 * width)
        with torch.no_grad():  # the initial time constants range from one step to exp(slowest)
            self.gates.bias[:width] = torch.linspace(-slowest, 1.0, width)

    def forward(self, inputs: Tensor, state: Tensor, episode_start: Tensor) -> tuple[Tensor, Tensor]:
        """Return the state after each step, for inputs of shape (steps, agents, width), and the last one in float32.

        The state is zeroed before each step where `episode_start`, of shape (steps, agents), is True.
        """
        gates = apply_layer(self.gates, inputs.flatten(0, 1)).unflatten(0, episode_start.shape)
        if fused.usable(gates):
            return fused.Scan.apply(gates, state, episode_start)
        gate, candidate = gates.float().chunk(2, -1)
        gate, states = gate.sigmoid(), []
        for kept, added in zip((1 - gate) * ~episode_start[..., None], gate * candidate, strict=True):
            state = torch.addcmul(added, kept, state)
            states.append(state)
        return torch.stack(states).to(gates.dtype), state


class MemoryBlock(nn.Module):
    """A pre-norm residual block round a MinGRU, whose gates can so depend on the memory of the layers before it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.memory = Layers(nn.LayerNorm(width)), MinGRU(width, slowest=6.0)
        self.out = Layers(linear(2 * width, width, 1.4), nn.ReLU(), linear(width, width, 0.3))

    def forward(self, inputs: Tensor, state: Tensor, episode_start: Tensor) -> tuple[Tensor, Tensor]:
        """Return the outputs, for inputs of shape (steps, agents, width), and the last state."""
        normalised = self.norm(inputs.flatten(0, 1)).view_as(inputs)
        states, state = self.memory(normalised, state, episode_start)
        return inputs + self.out(torch.cat([normalised, states], -1).flatten(0, 1)).view_as(inputs), state
