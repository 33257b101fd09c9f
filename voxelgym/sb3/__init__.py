"""The Stable-Baselines3 adapter: a VecEnv over the native batch, and a feature extractor that embeds ids.

`vec_env` has the VecEnv, with `methods` (its `env_method`) and `rows` (conversions). `extractor` has the extractor.
"""

from voxelgym.errors import require as _require

_require("stable_baselines3", "voxelgym.sb3", "sb3")

from voxelgym.sb3.extractor import VoxelExtractor  # noqa: E402
from voxelgym.sb3.vec_env import VoxelVecEnv  # noqa: E402

__all__ = ["VoxelExtractor", "VoxelVecEnv"]
