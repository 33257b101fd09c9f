"""Saving over what a user has, and saves that fail or are interrupted."""

import argparse
import errno
import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import nbtlib
import pytest
from save_scenes import FIXTURE
from scenes import Scene

from voxelgym import Block
from voxelgym.cli import autosave
from voxelgym.files import temporary_path
from voxelgym.saves import folder_swap, writing
from voxelgym.saves.reading import open_world

BUSY_CHUNK = "1p/1q/c.-3.-2.dat"


@pytest.fixture
def world(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "world")


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def failing(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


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
        monkeypatch.setattr(folder_swap, "_exchange", lambda *_: False)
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
    monkeypatch.setattr(folder_swap, "_swap", busy)
    with pytest.raises(OSError, match=r"busy\. The world is saved as .*world\.new"):
        scene.world.save(world)
    assert Scene(terrain=world.with_suffix(".new")).world.time == 0 and Scene(terrain=world).world.time == 9876
    assert world.with_suffix(".new").stat().st_mode == world.stat().st_mode
    monkeypatch.setattr(os.path, "ismount", lambda path: True)
    with pytest.raises(ValueError, match="mount point"):
        scene.world.save(world)


@pytest.mark.parametrize("links", [True, False])
def test_saving_over_damaged_files_keeps_them_beside_the_world(world, monkeypatch, links):
    if not links:
        monkeypatch.setattr(os, "link", failing(errno.EPERM))
    (world / "1q/1q/c.-2.-2.dat").write_bytes(b"half a chunk")
    with nbtlib.load(world / BUSY_CHUNK) as file:
        del file["Level"]["TileEntities"][0]["x"]
    with nbtlib.load(world / "level.dat") as file:
        file["Data"]["Player"]["Inventory"][0]["id"] = nbtlib.Short(2256)
    damaged = {name: (world / name).read_bytes() for name in ("1q/1q/c.-2.-2.dat", BUSY_CHUNK, "level.dat")}
    with pytest.warns(UserWarning, match="damaged"):
        scene = Scene(terrain=world)
    with pytest.warns(UserWarning, match=r"c\.-2\.-2\.dat.*kept in .*world\.damaged"):
        scene.world.save(world)
    scene.world.save(world)
    assert sorted(os.listdir(world.parent)) == ["world", "world.damaged"]
    assert files_in(world.with_suffix(".damaged")) == damaged


@pytest.mark.parametrize(("owner", "name"), [(Path, "write_bytes"), (os, "fsync"), (Path, "mkdir")])
def test_a_full_disk_gives_one_line_and_changes_nothing(world, scene, monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, failing(errno.ENOSPC))
    with pytest.raises(OSError, match=r"^[^\n]*world, which is unchanged: No space left on device\.$") as caught:
        scene.world.save(world)
    assert caught.value.errno == errno.ENOSPC
    assert files_in(world) == files_in(FIXTURE) and os.listdir(world.parent) == ["world"]


def test_every_file_and_folder_is_synced_before_the_swap_and_the_parent_after_it(world, scene, monkeypatch):
    synced = []
    for module in (folder_swap, writing):
        monkeypatch.setattr(module, "sync", lambda path: synced.append(path.stat().st_ino))
    scene.world.save(world)
    assert {path.stat().st_ino for path in (world, *world.rglob("*"))} <= set(synced[:-1])
    assert synced[-1] == world.parent.stat().st_ino


def test_what_killed_saves_left_is_cleared_and_a_world_set_aside_is_not(world, scene):
    shutil.copytree(world, temporary_path(world))
    (world / "notes.txt").write_text("mine")
    world.rename(world.with_name(".world.previous"))
    world.mkdir()
    assert open_world(world).contents.time == 9876
    scene.world.save(world)
    assert os.listdir(world.parent) == ["world"] and (world / "notes.txt").read_text() == "mine"


def test_ctrl_c_between_the_two_renames_waits_for_the_second(world, scene, monkeypatch):
    monkeypatch.setattr(folder_swap, "_exchange", lambda *_: False)
    monkeypatch.setattr(
        folder_swap, "_rename", lambda old, new: (old.rename(new), old == world and signal.raise_signal(2))
    )
    with pytest.raises(KeyboardInterrupt):
        scene.world.save(world)
    assert os.listdir(world.parent) == ["world"] and open_world(world).contents.time == 0


def test_a_save_waits_for_a_reader_that_blocks_the_rename(world, scene, monkeypatch):
    real, refusals = os.rename, [failing(errno.EACCES)] * 2
    monkeypatch.setattr(folder_swap, "_exchange", lambda *_: False)
    monkeypatch.setattr(os, "rename", lambda *paths: (refusals.pop() if refusals else real)(*paths))
    scene.world.save(world)
    assert not refusals and open_world(world).contents.time == 0


def test_saves_at_the_same_time_take_turns(world):
    def save(number):
        with folder_swap.replacing_world(world) as scratch:
            shutil.copytree(FIXTURE, scratch, dirs_exist_ok=True)
            (scratch / f"note{number}").touch()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(12)))
    assert files_in(world) == files_in(FIXTURE) | {f"note{number}": b"" for number in range(12)}


@pytest.mark.skipif(sys.platform == "win32", reason="it replaces flock")
def test_a_world_is_claimed_and_saved_where_there_are_no_locks(world, scene, monkeypatch):
    monkeypatch.setattr("fcntl.flock", failing(errno.ENOLCK))
    monkeypatch.setattr(autosave.flags, "env_options", lambda args: {})
    (recent := temporary_path(world)).mkdir()
    (old := temporary_path(world)).mkdir()
    os.utime(old, (0, 0))
    with ExitStack() as stack, pytest.warns(UserWarning, match="no locks"):
        assert autosave.claim_world(argparse.Namespace(world=str(world)), "Sandbox", stack)["terrain"] == world
        scene.world.save(world)
    assert open_world(world).contents.time == 0 and recent.exists() and not old.exists()


@pytest.mark.parametrize("convert", [os.fsdecode, os.fsencode])
def test_any_path_type_will_do(world, scene, convert):
    class Named:
        def __fspath__(self):
            return convert(world)

    scene.world.save(Named())
    assert open_world(Named()).source == world
