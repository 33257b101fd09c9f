"""Spawner blocks, and the dungeons that are generated round them."""

import functools

import numpy as np
import pytest
from mob_scenes import MONSTERS, among, enclose
from scenes import MIDNIGHT, NOON, Scene

from voxelgym import Block
from voxelgym.content.ids import Kind
from voxelgym.sim.world.blocks import find_section
from voxelgym.sim.world.sky_light import light_from_above
from voxelgym.sim.worldgen.dungeons import NO_DUNGEON, dungeon_in_chunk
from voxelgym.state.world import MISSING


def with_spawner(distance=10, kind=Kind.ZOMBIE, **options):
    scene = Scene(**{"start_time": MIDNIGHT} | options)
    enclose(scene)
    scene.world.set_block(0, 64, distance, "mob_spawner", int(kind))
    return scene


def waves(scene, ticks):
    """The places of the mobs that appear, by tick. They are taken away at once."""
    found = {}
    while scene.world.tick < ticks:
        scene.step()
        for mob in scene.world.entities():
            found.setdefault(scene.world.tick, []).append(mob.pos)
            mob.pos = (500, 64, 500)
    return found


def test_a_spawner_tries_four_places_within_four_every_200_to_799_ticks():
    found = waves(with_spawner(), 4000)
    waits, places = np.diff(list(found)), np.concatenate(list(found.values()))
    assert len(waits) >= 5 and 200 <= waits.min() < waits.max() <= 799
    assert max(map(len, found.values())) == 4
    assert 3 < np.abs(places - (0.5, 64, 10.5)).max() < 4.2


@pytest.mark.parametrize(
    ("distance", "options", "spawns"),
    [(15, {}, True), (17, {}, False), (10, {"start_time": NOON}, False), (10, {"difficulty": "peaceful"}, False)],
)
def test_a_spawner_needs_darkness_and_a_player_within_16(distance, options, spawns):
    assert bool(waves(with_spawner(distance, **options), 50)) == spawns


def test_a_spawner_stops_at_six_nearby_and_for_good_once_it_is_broken():
    scene = with_spawner(kind=Kind.COW, ticks_per_step=32)
    for x0, z0, x1, z1 in ((-5, 5, 5, 5), (-5, 15, 5, 15), (-5, 5, -5, 15), (5, 5, 5, 15)):
        scene.world.fill((x0, 64, z0), (x1, 67, z1), "glass")
    scene.step(120)
    assert [mob.kind for mob in scene.world.entities()] == ["cow"] * 6
    scene.world.set_block(0, 64, 10, "air")
    for cow in scene.world.entities():
        cow.health = 0
    scene.step(50)
    assert not scene.of_kind("cow")


@functools.cache
def sites():
    world, corners = Scene(terrain="natural").world, range(-320, 320, 16)
    found = (dungeon_in_chunk(world._world, x, z) for x in corners for z in corners)
    return [site for site in found if site[1] != NO_DUNGEON]


def inside(number=0, **options):
    """The player stands between the spawner and the chest, and looks at the chest."""
    scene, (x, y, z) = Scene(terrain="natural", **options), sites()[number]
    scene.player.pos, scene.player.invulnerable = (x + 0.5, y, z + 1.5), True
    scene.player.yaw, scene.player.pitch = 0, 35
    scene.step()
    return scene, (x, y, z + 3)


def test_dungeons_are_rare_mossy_rooms_with_a_spawner_and_a_saddle_in_a_chest():
    world = Scene(terrain="natural").world
    assert 15 < len(sites()) < 60
    for x, y, z in sites():
        room = world.get_blocks((x - 4, y - 1, z - 4), (x + 4, y + 4, z + 4))
        assert (room[:, [0, -1]] == Block.MOSSY_COBBLESTONE).all()
        assert room[1:-1, 1:-1, 1:-1][room[1:-1, 1:-1, 1:-1] != 0].tolist() == [Block.MOB_SPAWNER, Block.CHEST]
        assert world.container(x, y, z + 3).count("saddle") == 1


@pytest.mark.parametrize("number", range(8))
def test_cached_blocks_and_sky_light_equal_the_rules_at_a_dungeon(number):
    scene, (x, y, z) = inside(number, obs="rgb", image_size=4)[0], sites()[number]
    batch = scene.env._batch
    world = batch.on_host(0)[0]

    def read():
        cells = [(x + dx, y + dy, z + dz) for dx in (-4, 0, 5) for dz in (-5, 0, 4) for dy in (0, 5)]
        blocks = scene.world.get_blocks((x - 8, y - 8, z - 8), (x + 8, y + 12, z + 8))
        return blocks.tolist(), [light_from_above(world, *cell) for cell in cells]

    assert find_section(world, x, y, z) != MISSING
    cached = read()
    batch.memory.drop_columns(0, None)
    assert cached == read()


@pytest.mark.parametrize("mobs", [False, True])
def test_a_dungeons_spawner_starts_when_a_player_comes(mobs):
    scene, chest = inside(mobs=mobs)
    scene.step(25)
    near = {mob.kind for mob in among(scene, MONSTERS) if np.abs(np.subtract(mob.pos, chest)).max() < 9}
    assert len(near) == mobs and "creeper" not in near


def test_an_emptied_chest_stays_empty():
    scene, chest = inside()
    for slot in range(27):
        scene.player.move((chest, slot), slot)
    assert scene.player.count("saddle") == 1
    home = scene.player.pos
    for place in ((5000, 120, 5000), home):
        scene.player.pos = place
        scene.step(3)
    assert not any(scene.world.container(*chest).slots)


def test_a_broken_chest_spills_its_treasure():
    scene, chest = inside(break_speed=100)
    scene.until(lambda: scene.world.get_block(*chest) == Block.AIR, 10, attack=True)
    assert scene.loot()["saddle"] == 1


def test_a_chest_that_is_put_back_is_not_restocked():
    scene, chest = inside(break_speed=100)
    scene.until(lambda: scene.world.get_block(*chest) == Block.AIR, 10, attack=True)
    scene.player.give("chest")
    scene.until(lambda: scene.world.get_block(*chest) == Block.CHEST, 10, place="chest")
    assert not any(scene.world.container(*chest).slots)
