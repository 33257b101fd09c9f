"""Users' sensors, rewards and tick rules, through `voxelgym.ext`."""

import copy
import dataclasses
import math
import pickle
import sys

import numpy as np
import pytest
from scenes import MODES, Scene, assert_same, make_vec, random_actions, run_python

import voxelgym
from voxelgym import Block, Item, Kind, ext

FLAT = {"terrain": "flat", "mobs": False}


@ext.sensor(shape=(1,), dtype="float32", low=0, high=128)
def height(world, player, out):
    out[0] = ext.position(player)[1]


@ext.reward
def on_gold(world, player):
    x, y, z = ext.cell(player)
    return 1.0 if ext.block_at(world, x, y - 1, z) == Block.GOLD_BLOCK else 0.0


@ext.on_tick
def midas(world):
    x, y, z = ext.cell(ext.player(world, 0))
    ext.set_block(world, x, y - 1, z, Block.GOLD_BLOCK)


@ext.on_tick
def count_ticks(world):
    ext.set_state(world, 3, ext.get_state(world, 3) + 1 + ext.random(world, 0))


@ext.sensor(shape=2, dtype="float64")
def counter(world: ext.World, player: ext.Entity, out) -> None:
    out[0], out[-1] = ext.get_state(world, 3), ext.tick(world)


def read(function, shape, dtype="float64", scene=None):
    """The reading of a sensor after one step."""
    scene = Scene(extensions=[ext.sensor(shape, dtype, name="mine")(function)], obs=["mine"], **scene or {})
    scene.step()
    return scene.obs["mine"]


def test_a_sensor_a_reward_and_a_rule():
    envs = make_vec("Sandbox", 3, obs=["voxels", "height"], extensions=[height, on_gold, midas], **FLAT)
    assert envs.single_observation_space["height"].high.tolist() == [128]
    assert envs.reset(seed=0)[0]["height"].tolist() == [[64]] * 3
    envs.worlds[1].players[0].pos = (0.5, 200, 0.5)
    obs, rewards, *_ = envs.step(np.zeros(3, int))
    assert rewards.tolist() == [1, 0, 1] and obs["height"][1, 0] == pytest.approx(200, abs=0.1)
    assert obs["voxels"][:, 3, 4, 4].tolist() == [Block.GOLD_BLOCK, 0, Block.GOLD_BLOCK]


def test_sensors_and_rewards_change_no_state_and_join_a_preset():
    plain, extended = make_vec("Gather", 2), make_vec("Gather", 2, extensions=[height, on_gold])
    plain.reset(seed=0), extended.reset(seed=0)
    for actions in random_actions(plain.single_action_space, 250, 2):
        wanted, found = plain.step(actions), extended.step(actions)
        assert found[0].pop("height").shape == (2, 1)
        assert_same(found, wanted)
    assert_same(extended.state_hash(), plain.state_hash())
    flat = make_vec("Gather", 2, obs="flat", extensions=height)
    assert flat.reset(seed=0)[0][:, -1].tolist() == [world.players[0].pos[1] for world in flat.worlds]


