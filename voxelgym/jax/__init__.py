"""Envs for JAX, with the calls of gymnax and Craftax: `reset` and `step` run inside `jax.jit` and `lax.scan`.

- `env` has the public calls, with `arguments` (their checks), `results` (what they return) and `spaces`.
- `callbacks` makes each call an XLA operation. `batch` runs it on the worlds, with `slots` and `transfers`.
- `devices` finds JAX's device.
"""

import re as _re

from voxelgym.errors import require as _require

_OLDEST = (0, 9)  # before it, custom_vmap hid a side effect, so JAX could drop or repeat a call
_found = str(_require("jax", "voxelgym.jax", "jax").__version__)
if () < tuple(map(int, _re.findall(r"\d+", _found))) < _OLDEST:
    raise ImportError(
        "voxelgym.jax needs JAX {}.{} or later, and this is ".format(*_OLDEST)
        + f"{_found}: upgrade it, or install voxelgym with its [jax] extra."
    )

from voxelgym.jax.env import JaxEnv, make  # noqa: E402
from voxelgym.jax.results import Params, State  # noqa: E402
from voxelgym.jax.spaces import Box, Dict, Discrete, MultiDiscrete  # noqa: E402

__all__ = ["Box", "Dict", "Discrete", "JaxEnv", "MultiDiscrete", "Params", "State", "make"]
