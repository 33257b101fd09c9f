"""Saving and opening worlds that have the Nether and the End."""

import shutil

import numpy as np
import pytest
from save_scenes import FIXTURE, plain_chunk, write_foreign
from scenes import Scene

import voxelgym
from voxelgym import Block, Kind
from voxelgym.saves import nbt
from voxelgym.saves.chunks import chunk_path
from voxelgym.state.dimensions import DragonStage

NEW_KINDS = [Kind(number).name.lower() for number in range(21, 31)]
NEEDS = "Sandbox-v1, or with the option dimensions=True"


def sandbox(**options):
    return Scene("Sandbox-v1", **options)


def root_of(path):
    return nbt.loads(path.read_bytes())[1]


def build_portal(world, dimension, x, y, z):
    """A lit portal along x, whose lowest inner cell is (x, y, z), in a room."""
    world.fill((x - 3, y - 1, z - 3), (x + 4, y - 1, z + 3), "stone", dimension=dimension)
    world.fill((x - 3, y, z - 3), (x + 4, y + 4, z + 3), "air", dimension=dimension)
    world.fill((x - 1, y - 1, z), (x + 2, y + 3, z), "obsidian", dimension=dimension)
    world.fill((x, y, z), (x + 1, y + 2, z), "portal", 1, dimension=dimension)


def summary(world):
    fields = "kind dimension pos vel yaw health item".split()
    bodies = [(view, view._body) for view in (*world.players, *world.entities())]
    own = "portal_timer anger_timer charge_ticks death_timer".split()
    return [
        [getattr(view, name, None) for name in fields]
        + [getattr(body, name) for name in own]
        + [(body.mind.prey, body.mind.way_x, body.mind.way_y) if view.kind == "ender_dragon" else None]
        for view, body in bodies
    ]


@pytest.fixture(scope="module")
def travelled(tmp_path_factory):
    """A folder, and the scene that was saved there: its player has been to the End, and is in the Nether."""
    scene, folder = sandbox(), tmp_path_factory.mktemp("saves") / "world"
    world, player = scene.world, scene.player
    player.dimension, player.pos, player.flying = "end", (0.5, 70, 0.5), True
    scene.step(3)
    (dragon,) = scene.of_kind("ender_dragon")
    dragon.health = 77
    build_portal(world, "overworld", 80, 64, 0)
    build_portal(world, "nether", 10, 70, 0)
    player.dimension, player.pos, player.flying = "nether", (10.5, 70, 2.5), False
    world.set_block(8, 70, 2, "chest", dimension="nether")
    world.container(8, 70, 2, dimension="nether").put("blaze_rod", 3)
    world.set_block(-20, 90, 5, "mob_spawner", dimension="nether")
    for place, kind in enumerate(NEW_KINDS):
        body = world.spawn(kind, (-200.25 + 20 * place, 100, 300), dimension="nether")._body
        body.portal_timer, body.anger_timer, body.charge_ticks = 1 + place, 400, 7
    world.save(folder)
    return folder, scene


def test_a_world_with_dimensions_opens_whole(travelled):
    folder, scene = travelled
    again = sandbox(terrain=folder)
    assert summary(again.world) == summary(scene.world) and again.player.dimension == "nether"
    for dimension in ("overworld", "nether", "end"):
        box = (-30, 0, -20), (90, 127, 20)
        assert (
            again.world.get_blocks(*box, dimension=dimension) == scene.world.get_blocks(*box, dimension=dimension)
        ).all()
    assert again.world.container(8, 70, 2, dimension="nether").count("blaze_rod") == 3
    assert again.player.respawn_point == (0, 64, 0)


def test_its_files_have_minecrafts_folders_and_local_coordinates(travelled):
    folder, _ = travelled
    data, chunk = root_of(folder / "level.dat")["Data"], root_of(folder / "DIM-1" / chunk_path((-2, 0)))["Level"]
    assert (data["Player"]["Dimension"], data["Player"]["Pos"][0]) == (-1, 10.5)
    assert [data["voxelgym"][name] for name in ("Format", "Dimensions", "Dragon")] == [2, 1, DragonStage.ALIVE]
    assert chunk["xPos"] == -2 and not any(chunk["SkyLight"])
    assert (-20, "Blaze") in [(tile["x"], tile.get("EntityId")) for tile in chunk["TileEntities"]]
    entities = [one for path in folder.glob("DIM1/*/*/*.dat") for one in root_of(path)["Level"]["Entities"]]
    assert {"EnderDragon", "EnderCrystal"} <= {one["id"] for one in entities}
    assert all(abs(part) < 500 for one in entities for part in (*one["Pos"], *one["voxelgym"].get("Waypoint", ())))


def test_its_portals_lead_to_each_other_and_its_fight_goes_on(travelled):
    scene = sandbox(terrain=travelled[0])
    crystals = len(scene.of_kind("end_crystal"))
    scene.player.pos = 10.5, 70, 0.5
    scene.until(lambda: scene.player.dimension == "overworld", 100)
    assert 80 <= scene.player.pos[0] <= 82 and scene.world.get_block(*map(int, scene.player.pos)) == Block.PORTAL
    scene.player.dimension, scene.player.pos = "end", (0.5, 70, 0.5)
    scene.step(2)
    (dragon,) = [one for one in scene.world.entities(dimension="end") if one.kind == "ender_dragon"]
    assert 77 <= dragon.health <= 78 and len(scene.of_kind("end_crystal")) == crystals


