"""Opening saves that are damaged, too large or of another format."""

import gzip
import shutil
import warnings

import nbtlib
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from save_scenes import FIXTURE, doubles, plain_chunk, stack, tile, unzipped, write_foreign
from scenes import Scene, random_actions

from voxelgym import Block
from voxelgym.saves import nbt, reading, saved_map
from voxelgym.saves.reading import open_world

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
        assert f"Cannot read {world / name}" in str(error) and (name == "level.dat" or "limit" in str(error))
    else:
        for action in random_actions(scene.env.action_space, 25):
            assert scene.env.step(action)[0] in scene.env.observation_space
    finally:
        shutil.copyfile(FIXTURE / name, world / name)


@SEEDED
@given(FILES, st.booleans(), st.data())
@pytest.mark.slow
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
@pytest.mark.slow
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
    monkeypatch.setattr(reading, "MAX_CHUNKS", 2)
    write_foreign(tmp_path, dict.fromkeys([(0, 0), (0, 1), (0, 2)], plain_chunk()))
    (tmp_path / "0/0/c.0.0.dat").write_bytes(b"")
    with pytest.raises(ValueError, match="limit of 2 chunks"):
        Scene(terrain=tmp_path)


def test_a_world_with_too_many_data_values_is_neither_saved_nor_opened(world, monkeypatch):
    scene = Scene()
    scene.world.fill((0, 64, 4), (9, 64, 13), "torch")
    scene.world.save(world.parent / "bright")
    monkeypatch.setattr(saved_map, "MAX_MARKS", 99)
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


