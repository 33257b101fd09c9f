"""Day and night, natural spawns, and the edge of the simulated radius."""

import math

import pytest
from mob_scenes import ANIMALS, MONSTERS, among, enclose
from scenes import BUSY, MIDNIGHT, NOON, Scene, make_vec

from voxelgym import Block
from voxelgym.sim.world.daylight import sky_darkening


def sheltered(time, mobs=True):
    scene = Scene(mobs=mobs)
    scene.world.time = time
    enclose(scene)
    return scene


def watch(scene, kinds, ticks):
    """How far away each new mob appeared, and the most there were at once in the simulated radius."""
    first_seen, most = {}, 0
    for _ in range(ticks // 5):
        scene.step(5)
        distances = {mob: math.dist(mob.pos, scene.player.pos) for mob in among(scene, kinds)}
        first_seen = distances | first_seen
        most = max(most, sum(distance <= 32 for distance in distances.values()))
    return list(first_seen.values()), most


def test_the_clock_wraps_at_24000(scene):
    assert scene.world.time == 0
    scene.world.time = 23_990
    scene.step(15)
    assert scene.world.time == 5


def test_sky_darkening():
    levels = [sky_darkening(time) for time in range(24_000)]
    for least, first, last in [(1, 12041, 23959), (4, 12541, 23459), (8, 13188, 22812), (11, 13670, 22330)]:
        assert [time for time, level in enumerate(levels) if level >= least] == list(range(first, last + 1))


def test_night_shows_in_the_sensors():
    scene = Scene(obs="pixels")
    seen = {}
    for time in (NOON, MIDNIGHT):
        scene.world.time = time
        scene.step()
        seen[time] = scene.read("vitals")["daylight"], scene.obs["rgb"].mean()
    assert (seen[NOON][0], seen[MIDNIGHT][0]) == (1, 0) and seen[MIDNIGHT][1] < seen[NOON][1] / 3


@pytest.mark.parametrize(("kinds", "time", "cap", "ticks"), [(MONSTERS, 14_000, 8, 1500), (ANIMALS, 0, 4, 2500)])
def test_mobs_spawn_20_to_32_blocks_away_up_to_their_cap(kinds, time, cap, ticks):
    scene = sheltered(time)
    scene.world.fill((-34, 63, -34), (34, 63, 34), "grass")
    distances, most = watch(scene, kinds, ticks)
    assert most == cap
    assert 20 - 1 <= min(distances) and max(distances) <= 32  # it may walk for five ticks before it is seen
    assert {entity.kind for entity in scene.world.entities()} <= set(kinds)


@pytest.mark.parametrize(
    ("time", "mobs", "floor"),
    [
        (NOON, True, "stone"),
        (14_000, False, "stone"),
        (NOON, False, "grass"),
        (14_000, True, "glass"),
        (14_000, True, "water"),
    ],
)
def test_where_nothing_spawns(time, mobs, floor):
    scene = sheltered(time, mobs)
    scene.world.fill((-34, 63, -34), (34, 63, 34), floor)
    scene.world.set_block(0, 63, 0, "stone")
    for _ in range(20):
        scene.step(100)
        assert scene.world.entities() == []


def test_monsters_spawn_under_a_roof_by_day():
    scene = sheltered(NOON)
    scene.world.fill((-36, 67, -36), (36, 67, 36), "stone")
    assert watch(scene, MONSTERS, 1500)[1] == 8


@pytest.mark.parametrize("task", ["Sandbox", BUSY], ids=["by day", "at night"])
def test_a_new_world_starts_with_its_animals_on_grass(task):
    envs = make_vec(task, 32)
    envs.reset(seed=0)
    for world in envs.worlds:
        assert len(world.entities()) <= 4
        for animal in world.entities():
            x, y, z = map(math.floor, animal.pos)
            assert world.get_block(x, y - 1, z) == Block.GRASS
            assert 20 <= math.dist(animal.pos, world.players[0].pos) <= 32
    assert {animal.kind for world in envs.worlds for animal in world.entities()} == set(ANIMALS)
    assert sum(len(world.entities()) for world in envs.worlds) > 3 * 32


def test_beyond_32_blocks_monsters_despawn_and_the_rest_freeze(scene):
    scene.world.time = MIDNIGHT
    near, far = (scene.world.spawn("zombie", (0.5, 64, z)) for z in (32, 33))
    pig, item = scene.world.spawn("pig", (40.5, 70, 0.5)), scene.world.spawn("item", (40.5, 70, 3.5), item="coal")
    scene.step()
    assert near.exists and not far.exists
    frozen = pig.pos, item.pos
    scene.step(6100)
    assert (pig.pos, item.pos) == frozen
    scene.player.pos = (30.5, 64, 0.5)
    scene.step(30)
    assert (pig.pos[1], item.pos[1]) == pytest.approx((64, 64))
