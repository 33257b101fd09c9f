"""TNT, and what a blast does."""

import math

import pytest
from scenes import AHEAD, MIDNIGHT, Scene

from voxelgym import Block


def about_to_burst(scene, pos):
    """Lit TNT that explodes in the next step."""
    tnt = scene.world.spawn("tnt", pos)
    scene.until(lambda: tnt.fuse == 1, 80)
    return tnt


def missing(scene, lo=(-8, 56, 4), hi=(8, 63, 20)):
    return int((scene.world.get_blocks(lo, hi) == Block.AIR).sum())


def test_flint_and_steel_lights_a_fuse_of_80_ticks(scene):
    scene.world.set_block(*AHEAD, "tnt")
    scene.hold("flint_and_steel")
    scene.step(use=True)
    (tnt,) = scene.of_kind("tnt")
    assert scene.world.get_block(*AHEAD) == Block.AIR and scene.player.held == ("flint_and_steel", 1, 1)
    assert 1 + scene.until(lambda: not tnt.exists) == 80 and scene.player.health == 0


@pytest.mark.parametrize(("block", "limit"), [("fire", 600), ("redstone_torch", 3)])
def test_fire_and_redstone_light_it(scene, block, limit):
    scene.world.set_block(0, 64, 12, "tnt")
    scene.world.set_block(1, 64, 12, block)
    scene.until(lambda: scene.of_kind("tnt"), limit)
    assert scene.of_kind("tnt")[0].fuse == 79 and scene.world.get_block(0, 64, 12) != Block.TNT


def test_a_blast_lights_it_with_a_fuse_of_10_to_29():
    fuses = set()
    for seed in range(12):
        scene = Scene(seed=seed)
        scene.world.fill((-8, 63, 4), (8, 63, 20), "obsidian")
        about_to_burst(scene, (0.5, 64, 12.5))
        scene.world.fill((-1, 65, 11), (1, 65, 13), "tnt")
        scene.step()
        assert len(scene.of_kind("tnt")) == 9
        fuses |= {tnt.fuse for tnt in scene.of_kind("tnt")}
    assert fuses == set(range(10, 30))


@pytest.mark.parametrize("distance", [5.5, 6, 7, 7.9, 8.1])
def test_damage_and_push_by_distance(scene, distance):
    about_to_burst(scene, (0.5, 64, 20.5))
    scene.player.pos = 0.5, 64, 20.5 - distance
    scene.step()
    impact = max(1 - distance / 8, 0)
    assert 20 - scene.player.health == (math.floor(32 * (impact**2 + impact) + 1) if impact else 0)
    assert scene.player.vel[2] == pytest.approx(-impact * distance / math.hypot(distance, 1.62))


@pytest.mark.parametrize(("cover", "exposed"), [(None, 1), ("slab", 2 / 3), ("wall", 0)])
def test_damage_by_exposure(scene, cover, exposed):
    about_to_burst(scene, (0.5, 64, 20.5))
    if cover:
        scene.world.fill((-2, 64, 15), (2, 64 + (cover == "wall"), 15), "slab" if cover == "slab" else "obsidian")
    scene.player.pos = 0.5, 64, 14.5
    scene.step()
    impact = exposed / 4
    assert 20 - scene.player.health == math.floor(32 * (impact**2 + impact) + 1)


def test_a_crater_by_resistance():
    sizes = {}
    for block in ("dirt", "stone", "obsidian", "bedrock"):
        scene = Scene()
        scene.world.fill((-8, 56, 4), (8, 63, 20), block)
        about_to_burst(scene, (0.5, 64, 12.5))
        scene.step(40)
        sizes[block] = missing(scene)
        if block == "dirt":
            assert scene.dropped()["dirt"] == pytest.approx(sizes[block] / 4, rel=0.4)
    assert sizes["dirt"] > 60 and 20 > sizes["stone"] > 0 == sizes["obsidian"] == sizes["bedrock"]


def test_under_water_it_hurts_but_breaks_nothing(scene):
    scene.world.fill((-8, 56, 4), (8, 63, 20), "dirt")
    scene.world.fill((0, 63, 12), (0, 63, 13), "water")
    about_to_burst(scene, (0.5, 63, 12.5))
    pig = scene.world.spawn("pig", (0.5, 63, 13.5))
    scene.step(5)
    assert missing(scene) == 0 and pig.health == 0


def test_a_blast_destroys_items_and_spills_a_chest(scene):
    about_to_burst(scene, (0.5, 64, 12.5))
    scene.world.spawn("item", (1.5, 64, 12.5), item="diamond")
    scene.world.set_block(0, 64, 14, "chest")
    scene.world.container(0, 64, 14).put("coal", 7)
    scene.step(10)
    assert (scene.dropped()["diamond"], scene.dropped()["coal"]) == (0, 7)


def test_a_creeper_leaves_a_crater_and_no_gunpowder():
    for seed in range(4):
        scene = Scene(seed=seed, start_time=MIDNIGHT)
        scene.world.fill((-8, 56, -8), (8, 63, 8), "dirt")
        creeper = scene.world.spawn("creeper", (0.5, 64, 3))
        scene.until(lambda: creeper.fuse, 40)  # noqa: B023
        assert creeper.fuse == scene.until(lambda: not creeper.exists) == 29  # noqa: B023
        scene.step(30)
        assert missing(scene, (-8, 56, -8), (8, 63, 8)) > 25 and scene.player.health < 5
        assert set(scene.loot()) == {"dirt"} and not scene.of_kind("xp_orb")
