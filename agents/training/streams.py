"""Runs independent work side by side on CUDA streams. On a CPU the same code runs in turn."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch

Stream = torch.cuda.Stream | None  # None on a CPU


def new_stream(device: torch.device, urgent: bool = False) -> Stream:
    """Return a stream. The GPU starts the kernels of an `urgent` one before those of the others."""
    return torch.cuda.Stream(device, priority=-1 if urgent else 0) if device.type == "cuda" else None


def on(stream: Stream) -> AbstractContextManager[Any]:
    """Return a context in which work goes on this stream."""
    return nullcontext() if stream is None else torch.cuda.stream(stream)


@contextmanager
def forked(streams: Sequence[Stream]) -> Iterator[None]:
    """Order these streams' work after what the current stream has before the block, and before what it has after."""
    branches = [stream for stream in streams if stream is not None]
    for stream in branches:
        stream.wait_stream(torch.cuda.current_stream())
    try:
        yield
    finally:
        for stream in branches:
            torch.cuda.current_stream().wait_stream(stream)