@pytest.mark.parametrize("mode", MODES)
def test_the_batch_equals_single_envs_across_resets(mode):
    options = {"extensions": [count_ticks, counter, midas, on_gold], "max_episode_steps": 7, "ticks_per_step": 2}
    native = make_vec("Gather", 3, autoreset_mode=mode, **options)
    sync = make_vec("Gather", 3, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert_same(native.reset(seed=1), sync.reset(seed=1))
    for actions in random_actions(native.single_action_space, 20, 3):
        assert_same(result := native.step(actions), sync.step(actions))
        total, ticks = result[0]["counter"].T
        assert ((ticks <= total) & (total <= 2 * ticks)).all()
        if mode == "Disabled" and result[3].any():
            assert_same(native.reset(), sync.reset())


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_state_and_closures_survive_snapshots_and_copies(clone):
    settings = {"bonus": 2.0}

    def scaled(bonus):
        return ext.reward(lambda world, player: bonus * ext.get_state(world, 3))

    envs = make_vec("Sandbox", 2, extensions=[count_ticks, counter, scaled(settings["bonus"])], **FLAT)
    envs.reset(seed=0)
    obs, rewards, *_ = envs.step([0, 0])
    assert_same(rewards, 2 * obs["counter"][:, 0])
    twin, snapshot = clone(envs), envs.snapshot()
    wanted = envs.step([1, 2])
    assert_same(twin.step([1, 2]), wanted)
    assert_same(envs.restore(snapshot), obs)
    assert_same(envs.step([1, 2]), wanted)
    plain = make_vec("Sandbox", 2, render_mode="rgb_array", render_size=8, **FLAT)
    plain.restore(snapshot)
    assert envs.restore(plain.snapshot())["counter"].tolist() == [[0, 1]] * 2


def test_each_agent_is_sensed_and_paid_until_it_terminates():
    @ext.reward
    def by_index(world, player):
        return 1 + ext.slot(player)

    env = voxelgym.parallel_env("Sandbox", num_agents=3, extensions=[by_index, height], **FLAT)
    env.reset(seed=0)
    env.world.players[1].health, env.world.players[2].pos = 0, (0, 90, 0)
    obs, rewards, *_ = env.step(dict.fromkeys(env.agents, 0))
    assert list(rewards.values()) == [1, 2, 3] and obs["agent_2"]["height"] == pytest.approx(90, abs=0.1)
    envs = make_vec("Sandbox", 1, num_agents=3, extensions=[by_index], **FLAT)
    envs.restore(env.snapshot())
    assert envs.step([[0, 0, 0]])[1].tolist() == [[1, 0, 3]]


def test_the_readers():
    def sense(world, player, out):
        pig, (far, block, x, y, z) = (
            ext.nearest(player, Kind.PIG),
            ext.raycast(world, ext.eyes(player), ext.look(player), 9),
        )
        mobs = 0
        for slot in range(ext.num_slots(world)):
            mobs += ext.kind(ext.entity(world, slot)) == Kind.PIG
        seen = ext.position(pig)[0] if ext.exists(pig) else -1.0, ext.health(player), far, float(block)
        for place, value in enumerate(seen):
            out[0, place] = value
        for place, value in enumerate((x, y, z, mobs)):
            out[1][place] = value
        out[2, 0], out[2, 1] = ext.count(player, Item.COAL), ext.held(player)
        out[2, 2], out[2, 3] = ext.count_near(player, radius=5), ext.exists(ext.nearest(player, kind=Kind.COW))
        out[3, 0], out[3, 1] = ext.time(world), ext.data_at(world, 0, 65, 4)
        out[3, 2], out[3, 3] = (
            ext.food(player) + ext.num_players(world),
            ext.rotation(player)[0] + ext.velocity(player)[0],
        )

    scene = Scene(extensions=[ext.sensor((4, 4))(sense)])
    assert scene.obs["sense"][0].tolist() == [-1, 20, 9, 0]
    scene.world.set_block(0, 65, 4, "log", 3)
    scene.world.time = 99
    for x in (3.5, 8.5):
        scene.world.spawn("pig", (x, 64, 0.5))
    scene.player.give("coal", 7)
    scene.step()
    assert scene.obs["sense"].round(1).tolist() == [[3.5, 20, 3.5, 17], [0, 65, 4, 2], [7, 263, 1, 0], [100, 3, 21, 0]]


def test_the_writers():
    @ext.on_tick
    def script(world):
        player, now = ext.player(world, 0), ext.tick(world)
        if now == 0:
            ext.give(player, Item.COAL, count=5)
            ext.set_health(ext.spawn(world, Kind.COW, 5.5, 64, 5.5), 2.5)
            ext.teleport(player, 9.5, 64, -3.5)
            ext.set_block(world, 0, 70, 0, Block.SAND)
        elif now == 1:
            ext.damage(player, ext.take(player, Item.COAL, 3))
        elif now == 40:
            ext.end_episode(world, success=True)

    scene = Scene(extensions=[script])
    assert scene.until(lambda: scene.terminated) == 41 and scene.info["success"]
    assert (scene.player.pos, scene.player.count("coal"), scene.player.health < 20) == ((9.5, 64, -3.5), 2, True)
    assert [cow.health for cow in scene.of_kind("cow")] == [2.5] and scene.world.get_block(0, 64, 0) == Block.SAND


@dataclasses.dataclass
class Settings:
    scale: float = 0.5

    def __call__(self, value):
        return value * self.scale


WEIGHTS, ORES, SETTINGS = np.array([1, 2.5, 4]), {Block.STONE, Block.COAL_ORE}, Settings()
GRID = np.eye(2)


def weighted(value, index=1, *, offset=0):
    return value * WEIGHTS[index] + offset


def test_helpers_tables_and_settings():
    def sense(world, player, out):
        out[0], out[1], out[2] = weighted(2), weighted(0.5, index=2, offset=1), SETTINGS.scale * len(out)
        out[3] = ext.block_at(world, 0, 63, 0) in ORES

    assert read(sense, 5).tolist() == [5, 3, 2.5, 1, 0]


@pytest.mark.parametrize(("x", "y"), [(-7.3, 2.0), (0.01, -0.7), (123.4, 30.5)])
def test_math_agrees_with_pythons(x, y):
    def sense(world, player, out):
        whole = int(x) + 20
        out[0], out[1], out[2], out[3] = math.sin(x), math.cos(x), math.tan(x), math.atan2(x, y)
        out[4], out[5], out[6], out[7] = math.exp(y), math.log(abs(x)), math.tanh(y), math.hypot(x, y)
        out[8], out[9], out[10], out[11] = x**2, abs(x) ** y, x % y, x // y
        out[12], out[13], out[14], out[15] = whole**3, whole**-1, -whole % 7, -whole // 7
        out[16], out[17], out[18], out[19] = round(x), math.floor(x), whole << 2, max(x, y, 1) / whole

    wanted = np.zeros(20)
    sense(None, None, wanted)
    np.testing.assert_allclose(read(sense, 20), wanted, rtol=1e-12)


LIMIT = 1


def limit():
    return LIMIT


def test_an_edit_to_a_helper_or_a_global_is_never_stale_and_leaves_made_envs_alone(monkeypatch):
    def sense(world, player, out):
        out[0] = limit()

    before = Scene(extensions=[ext.sensor()(sense)])
    monkeypatch.setattr(sys.modules[__name__], "LIMIT", 2)
    assert read(sense, 1) == 2
    monkeypatch.setattr(sys.modules[__name__], "limit", lambda: LIMIT + 1)
    assert read(sense, 1) == 3
    assert pickle.loads(pickle.dumps(before.env)).reset(seed=0)[0]["sense"] == 1


def test_in_searches_any_table_of_numbers():
    def sense(world, player, out):
        one = ext.tick(world)
        out[0], out[1], out[2], out[3] = one in WEIGHTS, one + 1.5 in WEIGHTS, one in {1, 3}, one + 0.5 not in ORES

    assert read(sense, 4).tolist() == [1, 1, 1, 1]


def test_an_unpickled_env_compiles_the_values_that_were_frozen(monkeypatch):
    def sense(world, player, out):
        out[0] = math.exp(0.0) + math.tau

    monkeypatch.setattr(math, "tau", 4.0)
    stored = pickle.dumps(Scene(extensions=[ext.sensor()(sense)]).env._batch.config.extension_set)
    monkeypatch.undo()
    (frozen,) = pickle.loads(stored)._functions  # which is what a machine with an empty cache would compile
    frozen(None, None, out := [0])
    assert out == [5]


def test_an_evaluation_counts_a_tick_rules_successes():
    win = ext.on_tick(lambda world: ext.end_episode(world, True))
    envs = make_vec("Sandbox", 2, extensions=[win], max_episode_steps=5, **FLAT)
    assert voxelgym.evaluate(envs, lambda obs: [0, 0], 2)["success_rate"] == 1


def test_infinite_bounds_are_the_limits_of_the_dtype():
    space = ext.sensor(2, "int64", low=[-np.inf, 0], high=np.inf)(counter).space
    assert (space.low.tolist(), space.high.tolist()) == ([-(2**63), 0], [2**63 - 1] * 2)


def forever(count):
    return forever(count - 1)


WRONG = {
    "out[0] = len([1, 2])": "cannot make a list",
    "out[:] = 1": "slice",
    "out[0] = np.sum(out)": "np.sum",
    "print(1)": "print",
    "out[0] = missing": "missing: it is not defined",
    "out[0] = Block.RUBY": "no such block",
    "out[0] = world.state.tick": "Unknown attribute 'state'",
    "out[0] = ext.block_at(world, 0.5, 0, 0)": "takes int64, not a float",
    "out[0] = ext.block_at(player, 0, 0, 0)": "block_at's world takes World",
    "out[0] = ext.position(player, 1)": "too many positional",
    "out[0] = ext.position(player)": "one number at a time",
    "out[0.5] = 1": "ints as its index",
    "ext.set_block(world, 0, 0, 0, 1)": "an ext.sensor cannot change the world",
    "out[0] = FLAT['mobs']": "it is a dict",
    "out[0] = round(0.26, 1)": "round cannot take these arguments",
    "out[0] = ext.nearest(player) is not None": "ext.exists",
    "if ext.nearest(player) is None: return": "ext.exists",
    "out[0] = ext.held(player) == 'coal'": "cannot use text",
    "out[0] = GRID[x, 0]": "table[i][j]",
    "out[0] = x in range(3)": "a tuple or a table",
    "for y in range(2.7): out[0] = y": "range takes 1 to 3 ints",
    "out[0] = SETTINGS(1)": "can call only",
}


@pytest.mark.parametrize("line", WRONG)
def test_code_that_cannot_compile_names_its_line_and_breaks_nothing(line):
    scope = dict(globals())
    exec(compile(f"def sense(world, player, out):\n    x = 1\n    {line}\n", "<cell 7>", "exec"), scope)
    with pytest.raises(ext.CompileError, match=r"^<cell 7>, line 3, in sense: ") as caught:
        read(scope["sense"], 1)
    assert WRONG[line] in str(caught.value) and len(str(caught.value)) < 250
    assert Scene(extensions=[height]).obs["height"] == 64


def test_wrong_results_and_recursion_are_refused():
    def sometimes(world, player):
        if ext.tick(world):
            return 1.0

    for extension, said in (
        (ext.reward(sometimes), "every path"),
        (ext.reward(lambda world, player: None), "must return a number"),
        (ext.sensor(name="mine")(lambda world, player, out: 1), "must return nothing"),
        (ext.reward(lambda world, player: forever(3)), "recursive"),
    ):
        with pytest.raises(ext.CompileError, match=said):
            Scene(extensions=[extension])


FAILING = [
    "out[ext.tick(world)] = 1",
    "out[-2 * ext.tick(world)] = 1",
    "out[(ext.tick(world) > 0) * 2**62 * 3] = 1",
    "out[int(1e300 * ext.tick(world))] = 1",
    "out[0] = WEIGHTS[9 * ext.tick(world)]",
    "out[0] = ext.health(ext.player(world, ext.tick(world)))",
    "out[0] = ext.health(ext.entity(world, -99 * ext.tick(world)))",
    "out[0] = ext.get_state(world, 16 * ext.tick(world))",
    "out[0] = 2 ** -ext.tick(world)",
    "out[0] = 1 // (ext.tick(world) == 0)",
    "if ext.tick(world) == 0:\n        bonus = 1\n    out[0] = bonus",
    "if ext.tick(world) == 0:\n        me = player\n    out[0] = ext.health(me)",
]


@pytest.mark.parametrize("body", FAILING)
def test_an_index_out_of_range_raises_and_corrupts_nothing(body):
    scope = dict(globals())
    exec(compile(f"def sense(world, player, out):\n    {body}\n", "mine.py", "exec"), scope)
    envs, plain = make_vec("Gather", 2, extensions=[ext.sensor()(scope["sense"])]), make_vec("Gather", 2)
    envs.reset(seed=0), plain.reset(seed=0), plain.step([1, 1])
    with pytest.raises(ext.ExtensionError, match=r"mine\.py, line 1: sense used an index"):
        envs.step([1, 1])
    assert_same(envs.state_hash(), plain.state_hash())
    assert envs.reset(seed=0)[0]["sense"].shape == (2, 1)


def test_bad_ids_and_rewards_raise():
    @ext.on_tick
    def unknown_block(world):
        ext.set_block(world, *ext.cell(ext.player(world, 0)), 126)

    for extension, said in (
        (unknown_block, "out of range"),
        (ext.reward(lambda world, player: math.inf), "not finite"),
    ):
        with pytest.raises(ext.ExtensionError, match=said):
            Scene(extensions=[extension]).step()


def paver(width):
    @ext.on_tick
    def pave(world):
        for x in range(width):
            ext.set_block(world, x, 80, ext.tick(world), Block.PLANKS)

    return pave


def test_pools_grow_for_a_rule_within_its_budget_however_seldom_the_host_looks():
    pair = [make_vec("Sandbox", 1, extensions=[paver(32)], **FLAT) for _ in "ab"]
    pair[1]._batch._check_every = 32
    for envs in pair:
        envs.reset(seed=0)
        assert not any(envs.step([0])[4]["overflow"][0] for _ in range(900))
    assert_same(*(envs.state_hash() for envs in pair))
    assert (pair[1].worlds[0].get_blocks((0, 80, 0), (31, 80, 899)) == Block.PLANKS).all()
    with pytest.raises(ext.ExtensionError, match="too fast"):
        Scene(extensions=[paver(3000)]).step()


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: Scene(extensions=[limit]), "under ext.sensor"),
        (lambda: Scene(extensions=[height, height]), "Two sensors"),
        (lambda: Scene(obs=["height"]), "Unknown sensor.*a checkpoint.*needs the option extensions"),
        (lambda: ext.sensor(name="voxels")(counter), "cannot be named"),
        (lambda: ext.sensor(dtype="float16"), "Unknown dtype"),
        (lambda: ext.sensor(shape=(2, 0)), "shape"),
        (lambda: ext.sensor(dtype="uint8", low=-1), "low must be a number that uint8 holds"),
        (lambda: ext.sensor(shape=3, high=[1, 2]), "high must be"),
        (lambda: ext.sensor(limit), "shape first"),
        (lambda: ext.reward(limit), r"\(world, player\)"),
    ],
)
def test_bad_definitions_are_refused(make, said):
    with pytest.raises((ValueError, TypeError), match=said):
        make()


