"""A stand-in for a full disk."""

from contextlib import contextmanager

import pytest


@contextmanager
def full_at(size):
    """No file can grow past `size` bytes during the block."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
