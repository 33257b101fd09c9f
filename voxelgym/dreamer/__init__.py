"""The DreamerV3 adapter: one world as an `embodied` env. `env` has the env, and `observations` converts the sensors."""

from voxelgym.errors import require as _require

_require("elements", "voxelgym.dreamer", "dreamer")

from voxelgym.dreamer.env import DreamerEnv, make  # noqa: E402

__all__ = ["DreamerEnv", "make"]
