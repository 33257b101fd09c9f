"""The parts of the network that only training runs: an asymmetric critic, and the prediction of privileged sensors."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from .config import Config
from .encoders import GRIDS, IMAGE_SENSORS, FeatureEncoder, Observations, Shapes, grid_encoders
from .fields import TARGET_BLOCKS, field
from .layers import Layers, apply_layer, linear

_BLOCK, _PITCH, _HEIGHT = field("target", "block"), field("aim", "pitch"), field("aim", "height")
_AIM_SCALE = 4.0  # those two span about 1, and would otherwise count for little beside the block's cross-entropy


class Privileged(nn.Module):
    """Reads the sensors of `shapes`, which the policy does not. Its inputs have one axis of rows."""

    def __init__(self, shapes: Shapes, heads: Sequence[int], config: Config, block_ids: int) -> None:
        super().__init__()
        if images := shapes.keys() & IMAGE_SENSORS:
            raise ValueError(f"privileged cannot have the camera's sensors, such as {min(images)}.")
        width, features = config.width, {name: shape for name, shape in shapes.items() if name not in GRIDS}
        self.grids = grid_encoders(shapes, config, block_ids)
        self.readings = FeatureEncoder(features, heads, config.embedding, width)
        self.from_policy = linear(width, width)
        self.mix = Layers(nn.LayerNorm(width), nn.ReLU(), linear(width, width, 1.4), nn.ReLU())
        self.critic = linear(width, 1, 0.1)
        self.block = linear(width, TARGET_BLOCKS, 0.1) if config.prediction_weight and "target" in shapes else None
        self.aim = linear(width, 2, 0.1) if config.prediction_weight and "aim" in shapes else None

    def values(self, observations: Observations, masks: Tensor, last_actions: Tensor, hidden: Tensor) -> Tensor:
        """Return what to add to the values that come from the policy's last `hidden` layer."""
        features = self.readings(observations, masks, last_actions)
        features = features + apply_layer(self.from_policy, hidden.to(features.dtype))
        for name, grid in self.grids.items():
            features = features + grid(observations[name])
        features = self.mix(features)
        with torch.autocast(hidden.device.type, enabled=False):
            return self.critic(features.float())[:, 0]

    def prediction_losses(self, observations: Observations, hidden: Tensor) -> Tensor:
        """Return each row's loss for predicting, from `hidden`, the block under the crosshair, the pitch and the y."""
        losses = hidden.new_zeros(len(hidden), dtype=torch.float32)
        if self.block:
            logits = apply_layer(self.block, hidden).float().log_softmax(1)
            losses = losses - logits.gather(1, observations["target"][:, _BLOCK, None].long())[:, 0]
        if self.aim:
            wanted = _AIM_SCALE * observations["aim"][:, _PITCH :: _HEIGHT - _PITCH]
            losses = losses + functional.smooth_l1_loss(self.aim(hidden).float(), wanted, reduction="none").sum(1)
        return losses
