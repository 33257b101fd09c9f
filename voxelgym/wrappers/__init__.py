"""Vector wrappers that work on NumPy arrays and on torch tensors, with no copy to the host and no wait for a GPU.

Those that share a name with Gymnasium's take the same arguments. They also work in all three autoreset modes, with
reset masks, with Dict observations and with an agent axis.
"""

from voxelgym.wrappers.async_step import AsyncStep
from voxelgym.wrappers.episode_statistics import RecordEpisodeStatistics
from voxelgym.wrappers.frame_stack import FrameStackObservation
from voxelgym.wrappers.normalize import NormalizeObservation, NormalizeReward

__all__ = ["AsyncStep", "FrameStackObservation", "NormalizeObservation", "NormalizeReward", "RecordEpisodeStatistics"]
