"""The kinds and packs of natural spawns in a world with dimensions, by Habitat. spawning.py finds the places."""

from voxelgym.content.tables import Habitat, SpawnList
from voxelgym.jit import rule
from voxelgym.sim.rng import hash32, randint, uniform
from voxelgym.sim.world.dimensions import dimension_at
from voxelgym.sim.worldgen.fortresses import is_in_fortress
from voxelgym.state.world import World

NO_KIND = 0


@rule
def habitat_at(w: World, x: int, y: int, z: int) -> int:
    """Return the Habitat of a cell."""
    return Habitat.FORTRESS if is_in_fortress(w, x, y, z) else dimension_at(x)


@rule
def draw_pack(spawns: SpawnList, other_weight: float, bits: int) -> tuple[int, int]:
    """Draw a Kind and the size of its pack from a list. The size is 0 if the kind's `chance` fails.

    The kind is NO_KIND if the draw falls on `other_weight`, which stands for kinds that are not in the list.
    """
    roll = uniform(bits) * (spawns.weight + other_weight)
    for index in range(spawns.count):
        entry = spawns.entries[index]
        if roll < entry.weight:
            stands = uniform(hash32(bits + 1)) < entry.chance
            return entry.kind, randint(hash32(bits + 2), entry.least, entry.most) if stands else 0
        roll -= entry.weight
    return NO_KIND, 0
