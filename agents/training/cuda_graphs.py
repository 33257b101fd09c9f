"""Cuts the cost of small kernels, which take longer to launch than to run: CUDA graphs, and copies in one launch."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .streams import forked

_WARM_UP = 2  # calls, in which the libraries pick their kernels and make their workspaces
_LARGE_COPY = 1 << 21  # bytes


def copier(destinations: Sequence[Tensor], sources: Sequence[Tensor]) -> Callable[[], None]:
    """Return a function that copies each source to a destination like it. On a GPU, the small ones share one launch."""
    alone, small_destinations, small_sources = [], [], []
    for to, source in zip(destinations, sources, strict=True):
        if to.is_cuda and 0 < to.nbytes < _LARGE_COPY and to.is_contiguous() and source.is_contiguous():
            small_destinations.append(to.view(-1).view(torch.uint8))
            small_sources.append(source.view(-1).view(torch.uint8))
        else:
            alone.append((to, source))

    def copy() -> None:
        for to, source in alone:
            to.copy_(source)
        if small_sources:
            torch._foreach_copy_(small_destinations, small_sources)

    return copy


def copy_all(destinations: Sequence[Tensor], sources: Sequence[Tensor]) -> None:
    """Copy each source to a destination of the same shape and type, as `copier` does."""
    copier(destinations, sources)()


class _Graph:
    """Runs a function to warm up, then captures it as a graph, and from then on replays that."""

    def __init__(self, work: Callable[..., Any]) -> None:
        self._work, self._graph, self._calls = work, torch.cuda.CUDAGraph(), 0
        self._arguments: Sequence[Tensor] = ()
        self._result = None

    def __call__(self, *arguments: Tensor) -> Any:
        self._calls += 1
        if self._calls == 1:  # a kernel keeps the priority of the stream that captured it
            self._stream = torch.cuda.Stream(priority=torch.cuda.current_stream().priority)
        if self._calls <= _WARM_UP:
            with forked([self._stream]), torch.cuda.stream(self._stream):
                return self._work(*arguments)
        if self._calls == _WARM_UP + 1:
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):  # for NCCL
                self._arguments, self._result = arguments, self._work(*arguments)
            # A capture starts by zeroing the offset of torch's random numbers, on this stream. Every graph shares that
            # offset, so no replay on another stream may overtake the write.
            self._stream.synchronize()
        pairs = zip(self._arguments, arguments, strict=True)
        moved = [(kept, given) for kept, given in pairs if kept.data_ptr() != given.data_ptr()]
        copy_all([kept for kept, _ in moved], [given for _, given in moved])
        self._graph.replay()
        return self._result


def graphed(work: Callable[..., Any], enabled: bool) -> Callable[..., Any]:
    """Return a function that runs `work` as a CUDA graph, or `work` itself if not `enabled`.

    `work` must never make the host wait for the GPU, and must change its state in place. Each of its arguments is a
    tensor: either the same memory in every call, or a temporary, which later calls may overwrite. Its result is valid
    until the next call.
    """
    return _Graph(work) if enabled else work
