"""A 3D voxel survival world for reinforcement learning. Importing it registers its tasks with Gymnasium and PettingZoo.

The names in `__all__`, and the objects that they return, are the public API. So are `voxelgym.jax`,
`voxelgym.sb3`, `voxelgym.wrappers`, `voxelgym.dreamer` and `voxelgym.jit`. The other modules are private.
"""

from voxelgym import _starting  # noqa: F401
from voxelgym.api.env import VoxelEnv
from voxelgym.api.evaluation import evaluate
from voxelgym.api.events import Events
from voxelgym.api.parallel import VoxelParallelEnv, env, parallel_env
from voxelgym.api.recording import RecordWorlds, record
from voxelgym.api.registry import register_built_in as _register_built_in
from voxelgym.api.registry import register_task, task_ids
from voxelgym.api.seeds import TEST_SEEDS, TRAIN_SEEDS
from voxelgym.api.shared_text import SharedText
from voxelgym.api.vector import VoxelVectorEnv
from voxelgym.batch.container_view import ContainerView
from voxelgym.batch.content_view import ContentView, load_packs
from voxelgym.batch.entity_views import EntityView
from voxelgym.batch.goal_view import GoalClause
from voxelgym.batch.player_view import PlayerView
from voxelgym.batch.snapshot import Snapshot
from voxelgym.batch.world_view import WorldView
from voxelgym.content.ids import Block, Item, Kind
from voxelgym.content.vocabulary import VOCABULARY, detokenize, tokenize
from voxelgym.net.broadcast import BroadcastWorld
from voxelgym.sensors.occlusion import UNKNOWN_BLOCK
from voxelgym.state.world import RULES_VERSION, Overflow

__all__ = [
    "RULES_VERSION",
    "TEST_SEEDS",
    "TRAIN_SEEDS",
    "UNKNOWN_BLOCK",
    "VOCABULARY",
    "Block",
    "BroadcastWorld",
    "ContainerView",
    "ContentView",
    "EntityView",
    "Events",
    "GoalClause",
    "Item",
    "Kind",
    "Overflow",
    "PlayerView",
    "RecordWorlds",
    "SharedText",
    "Snapshot",
    "VoxelEnv",
    "VoxelParallelEnv",
    "VoxelVectorEnv",
    "WorldView",
    "detokenize",
    "env",
    "evaluate",
    "load_packs",
    "parallel_env",
    "record",
    "register_task",
    "task_ids",
    "tokenize",
]
__version__ = "0.1.0"

_register_built_in()