@pytest.mark.slow
def test_a_script_compiles_only_its_own_function_once_and_can_be_interpreted():
    code = """
        import time, scenes
        from voxelgym import ext

        @ext.sensor(shape=(1, 2), dtype="int64")
        def reward(world, player, out):  # a name that one of the batch's own arrays has too
            out[0, 1] = STAMP + ext.cell(player)[1]

        print(scenes.Scene(extensions=[reward]).obs["reward"][0, 1] - STAMP)
    """.replace("STAMP", str(np.random.default_rng().integers(2**60)))
    Scene()
    first, second, interpreted = run_python(code), run_python(code), run_python(code, NUMBA_DISABLE_JIT=1)
    assert first.stdout == second.stdout == interpreted.stdout == "64\n"
    assert "compiling reward for CPU" in first.stderr and second.stderr == ""


def test_extensions_compile_for_cuda():
    pytest.importorskip("cuda.bindings", reason="no CUDA extra is installed")
    from voxelgym.backends.cuda_toolkit import job_for
    from voxelgym.jit.build import machine_code

    @ext.reward
    def curved(world, player):
        if ext.tick(world) in WEIGHTS:
            weight = WEIGHTS[ext.tick(world) % 3]
        return math.exp(-(ext.health(player) ** 1.5)) + ext.position(player)[0] % 3 + weight

    extensions = Scene(extensions=[count_ticks, counter, curved]).env._batch.config.extension_set
    kernels = extensions.tick_kernels() + extensions.sensor_kernels() + extensions.reward_kernels()
    code = machine_code([job_for(kernel, (9, 0), None) for kernel in kernels])
    assert [cubin[:4] for cubin in code.values()] == [b"\x7fELF"] * 3
