"""Saves that are cut short, foreign, damaged or interrupted."""

import gzip
import os
import shutil
import warnings

import nbtlib
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from save_scenes import FIXTURE, plain_chunk, unzipped, write_foreign
from scenes import Scene, random_actions

from voxelgym import Block
from voxelgym.saves import folders, maps, nbt, reading

BUSY_CHUNK = "1p/1q/c.-3.-2.dat"
FILES = st.sampled_from(["level.dat", BUSY_CHUNK, "1p/1r/c.-3.-1.dat"])
SEEDED = settings(
    derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
ODD_TAGS = [nbtlib.String("x"), nbtlib.Compound(), nbtlib.List([]), nbtlib.ByteArray([1]), nbtlib.IntArray([-1] * 3)]
ODD_TAGS += [nbtlib.Long(n) for n in (-(2**63), 2**63 - 1, -1, 0, 9, 127, 255, 600, 2**15, 1_999_999)]
ODD_TAGS += [nbtlib.Double(n) for n in (np.nan, np.inf, 1e300, -1e300, -1e5, 2e6, 0.5)]


@pytest.fixture
def world(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "world")


def opens_or_is_refused_by_name(world, name, data):
    """One that opens must also play, within its spaces."""
    (world / name).write_bytes(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            scene = Scene(terrain=world, obs=["voxels", "entities", "vitals", "inventory", "pose", "rgb"], image_size=8)
    except ValueError as error:
        assert f"Cannot read {world / name}" in str(error)
    else:
        for action in random_actions(scene.env.action_space, 25):
            assert scene.env.step(action)[0] in scene.env.observation_space
    finally:
        shutil.copyfile(FIXTURE / name, world / name)


@SEEDED
@given(FILES, st.booleans(), st.data())
def test_damaged_bytes(world, name, inside, data):
    content = bytearray(unzipped(FIXTURE / name) if inside else (FIXTURE / name).read_bytes())
    places = st.integers(0, len(content) - 1) | st.integers(max(len(content) - 6000, 0), len(content) - 1)
    for place, value in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), min_size=1, max_size=4)):
        content[place] = value
    opens_or_is_refused_by_name(world, name, bytes(content[: data.draw(st.just(None) | places)]))


def slots_in(tag):
    keys = tag.keys() if isinstance(tag, dict) else range(len(tag)) if isinstance(tag, list) else ()
    return [slot for key in keys for slot in ((tag, key), *slots_in(tag[key]))]


@SEEDED
@given(FILES, st.randoms(use_true_random=False))
def test_damaged_tags(world, name, chance):
    file = nbtlib.load(FIXTURE / name)
    for _ in range(chance.randint(1, 4)):
        (holder, key), odd = chance.choice(slots_in(file) or [(file, "Data")]), chance.choice(ODD_TAGS)
        if isinstance(holder, dict):
            holder[key] = type(odd)(odd)
        elif isinstance(odd, nbtlib.Double) and holder.subtype is nbtlib.Double:
            holder[key] = odd
        else:
            del holder[key]
    file.save(world / "odd.dat")
    opens_or_is_refused_by_name(world, name, (world / "odd.dat").read_bytes())


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        (BUSY_CHUNK, (FIXTURE / BUSY_CHUNK).read_bytes()[:-30], r"c\.-3\.-2\.dat\. It is cut short"),
        (BUSY_CHUNK, nbt.dumps({"Level": {"Blocks": bytes(9)}}), "Blocks should hold 32,768 bytes"),
        (BUSY_CHUNK, nbt.dumps({"Level": {"xPos": np.int32(5)}}), r"holds the chunk \(5, -2\)"),
        (BUSY_CHUNK, nbt.dumps({"Level": {"Sections": []}}), "Anvil"),
        ("level.dat", gzip.compress(b"hello"), r"level\.dat\. It is not an NBT file"),
        ("level.dat", nbt.dumps({"name": "x"}), "no tag Data"),
        ("level.dat", nbt.dumps({"Data": {"version": np.int32(19133)}}), "Anvil.*later"),
        ("level.dat", nbt.dumps({"Data": {"voxelgym": {"Format": np.int32(2)}}}), "format 2.*Upgrade"),
        ("region/r.0.0.mcr", b"", "McRegion.*later"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(world, name, data, message):
    (world / name).parent.mkdir(exist_ok=True)
    (world / name).write_bytes(data)
    with pytest.raises(ValueError, match=message):
        Scene(terrain=world)


def test_a_path_that_is_no_world_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"no saved world at .*gone"):
        Scene(terrain=str(tmp_path / "gone"))
    with pytest.raises(ValueError, match=r"has no level\.dat"):
        Scene(terrain=tmp_path)