def test_a_player_whom_the_save_lacks_starts_with_the_first_and_respawns_in_the_overworld(travelled):
    env = voxelgym.parallel_env("Sandbox-v1", terrain=travelled[0], num_agents=2)
    env.reset(seed=0)
    first, second = env.world.players
    assert (second.dimension, second.pos, second.respawn_point) == ("nether", first.pos, (0, 64, 0))


def test_a_fight_whose_dragon_is_lost_starts_again(travelled, tmp_path):
    folder = shutil.copytree(travelled[0], tmp_path / "world")
    for path in folder.glob("DIM1/*/*/*.dat"):
        if any(one["id"] == "EnderDragon" for one in root_of(path)["Level"]["Entities"]):
            path.write_bytes(b"damaged")
    with pytest.warns(UserWarning, match="DIM1/.* is left out"):
        scene = sandbox(terrain=folder)
    scene.player.dimension, scene.player.pos = "end", (0.5, 70, 0.5)
    scene.step(2)
    kinds, before = ([one.kind for one in it.world.entities(dimension="end")] for it in (scene, travelled[1]))
    assert sorted(kinds) == sorted(before)


def test_without_the_option_its_nether_is_never_lost(travelled, tmp_path):
    folder = shutil.copytree(travelled[0], tmp_path / "world")
    with pytest.raises(ValueError, match=NEEDS):
        Scene("Sandbox-v0", terrain=folder)
    with pytest.warns(UserWarning, match=r"had a Nether or an End.*world\.original"):
        Scene("Sandbox-v0").world.save(folder)
    assert not list(folder.glob("DIM*/*/*/*.dat"))
    assert sandbox(terrain=tmp_path / "world.original").player.dimension == "nether"


def test_saving_another_world_over_it_leaves_none_of_its_chunks(travelled, tmp_path):
    folder = shutil.copytree(travelled[0], tmp_path / "world")
    sandbox(seed=5).world.save(folder)
    assert not list(folder.glob("DIM*/*/*/*.dat"))
    assert Scene("Sandbox-v0", terrain=folder).player.pos == (0.5, 64, 0.5)  # it has not left the overworld


def test_a_save_of_the_release_gains_dimensions_and_saves_again(tmp_path):
    scene = sandbox(terrain=FIXTURE)
    scene.world.fill((0, 70, 0), (0, 71, 0), "air", dimension="nether")
    scene.player.dimension, scene.player.pos = "nether", (0.5, 70, 0.5)
    scene.world.save(tmp_path / "world")
    again = sandbox(terrain=tmp_path / "world")
    assert (again.player.dimension, again.player.pos) == ("nether", (0.5, 70, 0.5))
    assert again.world.get_block(5, 0, 5, dimension="nether") == Block.BEDROCK


def test_a_classic_save_has_no_dimensions(tmp_path):
    Scene("Sandbox-v0", terrain="classic").world.save(tmp_path / "world")
    with pytest.raises(ValueError, match=r"classic terrain.*dimensions=False"):
        sandbox(terrain=tmp_path / "world")


def test_another_programs_nether_is_read_with_dimensions_and_kept_without(tmp_path):
    blocks, data = plain_chunk()
    blocks[10, 0, :3], blocks[11:14, 4:6, 8] = (87, 88, 89), 90
    pigman = {"id": "PigZombie", "Pos": [np.float64(part) for part in (3, 10, 3)], "Anger": np.int16(500)}
    player = {"Pos": [np.float64(part) for part in (2, 11.62, 2)], "Dimension": np.int32(-1)}
    folder = write_foreign(tmp_path / "world", {(0, 0): plain_chunk()}, Player=player)
    write_foreign(folder / "dim-1", {(0, 0): (blocks, data, {"Entities": [pigman]})})
    scene = sandbox(terrain=folder)
    found = scene.world.get_blocks((0, 10, 0), (2, 10, 0), dimension="nether").ravel().tolist()
    assert found == [Block.NETHERRACK, Block.SOUL_SAND, Block.GLOWSTONE]
    assert scene.world.get_data(8, 11, 4, dimension="nether") == 2  # a portal along z
    assert scene.player.dimension == "nether" and scene.of_kind("zombie_pigman")[0]._body.anger_timer == 500
    plain = Scene("Sandbox-v0", terrain=folder)
    with pytest.warns(UserWarning, match="another program"):
        plain.world.save(folder)
    assert not plain.world.entities() and (folder / "dim-1" / chunk_path((0, 0))).exists()


def test_a_snapshot_restores_every_dimension(travelled):
    scene = sandbox(terrain=travelled[0])
    scene.step(5)
    snapshot, hashes = scene.env.snapshot(), []
    for _ in range(2):
        scene.world.set_block(10, 69, 2, "air", dimension="nether")
        scene.step(10, forward=True)
        scene.player.dimension = "end"
        scene.step(10)
        hashes.append(scene.env.state_hash())
        scene.env.restore(snapshot)
        assert scene.world.get_block(10, 69, 2, dimension="nether") == Block.STONE
    assert hashes[0] == hashes[1] != scene.env.state_hash() and scene.player.dimension == "nether"
