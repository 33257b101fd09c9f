"""The actor-critic network: an encoder for each sensor, recurrent layers, and heads for the actions and the value."""

import warnings
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from .config import Config
from .encoders import GRIDS, IMAGE_SENSORS, FeatureEncoder, ImageEncoder, Observations, Shapes, grid_encoders
from .layers import Layers, MemoryBlock, MinGRU, Residual, linear
from .privileged import Privileged


class Network(nn.Module):
    """The recurrent actor-critic.

    Args:
        shapes: The shape of each of one agent's sensors.
        heads: The number of choices on each action head.
        config: Supplies the sizes of the layers.
        block_ids: The number of ids in the voxels sensor.
        privileged: The shapes of the sensors that only the critic reads.

    Attributes:
        state_size: The numbers in one agent's recurrent state.
    """

    def __init__(
        self, shapes: Shapes, heads: Sequence[int], config: Config, block_ids: int, privileged: Shapes | None = None
    ) -> None:
        super().__init__()
        width, embedding = config.width, config.embedding
        self.shapes, self.heads, self.width = {name: list(shape) for name, shape in shapes.items()}, list(heads), width
        self.state_size, self.grids = width * config.memory_layers, grid_encoders(shapes, config, block_ids)
        self.picture = ImageEncoder(shapes, config) if shapes.keys() & IMAGE_SENSORS else None
        low_dimensional = {name: shape for name, shape in shapes.items() if name not in (*GRIDS, *IMAGE_SENSORS)}
        self.readings = FeatureEncoder(low_dimensional, heads, embedding, width)
        self.blocks = nn.Sequential(*(Residual(width) for _ in range(config.blocks)))
        self.mix = Layers(nn.LayerNorm(width), nn.ReLU(), linear(width, width, 1.4), nn.ReLU())
        self.memory = MinGRU(width)
        self.think = Layers(linear(2 * width, width, 1.4), nn.ReLU())
        self.actor, self.critic = linear(width, sum(heads), 0.01), linear(width, 1, 0.1)
        self.memory_blocks = nn.ModuleList(MemoryBlock(width) for _ in range(config.memory_layers - 1))
        self.privileged = Privileged(privileged, heads, config, block_ids) if privileged else None
        if config.prediction_weight and privileged is not None and not privileged.keys() & {"target", "aim"}:
            warnings.warn("prediction_weight is off, since neither target nor aim is privileged.", stacklevel=1)

    def hidden_layers(self) -> dict[str, nn.Module]:
        """Return the linear and convolutional layers by name, but for those that give the outputs."""
        layers = {name: one for name, one in self.named_modules() if isinstance(one, nn.Linear | nn.Conv2d)}
        outputs = "actor", "critic", "privileged.critic", "privileged.block", "privileged.aim"
        return {name: layer for name, layer in layers.items() if name not in outputs}

    def forward(
        self, observations: Observations, masks: Tensor, last_actions: Tensor, state: Tensor, episode_start: Tensor
    ) -> tuple[list[Tensor], Tensor, Tensor]:
        """Return each head's log-probabilities, the values, and the final recurrent state.

        States have shape (agents, state_size). All other arguments and results start with the axes (steps, agents).
        """
        return self.with_hidden(observations, masks, last_actions, state, episode_start)[:3]

    def with_hidden(
        self, observations: Observations, masks: Tensor, last_actions: Tensor, state: Tensor, episode_start: Tensor
    ) -> tuple[list[Tensor], Tensor, Tensor, Tensor]:
        """Return what `forward` does, and the last hidden layer."""
        rows = {name: values.flatten(0, 1) for name, values in observations.items()}
        row_inputs = rows, masks.flatten(0, 1), (last_actions * ~episode_start[..., None]).flatten(0, 1)
        features = self.readings(*row_inputs)
        for name, grid in self.grids.items():
            features = features + grid(rows[name])
        if self.picture:
            features = features + self.picture(rows)
        features = self.mix(self.blocks(features)).unflatten(0, episode_start.shape)
        last = list(state.split(self.width, 1))
        states, last[0] = self.memory(features, last[0], episode_start)
        hidden = self.think(torch.cat([features, states], -1).flatten(0, 1)).unflatten(0, episode_start.shape)
        for layer, block in enumerate(self.memory_blocks, 1):
            hidden, last[layer] = block(hidden, last[layer], episode_start)
        with torch.autocast(state.device.type, enabled=False):  # bfloat16 would blur the differences between values
            weight, bias = map(torch.cat, zip(self.actor.parameters(), self.critic.parameters(), strict=True))
            logits, values = functional.linear(hidden.float(), weight, bias).split([sum(self.heads), 1], -1)
        heads = logits.where(masks, -1e9).split(self.heads, -1)
        if self.privileged:
            values = values + self.privileged.values(*row_inputs, hidden.flatten(0, 1)).view_as(values)
        state = torch.cat(last, 1) if self.memory_blocks else last[0]
        return [head.log_softmax(-1) for head in heads], values[..., 0], state, hidden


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


def log_barrier(heads: Sequence[Tensor], masks: Tensor) -> Tensor:
    """Return the mean of -log(probability) over the allowed choices.

    Unlike the entropy's, its gradient does not vanish for a choice whose probability is near zero.
    """
    return -torch.cat(list(heads), -1).where(masks, 0).sum(-1) / masks.sum(-1).clamp(min=1)