def test_too_many_chunks_are_refused_before_any_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MOST_CHUNKS", 2)
    write_foreign(tmp_path, dict.fromkeys([(0, 0), (0, 1), (0, 2)], plain_chunk()))
    (tmp_path / "0/0/c.0.0.dat").write_bytes(b"")
    with pytest.raises(ValueError, match="limit of 2 chunks"):
        Scene(terrain=tmp_path)


def test_a_world_with_too_many_data_values_is_neither_saved_nor_opened(world, monkeypatch):
    scene = Scene()
    scene.world.fill((0, 64, 4), (9, 64, 13), "torch")
    scene.world.save(world.parent / "bright")
    monkeypatch.setattr(maps, "MOST_MARKS", 99)
    with pytest.raises(ValueError, match="99 blocks that shine"):
        scene.world.save(world)
    with pytest.raises(ValueError, match=r"c\.0\.0\.dat.* 99 blocks that shine"):
        Scene(terrain=world.parent / "bright")
    monkeypatch.undo()
    assert Scene(terrain=world).world.time == 9876


def test_land_from_another_generator_is_warned_of(world):
    with nbtlib.load(world / "level.dat") as file:
        file["Data"]["voxelgym"]["Generator"] = nbtlib.Int(0)
    with pytest.warns(UserWarning, match="generator 0"):
        Scene(terrain=world)


@pytest.mark.parametrize("name", ["notes.txt", "level.dat", "deep/er"])
def test_a_folder_that_is_not_a_world_is_never_replaced(tmp_path, scene, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    for target in (tmp_path, tmp_path / name):
        with pytest.raises(ValueError, match="Will not save over"):
            scene.world.save(target)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_users_own_files_stay_and_a_link_is_followed(world, scene, monkeypatch):
    (world / "notes.txt").write_text("mine")
    (world.parent / "link").symlink_to(world)
    monkeypatch.chdir(world)
    scene.world.save(world.parent / "link")
    assert (world / "notes.txt").read_text() == "mine" and "level.dat" in os.listdir()
    assert Scene(terrain=world).world.get_block(-42, 64, -26) == Block.AIR
    assert sorted(os.listdir(world.parent)) == ["link", "world"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it kills a forked child")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("exchange", [True, False])
def test_a_save_that_is_killed_leaves_the_old_world_or_the_new(world, scene, exchange, monkeypatch):
    if not exchange:
        monkeypatch.setattr(folders, "_exchange", lambda *_: False)
    scene.world.set_block(40, 64, 40, "gold_block")
    scene.world.get_block(0, 0, 0)
    seen = []
    for name, calls in (("fsync", 1), ("fsync", 50), ("rename", 1), ("rename", 2), ("rename", 3), ("unlink", 9)):
        shutil.rmtree(world.parent)
        shutil.copytree(FIXTURE, world)
        if (child := os.fork()) == 0:
            made, real = [], getattr(os, name)
            setattr(os, name, lambda *a, **k: os._exit(0) if made.append(0) or len(made) == calls else real(*a, **k))  # noqa: B023
            try:
                scene.world.save(world)
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        found = Scene(terrain=world).world
        seen.append((found.get_block(-42, 64, -26), found.get_block(40, 64, 40), len(found.entities()), found.time))
    assert set(seen) == {(Block.CHEST, Block.AIR, 19, 9876), (Block.AIR, Block.GOLD_BLOCK, 0, 0)}


def test_a_save_that_cannot_be_swapped_in_is_kept(world, scene, monkeypatch):
    def busy(*_):
        raise OSError(16, "Device or resource busy")

    world.chmod(0o700)
    monkeypatch.setattr(folders, "_swap", busy)
    with pytest.raises(OSError, match=r"busy\. The world is saved as .*world\.new"):
        scene.world.save(world)
    assert Scene(terrain=world.with_suffix(".new")).world.time == 0 and Scene(terrain=world).world.time == 9876
    assert world.with_suffix(".new").stat().st_mode == world.stat().st_mode
    monkeypatch.setattr(os.path, "ismount", lambda path: True)
    with pytest.raises(ValueError, match="mount point"):
        scene.world.save(world)
