"""The environment variables that change how rules run. They are numba's own, and are read once."""

import os


def _is_set(name: str) -> bool:
    return os.environ.get(name, "0") not in ("", "0")


INTERPRET = _is_set("NUMBA_DISABLE_JIT")  # run CPU kernels as plain Python, for a debugger
BOUNDS_CHECK = _is_set("NUMBA_BOUNDSCHECK")  # a CPU kernel raises IndexError on an index below 0 or past the end