def opened_with_warning(world):
    with pytest.warns(UserWarning) as caught:
        saved = open_world(world)
    (warning,) = caught
    return saved, str(warning.message)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "It is empty"),
        (bytes(4096), "not an NBT file"),
        ((FIXTURE / BUSY_CHUNK).read_bytes()[:-30], "It is cut short"),
        (nbt.dumps({"Level": {"Blocks": bytes(9)}}), "Blocks should hold 32,768 bytes"),
        (nbt.dumps({"Level": {"Blocks": "x"}}), "Blocks should be a byte array"),
        (nbt.dumps({"Level": {"xPos": np.int32(5)}}), "holds the chunk (5, -2)"),
        (nbt.dumps({"Level": {"Sections": []}}), "Anvil"),
        (b"\x0a\0\0\x09\0\0\x06\x7f\0\0\0", "longer than the file"),
        (None, "not a file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_chunk_costs_only_itself(world, data, cause):
    (world / BUSY_CHUNK).unlink()
    (world / BUSY_CHUNK).mkdir() if data is None else (world / BUSY_CHUNK).write_bytes(data)
    saved, message = opened_with_warning(world)
    assert f"{BUSY_CHUNK}: the chunk is left out" in message and cause in message
    assert set(open_world(FIXTURE).chunk_positions) - set(saved.chunk_positions) == {(-3, -2)}


def small_map(folder):
    """Write a map with two pigs, a chest of two stacks, a sign, two scheduled updates and two players."""
    blocks, values = plain_chunk()
    blocks[10, 0, :2] = Block.CHEST, Block.SIGN
    tags = {
        "Entities": [{"id": "Pig", "Pos": doubles(x, 10, 5), "Motion": doubles(0, 0, 0)} for x in (1, 2)],
        "TileEntities": [tile("Chest", 0, 10, 0, Items=[stack(4, 0), stack(5, 1)]), tile("Sign", 1, 10, 0, Text1="ab")],
        "voxelgym": {"Updates": [np.int64(number) for number in (7, 1, 1, 8, 1, 1)]},
    }
    first, second = ({"Pos": doubles(x, 11.62, 3), "Inventory": [stack(264, 0), stack(4, 1)]} for x in (3, 4))
    ours = {"Format": np.int32(1), "Terrain": "flat", "Players": [second]}
    return write_foreign(folder, {(0, 0): (blocks, values, tags)}, Player=first, voxelgym=ours, Time=np.int64(5))


def counted(saved):
    contents = saved.contents
    stacks = sum(holder.slots[slot].count for holder in contents.containers + contents.players for slot in (0, 1))
    counts = {name: len(getattr(contents, name)) for name in ("entities", "containers", "pending", "players")}
    return counts | {"stacks": stacks, "time": contents.time}


NAN, TEXT = nbtlib.Double(np.nan), nbtlib.String("x")


@pytest.mark.parametrize(
    ("where", "value", "named", "changed"),
    [
        ("Level Entities 0 Pos 0", NAN, "entity 0 ('Pig') is left out. The tag Pos should hold", {"entities": 1}),
        ("Level Entities 1 Pos 2", nbtlib.Double(1e30), "entity 1 ('Pig') is left out", {"entities": 1}),
        ("Level Entities 0 Motion 0", NAN, "entity 0 ('Pig') is read without its bad tags", {}),
        ("Level Entities 0 id", NAN, "entity 0 is left out", {"entities": 1}),
        ("Level Entities", TEXT, "list of entities", {"entities": 0}),
        ("Level TileEntities 1 x", TEXT, "tile entity 1 ('Sign')", {"containers": 1}),
        ("Level TileEntities 0 Items", TEXT, "('Chest') at 0, 10, 0", {"stacks": 4}),
        ("Level TileEntities 0 Items 1 id", TEXT, "stack in slot 1 of tile entity 0 ('Chest')", {"stacks": 5}),
        ("Level voxelgym Updates 3", nbtlib.Long(10**6), "scheduled update 1", {"pending": 1}),
        ("Level voxelgym Updates 1", nbtlib.Long(-1), "scheduled update 0", {"pending": 1}),
        ("Level voxelgym", TEXT, "list of scheduled updates", {"pending": 0}),
        ("Data Player Pos 1", NAN, "the body of player 0", {}),
        ("Data Player foodLevel", TEXT, "player 0", {}),
        ("Data Player Inventory 0 Slot", TEXT, "stack in slot x of player 0", {"stacks": 5}),
        ("Data Player", TEXT, "player 0", {"stacks": 4}),
        ("Data voxelgym Players", TEXT, "list of players", {"players": 1, "stacks": 4}),
        ("Data Time", TEXT, "the time", {"time": 0}),
        ("Data SpawnX", NAN, "the spawn point", {}),
    ],
)
def test_a_damaged_record_costs_only_itself(tmp_path, where, value, named, changed):
    *path, last = (int(key) if key.isdigit() else key for key in where.split())
    name = "level.dat" if path[0] == "Data" else "0/0/c.0.0.dat"
    with nbtlib.load(small_map(tmp_path) / name) as holder:
        for key in path:
            holder = holder[key]
        holder[last] = value
    saved, message = opened_with_warning(tmp_path)
    assert f"{name}: " in message and named in message
    assert (
        counted(saved) == {"entities": 2, "containers": 2, "pending": 2, "players": 2, "stacks": 6, "time": 5} | changed
    )
    assert saved.contents.bodies[0].y == 10 and saved.contents.bodies[0].health == 20


def test_text_that_cannot_be_decoded_costs_one_line_of_a_sign(tmp_path):
    path = small_map(tmp_path) / "0/0/c.0.0.dat"
    path.write_bytes(unzipped(path).replace(b"\0\2ab", b"\0\2\xe9b"))
    saved, message = opened_with_warning(tmp_path)
    assert "('Sign') at 1, 10, 0" in message and "Text1" in message and len(saved.contents.containers) == 2


def test_much_damage_is_summarised(tmp_path):
    write_foreign(tmp_path, {(0, 0): (*plain_chunk(), {"Entities": [{"id": "Pig"}] * 500})})
    message = opened_with_warning(tmp_path)[1]
    assert message.count("is left out") == 10 and "490 more parts" in message


def test_damaged_files_count_towards_the_limit_of_a_world():
    allowance = nbt.ReadBudget()
    with pytest.raises(ValueError, match="cut short"):
        nbt.loads(gzip.compress(bytes(1 << 20))[:-4], allowance)
    assert nbt.ReadBudget.size - allowance.size == 1 << 20


def test_chunks_are_found_in_any_letter_case_and_a_misplaced_one_is_named(world):
    (world / BUSY_CHUNK).rename(world / "1p/1q/C.-3.-2.DAT")
    (world / "1p").rename(world / "1P")
    assert open_world(world).digest == open_world(FIXTURE).digest
    (world / "1q/1q/c.-2.-2.dat").rename(world / "c.-2.-2.dat")
    assert "Move it to 1q/1q/c.-2.-2.dat" in opened_with_warning(world)[1]


LEVEL, CHUNK = (FIXTURE / "level.dat").read_bytes(), (FIXTURE / BUSY_CHUNK).read_bytes()
ZIP = b"PK\5\6" + bytes(18)


@pytest.mark.parametrize(
    ("files", "given", "message"),
    [
        ({"level.dat": LEVEL}, "", "no chunk files.*Copy the world's whole folder"),
        ({"level.dat": LEVEL}, "level.dat", "no chunk files"),
        ({"level.dat": LEVEL, "chunks.dat": b""}, "", r"no chunk files.*in chunks\.dat: Convert"),
        ({"level.dat": LEVEL, "region/r.0.0.linear": b""}, "", "Linear.*Convert"),
        ({"level.dat": LEVEL, "Region/R.0.0.MCA": b""}, "", "Anvil.*Convert"),
        ({"level.dat": LEVEL, BUSY_CHUNK: b""}, "", r"None of its chunks.*c\.-3\.-2\.dat.*Restore"),
        ({"level.dat": LEVEL, "c.-3.-2.dat": CHUNK}, "", "None of its chunks.*Move it to 1p/1q"),
        ({"level.dat": b"", "level.dat_old": LEVEL}, "", r"empty\. level\.dat_old.*copy that to level\.dat"),
        ({"level.dat_old": LEVEL}, "", r"copy that to level\.dat"),
        ({"level.dat": LEVEL[:50], BUSY_CHUNK: CHUNK}, "", "cut short.*Restore"),
        ({"level.dat": nbt.dumps({"Data": {"RandomSeed": "x"}}), BUSY_CHUNK: CHUNK}, "", "RandomSeed.*Restore"),
        ({BUSY_CHUNK: CHUNK}, "", "has chunk files.*Restore"),
        ({"LEVEL.DAT": LEVEL, BUSY_CHUNK: b""}, "", r"Rename LEVEL\.DAT|None of its chunks"),
        ({"World1/level.dat": LEVEL}, "", "folder of worlds.*World1"),
        ({"level.dat": LEVEL, BUSY_CHUNK: CHUNK}, "1p", "inside a world"),
        ({"level.dat": LEVEL, BUSY_CHUNK: CHUNK}, BUSY_CHUNK, "one chunk of a world"),
        ({"level.dat": b"\x0a\0\0\0\4\0\0\0\x0a\0\0\0"}, "", "Bedrock"),
        ({"level.dat": b"", "db/CURRENT": b""}, "", "Bedrock"),
        ({"a.mcworld": ZIP}, "a.mcworld", "Bedrock"),
        ({"a.zip": ZIP}, "a.zip", "zip archive. Unpack"),
        ({"a.zip": ZIP}, "", r"holds a\.zip.*Unpack"),
        ({"r.0.0.mcr": bytes(8192)}, "r.0.0.mcr", "McRegion"),
        ({"level.dat": gzip.compress(b"\x27\x1b\xb7\x88\2")}, "", "Classic level.*Convert"),
        ({"a.mclevel": nbt.dumps({"Map": {}, "Environment": {}})}, "a.mclevel", "Indev level.*Convert"),
        ({"a.nbt": nbt.dumps({"Blocks": b""})}, "a.nbt", "schematic.*Convert"),
        ({"a.txt": b"hello"}, "a.txt", "not an NBT file.*Give the folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_opened_is_refused_with_what_it_is_and_how_to_go_on(tmp_path, files, given, message):
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    with pytest.raises(ValueError, match=message):
        open_world(tmp_path / given)
