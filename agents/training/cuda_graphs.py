"""Captures a function as a CUDA graph, which is one launch: small kernels take longer to launch than to run."""

from collections.abc import Callable

import torch

_WARM_UP = 2  # calls, in which the libraries pick their kernels and make their workspaces


def graphed(work: Callable[[], None]) -> Callable[[], None]:
    """Return a function that runs `work` to warm up, then captures it as a graph, and from then on replays that.

    `work` must read and write the same tensors on every call, and never make the host wait for the GPU.
    """
    graph, stream, calls = torch.cuda.CUDAGraph(), torch.cuda.Stream(), 0

    def call() -> None:
        nonlocal calls
        calls += 1
        if calls <= _WARM_UP:
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                work()
            torch.cuda.current_stream().wait_stream(stream)
            return
        if calls == _WARM_UP + 1:
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):  # NCCL has threads too
                work()
        graph.replay()

    return call
