"""Times the steps of a batch, for the benchmarks that compare batches on the same actions."""

import time
from typing import Any


def seconds_to_step(envs: Any, actions: Any) -> float:
    """Return the time that a batch takes over these actions."""
    started = time.perf_counter()
    for row in actions:
        rewards = envs.step(row)[1]
    float(rewards[0])  # waits for a GPU
    return time.perf_counter() - started
