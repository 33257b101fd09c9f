"""[maze] and Maze-v0: the layout, the targets, and what cannot be done to the walls."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scenes import Scene, make_vec, random_actions

import voxelgym
from voxelgym import UNKNOWN_BLOCK, Block
from voxelgym.sim.worldgen.base import block_at

OBJECTS = [Block[f"{name}_wool".upper()] for name in "red green ultramarine yellow magenta cyan".split()]
PLAIN = {"extends": "Maze", "maze": {"rooms": 0, "loops": 0}}


def plan(world, y=64):
    """The blocks at one height, as [x, z], from one outer wall to the other."""
    layer = world.get_blocks((-1, y, -1), (129, y, 129))[:, 0]
    side = np.count_nonzero(layer[1])
    assert np.count_nonzero(layer) == np.count_nonzero(layer[1 : side + 1, 1 : side + 1])
    return layer[1 : side + 1, 1 : side + 1]


def passages(walls):
    """The pairs of cells that have no wall between them."""
    cells = itertools.product(range(len(walls) // 4), repeat=2)
    steps = ((i, k, di, 1 - di) for i, k in cells for di in (0, 1))
    return [((i, k), (i + di, k + dk)) for i, k, di, dk in steps if not walls[4 * i + 2 + 2 * di, 4 * k + 2 + 2 * dk]]


def count_joined(pairs):
    joined = {(0, 0)}
    while more := {cell for pair in pairs if joined.intersection(pair) for cell in pair} - joined:
        joined |= more
    return len(joined)


def test_an_undivided_maze_is_one_room_round_the_origin():
    task = {"name": "Room", "options": {"terrain": "flat"}, "maze": {"size": 5, "divided": False, "floors": "grass"}}
    envs = voxelgym.VoxelVectorEnv(task, 1)
    envs.reset(seed=0)
    world = envs.unwrapped.worlds[0]
    floor, layer = world.get_blocks((-11, 63, -11), (11, 64, 11)).transpose(1, 0, 2)
    assert (layer == np.pad(np.pad(np.zeros((19, 19)), 1, constant_values=Block.COBBLESTONE), 1)).all()
    assert (floor == np.pad(np.full((21, 21), Block.GRASS), 1, constant_values=Block.STONE)).all()
    assert world.players[0].pos == (0.5, 64, 0.5)


def visit(scene, block):
    """Step into the cell of an object, and return the reward."""
    ((x, z),) = np.argwhere(plan(scene.world) == block)
    scene.player.pos = x + 1.5, 64, z + 1.5
    return scene.step()


def test_every_maze_is_closed_and_joined_up_with_its_objects_and_most_have_loops_and_rooms():
    envs, sizes, layouts, looped, roomy = make_vec("Maze", 120, obs=["goal"]), Counter(), set(), 0, 0
    goals = envs.reset(seed=0)[0]["goal"]
    for world, goal in zip(envs.worlds, goals, strict=True):
        feet, walls = plan(world), plan(world, 66)
        size, pairs = len(walls) // 4, passages(walls)
        assert walls[[0, -1]].all() and walls[:, [0, -1]].all() and count_joined(pairs) == size * size
        assert sorted(feet[feet != walls]) == sorted(OBJECTS[: size - 1]) and goal[0, 2] in OBJECTS[: size - 1]
        x, _, z = map(int, world.players[0].pos)
        assert (x % 4, z % 4) == (2, 2) and not feet[x - 1 : x + 2, z - 1 : z + 2].any()
        sizes[size], open_corners = sizes[size] + 1, np.count_nonzero(walls[::4, ::4] == 0)
        looped, roomy = looped + (len(pairs) - open_corners >= size * size), roomy + (open_corners > 0)
        layouts.add((walls > 0).tobytes())
    assert sorted(sizes) == [4, 5, 6, 7] and len(layouts) == 120 and looped > 80 and roomy > 80


@pytest.mark.parametrize("size", [3, 9, 32])
def test_without_loops_and_rooms_there_is_one_way_between_two_cells(size):
    pairs = passages(walls := plan(Scene(PLAIN, maze_size=size).world, 66))
    assert len(walls) == 4 * size + 1 and len(pairs) == size * size - 1 and count_joined(pairs) == size * size


def test_the_cache_holds_what_the_rule_gives_for_one_block():
    scene = Scene({"extends": "Maze", "maze": {"height": 16}}, maze_size=3, obs=["depth"])
    w = scene.env._batch.on_host(0)[0]
    for y in (62, 63, 65, 66, 79, 80):
        found = scene.world.get_blocks((-2, y, -2), (14, y, 14))[:, 0].tolist()
        assert found == [[block_at(w, x, y, z) for z in range(-2, 15)] for x in range(-2, 15)]


def test_only_the_named_object_pays_and_then_another_is_named():
    orders = []
    for pause in (1, 4):
        scene, named = Scene("Maze", seed=3, maze_size=5, obs=["goal", "instruction"]), []
        for _ in range(24):
            named.append(target := Block(int(scene.read("goal")["block"])))
            assert target.name.lower().replace("_", " ") in scene.world.instruction
            assert voxelgym.detokenize(scene.obs["instruction"]) == scene.world.instruction
            assert visit(scene, next(block for block in OBJECTS if block != target)) == 0
            assert visit(scene, target) == 1 and scene.step(pause) == 0 and not scene.terminated
        orders.append(named)
    assert orders[0] == orders[1] and set(named) == set(OBJECTS[:4])


def test_the_walls_cannot_be_dug_climbed_or_seen_over():
    envs = make_vec("Maze", 16, actions="multi", break_speed=1000, obs=["voxels", "pose"], gps=True, maze_size=3)
    envs.reset(seed=0)
    before, highest = [plan(world) for world in envs.worlds], 0
    for actions in random_actions(envs.single_action_space, 400, 16):
        obs = envs.step(actions)[0]
        highest = max(highest, obs["pose"][:, 1].max())
    assert 65 < highest < 67 - 1.62 and all((plan(w) == old).all() for w, old in zip(envs.worlds, before, strict=True))
    scene = Scene("Maze", obs=["voxels"])
    scene.player.pos, scene.player.yaw = (2.5, 64, 2.5), 0
    scene.step()
    assert (scene.obs["voxels"][:6, :2] == UNKNOWN_BLOCK).all()


def test_agents_start_in_one_cell_and_the_first_to_arrive_is_paid():
    envs = make_vec("Maze", 32, num_agents=3, obs=["goal"])
    goal = envs.reset(seed=0)[0]["goal"]
    assert all(player.pos[1] == 64 for world in envs.worlds for player in world.players)
    ((x, z),) = np.argwhere(plan(envs.worlds[0]) == goal[0, 0, 0, 2])
    envs.worlds[0].players[2].pos = x + 1.5, 64, z + 1.5
    obs, reward, *_ = envs.step(np.zeros((32, 3), int))
    assert reward[0].tolist() == [0, 0, 1] and len({*obs["goal"][0, :, 0, 2], goal[0, 0, 0, 2]}) == 2


def test_a_snapshot_carries_the_maze_and_its_targets_and_fits_no_other_size():
    first, second = Scene("Maze", seed=1), Scene("Maze", seed=2)
    visit(first, first.read("goal")["block"])
    second.obs = second.env.restore(snapshot := first.env.snapshot())
    for _ in range(5):
        assert [visit(scene, scene.read("goal")["block"]) for scene in (first, second)] == [1, 1]
        assert first.env.state_hash() == second.env.state_hash()
        assert (first.obs["voxels"] == second.obs["voxels"]).all()
    with pytest.raises(ValueError, match="snapshot"):
        Scene("Maze", maze_size=9).env.restore(snapshot)


def test_a_save_holds_the_whole_maze(tmp_path):
    scene = Scene("Maze", seed=5, maze_size=20)
    scene.world.save(tmp_path / "world")
    assert (plan(Scene(terrain=tmp_path / "world").world) == plan(scene.world)).all()
    again = Scene("Maze", seed=6, maze_size=20, terrain=tmp_path / "world")
    assert again.player.pos == scene.player.pos and visit(again, again.read("goal")["block"]) == 1


def test_a_maze_can_be_added_to_a_batch_that_had_none():
    envs = voxelgym.VoxelVectorEnv({"extends": "Maze", "maze": False, "rewards": False}, 2, obs=["voxels", "goal"])
    envs.set_tasks([0, envs.add_task("Maze")])
    goals = envs.reset(seed=0)[0]["goal"]
    assert [plan(world).size > 0 for world in envs.worlds] == [False, True] == (goals[:, 0, 2] > 0).tolist()


def test_evaluation_reports_by_size():
    envs = make_vec("Maze", 8, max_episode_steps=2, maze_size=(5, 6))
    groups = voxelgym.evaluate(envs, lambda _: np.zeros(8, int), episodes=24)["by"]["maze_size"]
    assert list(groups) == ["5", "6"] and sum(group["episodes"] for group in groups.values()) == 24


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"maze": {"size": 2}}, "size"),
        ({"maze": {"size": [4, 33]}}, "size"),
        ({"maze": {"height": 2}}, "height"),
        ({"maze": {"loops": 2}}, "loops"),
        ({"maze": {"divided": False}}, "divided = false"),
        ({"maze": {"wals": "stone"}}, "walls"),
        ({"maze": {"walls": "glass"}}, "walls: glass is not a plain block"),
        ({"maze": {"floors": ["stone", "sand"]}}, "floors: sand is not a plain block"),
        ({"maze": {"objects": ["red_wool"]}}, "two blocks or more"),
        ({"maze": {"objects": ["red_wool", "planks"]}}, "none that is in walls"),
        ({"maze": {"objects": False}}, "fulfilled needs"),
        ({"trail": {"marker": "red_wool", "distance": 20}}, "cannot have both"),
        ({"structures": {"a": {"block": "log", "goal": True}}}, "sets the goal"),
        ({"options": {"terrain": "natural"}}, 'needs terrain="flat"'),
    ],
)
def test_a_bad_maze_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        voxelgym.register_task({"name": "BadMaze", "extends": "Maze"} | changes)


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("Maze", {"terrain": "classic"}, "flat"),
        ("Maze", {"maze_size": 40}, "maze_size"),
        ("Build", {"maze_size": 5}, "has no"),
    ],
)
def test_a_bad_option_is_refused(task, options, message):
    with pytest.raises(ValueError, match=message):
        voxelgym.VoxelEnv(task, **options)
