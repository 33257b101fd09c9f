"""The optimiser: Muon for the hidden layers' weights, and Adam for the rest.

torch's own Muon supports neither convolutions nor CUDA graphs.
"""

import itertools
import math

import torch
from torch import Tensor
from torch.nn import functional

from .network import Network
from .precision import ALIGNMENT, has_bfloat16
from .streams import forked, new_stream, on

_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.99
_ADAM_SIZE = 0.2  # the typical RMS of Adam's update. Muon's is scaled to it, so that they share a learning rate
_QUINTIC, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5  # of the Newton-Schulz iteration, as Muon's authors tuned it
_STREAMS = 8  # one matrix's products are too small to fill a GPU


def orthogonalised(matrix: Tensor) -> Tensor:
    """Return a matrix with all singular values moved near 1, so that an update is as large in every direction."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    (rows, columns), matrix = matrix.shape, matrix / (matrix.norm() + 1e-12)
    if has_bfloat16(matrix.device):  # rows and columns of zeros stay so, and change no others
        matrix = functional.pad(matrix.bfloat16(), (0, -columns % ALIGNMENT, 0, -rows % ALIGNMENT))
    for _ in range(_ITERATIONS):
        square = matrix @ matrix.T
        factor = torch.addmm(square, square, square, beta=_QUINTIC[1], alpha=_QUINTIC[2])
        matrix = torch.addmm(matrix, factor, matrix, beta=_QUINTIC[0])
    return matrix[:rows, :columns]


class Optimiser:
    """Updates a network's parameters from one flat gradient, which is clipped to the norm `max_norm`.

    `weight_decay` is decoupled, and applies to the hidden layers' weights. Muon's steps keep their size however noisy
    the gradient is, so without it those weights grow for as long as a run lasts.

    Attributes:
        gradient: All gradients, flattened. Each parameter's `grad` is a view of it.
        learning_rate: A scalar tensor. Fill it in place, so that a CUDA graph sees the change.
        state: The moments and the step count, which checkpoints save.
    """

    def __init__(self, network: Network, max_norm: float, weight_decay: float = 0.0) -> None:
        self._parameters, self._max_norm = dict(network.named_parameters()), max_norm
        sizes = [parameter.numel() for parameter in self._parameters.values()]
        first = next(network.parameters())
        # Every parameter's gradient is a view of this one, which is averaged over the ranks and clipped in one go.
        self.gradient, self.learning_rate = first.new_zeros(sum(sizes)), first.new_zeros(())
        self.state = {
            "mean": first.new_zeros(sum(sizes)),
            "square": first.new_zeros(sum(sizes)),
            "steps": first.new_zeros(()),
        }
        self._change = torch.zeros_like(self.gradient)
        self._matrices: list[tuple[Tensor, Tensor, Tensor]] = []  # views of the gradient, the mean and the change
        self._changes: list[Tensor] = []
        parts = (joined.split(sizes) for joined in (self.gradient, self.state["mean"], self._change))
        hidden = {f"{name}.weight" for name in network.hidden_layers()}
        for (name, parameter), gradient, mean, change in zip(self._parameters.items(), *parts, strict=True):
            parameter.grad = gradient.as_strided(parameter.shape, parameter.stride())
            self._changes.append(change.as_strided(parameter.shape, parameter.stride()))
            if name in hidden:
                self._matrices.append((gradient.view(len(parameter), -1), mean.view(len(parameter), -1), change))
        self._decayed: list[Tensor] = [self._parameters[name] for name in sorted(hidden)] if weight_decay else []
        self._weight_decay = weight_decay
        self._streams = [new_stream(first.device) for _ in self._matrices[:_STREAMS]]

    @torch.no_grad()
    def step(self) -> Tensor:
        """Clip the gradient, and update the parameters in place. Return the gradient's norm before clipping."""
        gradient, mean, square, steps = self.gradient, *self.state.values()
        norm = gradient.norm()
        gradient *= (self._max_norm / norm).clamp(max=1)
        steps += 1
        mean.lerp_(gradient, 1 - _MOMENTUM)
        square.lerp_(gradient.square(), 1 - _SQUARE_MOMENTUM)
        spread = (square / (1 - _SQUARE_MOMENTUM**steps)).sqrt_().add_(1e-7)
        torch.div(mean / (1 - _MOMENTUM**steps), spread, out=self._change)
        with forked(self._streams):
            for (own_gradient, own_mean, change), stream in zip(self._matrices, itertools.cycle(self._streams)):
                with on(stream):
                    direction = orthogonalised(own_gradient.lerp(own_mean, _MOMENTUM))
                    change.view(direction.shape).copy_(direction).mul_(_ADAM_SIZE * math.sqrt(max(direction.shape)))
        self._change *= self.learning_rate
        if self._decayed:
            torch._foreach_mul_(self._decayed, 1 - self._weight_decay * self.learning_rate)
        torch._foreach_sub_(list(self._parameters.values()), self._changes)
        return norm
