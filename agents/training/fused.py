"""Fused GPU forms of some of the network's layers, for training in bfloat16.

Each computes the same function as the plain torch in `network`, which runs wherever `usable` is False.
"""

import functools
import importlib.util
import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import Function
from torch.nn import functional

_BLOCK = 1024  # numbers for each program of an elementwise kernel
_PROGRAMS = 1024  # the most that share a sum. It is fixed, so that the rounding is the same on every GPU
_FAST_CHANNELS = 64  # cuDNN is several times slower with fewer input channels, and fastest with twice as many outputs


def _kernels() -> Any:
    from . import triton_kernels  # torch comes with Triton only for CUDA on Linux

    return triton_kernels


@functools.cache
def _has_triton(device: torch.device) -> bool:
    """Return whether Triton runs here. It needs a C compiler, and a GPU that it knows."""
    if importlib.util.find_spec("triton") is None:
        return False
    try:
        patches(torch.zeros(1, 64, 64, 3, dtype=torch.uint8, device=device), torch.bfloat16)
    except Exception as error:  # its failures have no common class
        warnings.warn(f"Training is slower, since Triton does not run here. {error!s:.300}", stacklevel=1)
        return False
    return True


def usable(tensor: Tensor) -> bool:
    """Return whether the fused layers are to be used on this input."""
    return tensor.is_cuda and torch.is_autocast_enabled() and _has_triton(tensor.device)


