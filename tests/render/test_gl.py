"""The mesh renderer: its pictures against the ray caster's, and GL's traps."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scenes import (
    MIDNIGHT,
    NOON,
    PLAIN_KINDS,
    Scene,
    assert_same,
    make,
    make_vec,
    random_actions,
    run_python,
    task_file,
)

from voxelgym import Block, Kind, VoxelVectorEnv
from voxelgym.render.gl.context import using_gl
from voxelgym.render.gl.mesh_cache import Mesh

pytestmark = pytest.mark.usefixtures("gl")
CAMERA = ["rgb", "depth", "segmentation"]


def look(scene):
    return scene.env.restore(scene.env.snapshot())


def with_mobs(scene):
    for place, kind in enumerate(kind for kind in PLAIN_KINDS if kind not in (Kind.PLAYER, Kind.ITEM)):
        scene.world.spawn(kind, (place % 6 * 1.5 - 3.5, 64, 4 + place // 6 * 2)).yaw = 50 * place
    scene.world.spawn("item", (0.9, 64.8, 2), item="log")
    scene.world.spawn("item", (0.0, 64.8, 2), item="apple")


def with_every_block(scene):
    for place, block in enumerate(block for block in Block if block != Block.AIR):
        scene.world.set_block(place % 10 * 2 - 9, 64, 3 + place // 10 * 2, block)
    scene.player.pos, scene.player.pitch = (0.3, 67, 0.2), 30


def under_water(scene):
    scene.world.fill((-32, 64, -2), (32, 84, 32), "water")
    scene.world.fill((1, 64, 4), (2, 65, 5), "log")


def far_away(scene):
    scene.player.pos, scene.player.yaw, scene.player.pitch = (-1_900_000.3, 110, 1_500_000.6), 33, 60


def turned(scene):
    scene.player.yaw, scene.player.pitch = 37, 12


@pytest.mark.parametrize(
    ("arrange", "options"),
    [
        *(
            (turned, {"terrain": "natural", "start": start, "seed": seed})
            for start in ("land", "forest", "cave")
            for seed in (1, 3)
        ),
        (far_away, {"terrain": "natural", "view_distance": 64}),
        *((arrange, {}) for arrange in (with_mobs, with_every_block, under_water)),
    ],
)
def test_gl_and_rays_see_the_same_things(arrange, options):
    seen = []
    for renderer in ("raycast", "gl"):
        scene = Scene(obs=CAMERA, image_size=(120, 160), renderer=renderer, start_time=NOON, **options)
        arrange(scene)
        seen.append(look(scene))
    rays, gl = seen
    assert len(np.unique(rays["segmentation"])) > 1
    assert np.mean(rays["segmentation"] == gl["segmentation"]) >= 0.97
    assert np.mean(np.abs(rays["depth"] - gl["depth"]) < 0.3) >= 0.95
    assert np.abs(rays["rgb"].astype(int) - gl["rgb"]).mean() < 20


def test_a_buried_agent_sees_only_the_block_around_it():
    seen = []
    for renderer in ("raycast", "gl"):
        scene = Scene(obs=CAMERA, renderer=renderer, start_time=NOON)
        scene.world.fill((-1, 64, -1), (1, 67, 1), "sand")
        seen.append(look(scene))
    rays, gl = seen
    assert (gl["segmentation"] == rays["segmentation"]).all() and not gl["depth"].any() and gl["rgb"].max() < 20


def with_both_renderers(arrange, **options):
    seen = []
    for renderer in ("raycast", "gl"):
        scene = Scene(obs=CAMERA, image_size=96, renderer=renderer, start_time=NOON, **options)
        seen.append(arrange(scene))
    return seen


@pytest.mark.parametrize(("block", "steps", "x"), [("log", 45, 0), ("slab", 120, 0), ("log", 45, -1_000_000)])
def test_cracks_are_where_the_ray_caster_has_them(block, steps, x):
    def dig(scene):
        scene.player.pos, scene.player.pitch = (x + 0.5, 64, 0.5), 10
        scene.world.fill((x - 1, 64, 2), (x + 1, 65, 2), block)
        before = look(scene)
        scene.step(steps, attack=True)
        assert_same(before["segmentation"], scene.obs["segmentation"])
        return scene.obs["rgb"].sum(2) < 0.5 * before["rgb"].sum(2)

    rays, gl = with_both_renderers(dig)
    assert rays.sum() > 50 and (rays != gl).sum() < 0.1 * rays.sum()


def test_an_agent_sees_only_its_own_cracks_with_gl_too():
    envs = make_vec("Sandbox", 1, terrain="flat", actions="multi", num_agents=2, obs="rgb", renderer="gl", mobs=False)
    envs.reset(seed=0)
    world, unwrapped = envs.unwrapped.worlds[0], envs.unwrapped
    world.fill((-3, 64, 2), (3, 68, 2), "log")
    for player, x in zip(world.players, (0.1, 0.9), strict=True):
        player.pos, player.yaw = (x, 64, 0.5), 0
    before = unwrapped.restore(unwrapped.snapshot())
    for _ in range(30):
        after = envs.step([[unwrapped.action(attack=True), unwrapped.action()]])[0]
    assert (after.sum(4) < 0.5 * before.sum(4))[0, :, 24:40, 16:48].any((1, 2)).tolist() == [True, False]


@pytest.mark.parametrize("block", ["lava", "leaves"])
def test_an_eye_in_lava_or_leaves_sees_nothing_else(block):
    def bury(scene):
        scene.world.fill((-1, 64, -1), (1, 65, 1), block)
        return look(scene)

    rays, gl = with_both_renderers(bury)
    assert_same((rays["segmentation"], rays["depth"]), (gl["segmentation"], gl["depth"]))
    assert np.abs(rays["rgb"].astype(int) - gl["rgb"]).max() < 20


@pytest.mark.parametrize("time", [2000, 15000])
def test_clouds_and_stars_are_where_the_ray_caster_has_them(time):
    def look_up(scene):
        scene.world.time, scene.player.pitch, scene.player.yaw = time, -45, -90
        return look(scene)["rgb"].astype(int)

    rays, gl = with_both_renderers(look_up)
    assert np.mean(np.abs(rays - gl).max(2) > 12) < 0.002


def test_the_picture_follows_edits_and_light_as_a_fresh_one_would():
    scene, fresh = (Scene(obs="rgb", renderer="gl", start_time=MIDNIGHT) for _ in range(2))
    dark = scene.obs
    scene.world.fill((-2, 64, 17), (2, 70, 18), "planks")
    look(scene)
    scene.world.set_block(0, 64, 14, "torch")
    lit = look(scene)
    fresh.env.reset(seed=1)
    assert_same(lit, fresh.env.restore(scene.env.snapshot()))
    assert lit[20:34, 28:36].mean() > dark[40:].mean() + 10


def test_meshes_are_built_only_on_a_change_and_dropped_when_left_behind():
    scene = Scene(obs="rgb", renderer="gl")
    meshes = scene.env._batch._cameras._scenes[0].meshes
    built = meshes.built
    scene.step(5)
    assert meshes.built == built
    scene.world.set_block(4, 70, 8, "glass")
    scene.step()
    assert 0 < meshes.built - built <= 2
    for hop in range(1, 20):
        scene.player.pos = (0.5, 64, 100 * hop)
        scene.step()
    assert len(meshes._meshes) <= 2 * built < meshes.built


def test_a_batch_draws_what_each_world_would_alone():
    options = {"obs": CAMERA, "image_size": (20, 28), "renderer": "gl", "num_agents": 2}
    envs, alone = make_vec("Sandbox", 5, **options), make_vec("Sandbox", 1, **options)
    envs.reset(seed=0)
    alone.reset(seed=3)
    for actions in random_actions(envs.single_action_space, 10, 5):
        obs, own = envs.step(actions)[0], alone.step(actions[3:4])[0]
    assert obs in envs.observation_space
    assert_same(obs["segmentation"][3], own["segmentation"][0])
    assert np.abs(obs["rgb"][3].astype(int) - own["rgb"][0]).mean() < 0.1


def test_a_world_that_moves_to_another_map_of_the_same_land_shows_it(tmp_path):
    walls, files = [Block.GOLD_BLOCK, Block.LOG], []
    for wall in walls:
        scene = Scene()
        scene.world.fill((-2, 64, 3), (2, 68, 3), wall)
        scene.world.save(tmp_path / wall.name)
        files.append(task_file(tmp_path, f'extends = "Sandbox"\noptions.terrain = "{wall.name}"', f"Wall{wall.value}"))
    envs = VoxelVectorEnv(num_envs=2, tasks=files, obs=["segmentation"], image_size=8, renderer="gl")
    for tasks in ([0, 1], [1, 0]):
        seen = envs.reset(seed=0, options={"tasks": tasks})[0]["segmentation"]
        assert seen[:, 4, 4].tolist() == [walls[task] for task in tasks]


def test_neither_gl_nor_its_long_view_changes_a_trajectory():
    plain, drawn = make("Sandbox"), make("Sandbox", obs="rgb", renderer="gl", render_mode="rgb_array", render_size=130)
    for env in (plain, drawn):
        env.reset(seed=4)
    for step, action in enumerate(random_actions(plain.action_space, 100) % 15):
        plain.step(action)
        drawn.step(action)
        if step % 25 == 0:
            drawn.render()
    assert plain.unwrapped.state_hash() == drawn.unwrapped.state_hash()


def started(seed, size):
    env = make("Sandbox", obs="rgb", renderer="gl", image_size=size)
    env.reset(seed=seed)
    return env


def test_two_envs_take_turns():
    cases = [(1, 24), (2, (40, 56))]
    solo = [[env.step(4)[0] for _ in range(4)] for env in (started(*case) for case in cases)]
    first, second = (started(*case) for case in cases)
    for step in range(3):
        assert_same([first.step(4)[0], second.step(4)[0]], [frames[step] for frames in solo])
    first.close()
    del first
    gc.collect()
    assert_same(pickle.loads(pickle.dumps(second)).step(4)[0], solo[1][3])
    assert_same(second.step(4)[0], solo[1][3])


def test_envs_move_between_threads_and_run_side_by_side():
    def finish(env):
        with env:
            return [env.step(4)[0] for _ in range(10)]

    expected = [finish(started(seed, 32)) for seed in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert_same(list(pool.map(finish, [started(seed, 32) for seed in range(3)])), expected)
    assert expected[0][0].mean() > 20


@pytest.mark.slow
@pytest.mark.parametrize(("method", "drawn"), [("spawn", True), ("forkserver", True), ("fork", False), ("fork", True)])
def test_child_processes_draw_or_say_why_not(method, drawn):
    code = f"""
        import faulthandler, functools, gymnasium as gym

        faulthandler.dump_traceback_later(100, exit=True)
        make = functools.partial(gym.make, "voxelgym:voxelgym/Sandbox-v0", obs="rgb", renderer="gl")
        if {drawn}:
            make().reset(seed=0)
        try:
            print(gym.vector.AsyncVectorEnv([make], context="{method}").reset(seed=0)[0].mean() > 20)
        except RuntimeError as error:
            print(error)
    """
    assert ('start it with "spawn"' if method == "fork" and drawn else "True") in run_python(code).stdout


@pytest.mark.slow
def test_closed_envs_leave_no_gl_objects():
    def live():
        gc.collect()
        with using_gl():
            kinds = "Buffer", "VertexArray", "Framebuffer", "Renderbuffer"
            found = [thing for thing in gc.get_objects() if type(thing).__module__ == "moderngl"]
            return sum(type(thing).__name__ in kinds for thing in found), sum(
                type(thing) is Mesh for thing in gc.get_objects()
            )

    started(0, 32).close()
    before, env = live(), started(0, 32)
    mesh = next(mesh for mesh in env.unwrapped._batch._cameras._scenes[0].meshes._meshes.values() if mesh.solid)
    array = mesh.array
    assert live() > before
    env.close()
    del env, mesh
    live()
    assert type(array.mglo).__name__ == "InvalidObject"
    del array
    assert live() == before


def test_a_device_that_does_not_exist_is_named():
    code = """
        import pytest, scenes

        with pytest.raises(RuntimeError, match="GLCONTEXT_DEVICE_INDEX is 99"):
            scenes.make("Sandbox", obs="rgb", renderer="gl").reset()
        print("refused")
    """
    assert "refused" in run_python(code, GLCONTEXT_DEVICE_INDEX=99).stdout