def _blocks(count: int, block: int) -> int:
    return -(-count // block)


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def _share(count: int, block: int, most: int) -> tuple[int, int]:
    """Return how many programs, up to `most`, share a sum over `count` rows, and how many blocks each takes."""
    turns = _blocks(count, block * most)
    return _blocks(count, block * turns), turns


def patches(rgb: Tensor, dtype: torch.dtype) -> Tensor:
    """Map bytes of shape (rows, height, width, 3) to normalised patches of shape (rows, height / 4, width / 4, 48)."""
    rows, height, width, _ = rgb.shape
    out, words = rgb.new_empty((rows, height // 4, width // 4, 48), dtype=dtype), rgb.numel() // 4
    _kernels().patches[_blocks(words, _BLOCK),](rgb.contiguous(), out, words, width // 4, _BLOCK)
    return out


class Embed(Function):
    """`apply(table, ids, cells, dtype)` is `Embedding`, with each row padded with zeros to that many cells."""

    @staticmethod
    def forward(context: Any, table: Tensor, ids: Tensor, cells: int, dtype: torch.dtype) -> Tensor:
        """Return embeddings of shape (rows, cells * size)."""
        (size, known), count = table.shape, len(ids) * cells
        by_id, span = table.new_empty((known, size), dtype=dtype).copy_(table.T), _power_of_two(size)
        out, flat_ids = by_id.new_empty(len(ids), cells * size), ids.new_empty(count, dtype=torch.int16)
        block = 2 * _BLOCK // span
        _kernels().embed[_blocks(count, block),](
            ids.contiguous(), by_id, out, flat_ids, count, known, ids.shape[1], cells, size, span, block
        )
        context.save_for_backward(flat_ids)
        context.shape = table.shape
        return out

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        """Return the table's gradient."""
        (flat_ids,), (size, known) = context.saved_tensors, context.shape
        span, count = _power_of_two(size), len(flat_ids)
        low, wide, block, warps, most = (32, 16, 64, 1, 8192) if known <= 256 else (128, 32, 128, 4, 256)  # measured
        high = max(wide // span, 1)
        tiles, (programs, turns) = _blocks(known, low * high), _share(count, block, most)
        sums = gradient.new_empty((programs, tiles * high * low, span), dtype=torch.float32)
        _kernels().embed_backward[programs, tiles](
            flat_ids, gradient.contiguous(), sums, count, turns, size, span, low, high, block, num_warps=warps
        )
        return sums.sum(0)[:known, :size].T, None, None, None


class Scan(Function):
    """`apply(gates, state, episode_start)` is the recurrence of `MinGRU`."""

    @staticmethod
    def forward(context: Any, gates: Tensor, state: Tensor, episode_start: Tensor) -> tuple[Tensor, Tensor]:
        """Return the state after each step, in the type of `gates`, and the last one in float32."""
        inputs, (agents, width) = [one.contiguous() for one in (gates, state, episode_start)], state.shape
        states, last = gates.new_empty(len(gates), agents, width), torch.empty_like(inputs[1])
        _kernels().scan[_blocks(state.numel(), 256),](*inputs, states, last, len(gates), agents, width, 256)
        context.save_for_backward(*inputs, states)
        return states, last

    @staticmethod
    def backward(context: Any, of_states: Tensor, of_last: Tensor) -> Any:
        """Return the gradients of the gates and of the first state."""
        gates, state, *_ = saved = context.saved_tensors
        results = torch.empty_like(gates), torch.empty_like(state)
        _kernels().scan_backward[_blocks(state.numel(), 256),](
            *saved, of_states.contiguous(), of_last.contiguous(), *results, len(gates), *state.shape, 256
        )
        return *results, None


def _row_blocks(width: int) -> tuple[int, int, int]:
    """Return the arguments WIDTH, SPAN and BLOCK of a kernel that works on whole rows."""
    span = _power_of_two(width)
    return width, span, max(2 * _BLOCK // span, 1)


def _bias_backward(gradient: Tensor, outputs: Tensor | None) -> tuple[Tensor, Tensor]:
    """Return the gradients of a layer's product and of its bias, on the last axis. Give `outputs` if it has a ReLU."""
    gradient, (width, span, block) = gradient.contiguous(), _row_blocks(gradient.shape[-1])
    outputs, result = (gradient, gradient) if outputs is None else (outputs.contiguous(), torch.empty_like(gradient))
    rows = gradient.numel() // width
    programs, turns = _share(rows, block, _PROGRAMS)
    sums = gradient.new_empty((programs, span), dtype=torch.float32)
    _kernels().bias_backward[programs,](
        outputs, gradient, result, sums, rows, turns, result is not gradient, width, span, block
    )
    return result, sums.sum(0)[:width]


class Dense(Function):
    """`apply(inputs, weight, bias, relu)` is a Linear and, if `relu`, a ReLU. Input rows may end in extra zeros."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor, relu: bool) -> Tensor:
        """Return the outputs, in the type of `inputs`, which is a matrix."""
        context.columns, weight, bias = weight.shape[1], weight.to(inputs.dtype), bias.to(inputs.dtype)
        if extra := inputs.shape[1] - weight.shape[1]:
            weight = functional.pad(weight, (0, extra))
        outputs = (torch._addmm_activation if relu else torch.addmm)(bias, inputs, weight.T)
        context.save_for_backward(inputs, weight, outputs if relu else None)
        return outputs

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        """Return the gradients of the inputs, the weight and the bias."""
        inputs, weight, outputs = context.saved_tensors
        gradient, of_bias = _bias_backward(gradient, outputs)
        of_inputs = gradient @ weight if context.needs_input_grad[0] else None
        return of_inputs, (gradient.T @ inputs)[:, : context.columns], of_bias, None


class Normalise(Function):
    """`apply(inputs, weight, bias, epsilon, relu)` is a LayerNorm and, if `relu`, a ReLU."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor, epsilon: float, relu: bool) -> Tensor:
        """Return the outputs, in the type of `inputs`, which is a matrix. They are computed in float32."""
        inputs, shape = inputs.contiguous(), _row_blocks(inputs.shape[1])
        outputs, programs = torch.empty_like(inputs), _blocks(len(inputs), shape[2])
        _kernels().normalise[programs,](inputs, weight, bias, outputs, epsilon, len(inputs), relu, *shape)
        context.save_for_backward(inputs, weight, bias)
        context.epsilon, context.relu = epsilon, relu
        return outputs

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        """Return the gradients of the inputs, the weight and the bias."""
        inputs, weight, _ = saved = context.saved_tensors
        width, span, block = shape = _row_blocks(inputs.shape[1])
        programs, turns = _share(len(inputs), block, _PROGRAMS)
        of_inputs, sums = torch.empty_like(inputs), weight.new_empty(programs, 2, span)
        _kernels().normalise_backward[programs,](
            *saved, gradient.contiguous(), of_inputs, sums, context.epsilon, len(inputs), turns, context.relu, *shape
        )
        return of_inputs, *sums.sum(0)[:, :width], None, None


class _ConvolveRelu(Function):
    """`apply(inputs, weight, bias, stride, padding)` is a convolution and a ReLU, with channels on the last axis."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor, stride: Any, padding: Any) -> Tensor:
        inputs, weight = (one.contiguous().permute(0, 3, 1, 2) for one in (inputs, weight))
        outputs = torch.cudnn_convolution_relu(inputs, weight, bias, stride, padding, (1, 1), 1).permute(0, 2, 3, 1)
        context.save_for_backward(inputs, weight, outputs)
        context.geometry = stride, padding, (1, 1), False, (0, 0), 1
        return outputs

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        inputs, weight, outputs = context.saved_tensors
        gradient, of_bias = _bias_backward(gradient, outputs)
        wanted = [*context.needs_input_grad[:2], False]
        results = torch.ops.aten.convolution_backward(
            gradient.permute(0, 3, 1, 2), inputs, weight, None, *context.geometry, wanted
        )
        return *(None if one is None else one.permute(0, 2, 3, 1) for one in results[:2]), of_bias, None, None


def convolve_relu(layer: nn.Conv2d, inputs: Tensor) -> Tensor:
    """Apply a Conv2d with no groups or dilation, and a ReLU, to maps of shape (rows, height, width, channels).

    A 3x3 layer of few channels runs as one of many. It reads two neighbouring pixels as one, and writes `group` as one,
    which is the same memory. Its kernel holds a shifted copy of the weights for each of the group, among zeros.
    """
    weight, bias = (one.to(inputs.dtype) for one in layer.parameters())
    weight, (rows, height, width, channels), (down, across) = weight.permute(0, 2, 3, 1), inputs.shape, layer.stride
    group = 2 * _FAST_CHANNELS // len(weight)
    is_usual = layer.kernel_size == (3, 3) and layer.padding == (1, 1)
    if not is_usual or channels >= _FAST_CHANNELS or group not in (2, 4) or width % (group * across):
        return _ConvolveRelu.apply(inputs, weight, bias, layer.stride, layer.padding)
    shift = across * (group - 1)
    span = 2 * max(_blocks(shift + 4, 2), 3)  # pixels, from two before the group's first
    copies = functional.pad(weight, (0, 0, 1 + shift, span - 4)).unfold(2, span, across).flip(2)
    weight = copies.permute(2, 0, 1, 4, 3).reshape(-1, 3, span // 2, 2 * channels)
    inputs = inputs.reshape(rows, height, width // 2, 2 * channels)
    outputs = _ConvolveRelu.apply(inputs, weight, bias.repeat(group), (down, group * across // 2), layer.padding)
    return outputs.reshape(rows, -1, width // across, len(bias))
