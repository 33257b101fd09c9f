"""Arena sums to zero, waves need kills, and Night-v1 needs a player that sees."""

import warnings

import numpy as np
import pytest
from pytest import approx
from scenes import NOON, Scene, make, make_vec, random_actions, task_file
from voxelgym_agents.blind import BlindPolicy, blind_scripts

import voxelgym
from voxelgym.api.registry import load_task, resolve_id


def shoot_upwards(envs, steps=170):
    """Returns every step's rewards while agent 0 shoots arrows that come down on itself."""
    names, rewards = envs.action_names, []
    for name in ["equip_bow", *["turn_up"] * 6, *(["use"] * 6 + ["noop"] * 50) * 3][:steps]:
        actions = np.zeros(envs.action_space.shape, int)
        actions[:, 0] = names.index(name)
        rewards.append(envs.step(actions)[1])
    return np.array(rewards)


@pytest.mark.parametrize(
    ("agents", "teams", "dead", "paid"),
    [(4, 2, [1], [3]), (5, 2, [3], [1]), (3, 3, [2], [1]), (8, 3, [1, 5, 6], [2, 4, 7])],
)
def test_the_living_opponents_share_all_the_credit_for_a_self_inflicted_wound(agents, teams, dead, paid):
    envs = make_vec("Arena", 8, num_agents=agents, teams=teams, obs=["vitals"])
    envs.reset(seed=0)
    for world in envs.worlds:
        world.players[0].pos = (0.5, 64, 0.5)
        for index in dead:
            world.players[index].health = 0
    returns = shoot_upwards(envs).sum(axis=(0, 1))
    shares = [-returns[0] / len(paid) * (index in paid) for index in range(1, agents)]
    assert returns[0] < 0 and returns[1:] == approx(shares)


def test_a_wound_costs_nothing_once_no_opponent_can_be_paid_for_it(tmp_path):
    envs = make_vec(task_file(tmp_path, 'extends = "Arena"\nsuccess = false'), 8, obs=["vitals"])
    envs.reset(seed=0)
    for world in envs.worlds:
        world.players[1].health = 0
    assert not shoot_upwards(envs).any() and any(world.players[0].health < 20 for world in envs.worlds)


@pytest.mark.parametrize(
    "options",
    [
        {"num_agents": 3},
        {"num_agents": 7, "teams": 3, "friendly_fire": True},
        {"num_agents": 8, "teams": 8, "ticks_per_step": 4},
        {"num_agents": 5, "respawn": True, "friendly_fire": True},
        {"num_agents": 6, "mobs": True, "start_time": 18000, "difficulty": "hard"},
    ],
    ids=str,
)
def test_every_step_of_a_crowded_arena_sums_to_zero(options):
    envs = make_vec("Arena", 8, obs=["vitals"], **options)
    envs.reset(seed=0)
    for world in envs.worlds:
        world.set_block(2, 64, 2, "lava")
        for index, player in enumerate(world.players):
            player.pos, player.health = (index % 3 - 0.5, 64, index // 3 - 0.5), 4 + 2 * index
    rewards = np.array([envs.step(row)[1] for row in random_actions(envs.agent_action_space, 400, 8, envs.num_agents)])
    assert np.abs(rewards).sum() > 50 and np.abs(rewards.sum(2)).max() < 1e-9


def with_wave(tmp_path, kind, more="", **options):
    """Returns a scene with an invulnerable player, just after the only wave has come."""
    text = f"""
        start.time = 18000
        mobs.only = {{ kind = "{kind}", wave = 1, at = [0, 0, 5] }}
        success = {{ event = "cleared", ends = true }}
        {more}"""
    scene = Scene(task_file(tmp_path, text), obs=["vitals"], **options)
    scene.player.invulnerable = True
    scene.until(lambda: scene.of_kind(kind))
    return scene


def kill(scene, mob):
    scene.player.yaw, scene.player.pitch = 0, 40
    x, y, z = scene.player.pos
    mob.health = 0.5
    for _ in range(30):
        mob.pos = (x, y, z + 1.5)
        scene.step(attack=True)
        if mob.health <= 0:
            return


def test_waves_of_monsters_refuse_a_peaceful_world(tmp_path):
    for make_env in (voxelgym.VoxelEnv, voxelgym.VoxelVectorEnv, voxelgym.parallel_env):
        with pytest.raises(ValueError, match="removes every monster"):
            make_env("Combat", difficulty="peaceful")
    with pytest.raises(ValueError, match="removes every monster"):
        with_wave(tmp_path, "spider", 'options.difficulty = "peaceful"')
    assert with_wave(tmp_path, "pig", difficulty="peaceful").of_kind("pig")


@pytest.mark.parametrize("kind", ["zombie", "pig"])
def test_a_wave_waits_for_a_player_that_runs_away(tmp_path, kind):
    scene = with_wave(tmp_path, kind)
    scene.player.pos = (100.5, 64, 0.5)
    scene.step(100)
    assert not scene.info["success"]
    scene.player.pos = (0.5, 64, 0.5)
    scene.step()
    (mob,) = scene.of_kind(kind)
    kill(scene, mob)
    assert scene.info["success"]


@pytest.mark.parametrize("hazard", ["sun", "lava", "water", "stone", "fall"])
def test_hazards_leave_a_mob_of_a_wave_for_a_player_to_kill(tmp_path, hazard):
    scene = with_wave(tmp_path, "zombie")
    (mob,) = scene.of_kind("zombie")
    mob.health = 3
    if hazard == "sun":
        scene.world.time = NOON
    elif hazard == "fall":
        mob.pos = (0.5, 90, 5.5)
    else:
        scene.world.fill((-1, 64, 4), (1, 67, 6), "bedrock")
        scene.world.fill((0, 64, 5), (0, 66, 5), hazard)
    scene.step(500)
    assert mob.health == 1 and not scene.info["success"]
    kill(scene, mob)
    assert scene.info["success"]


def test_a_last_wave_that_blows_itself_up_comes_again(tmp_path):
    scene = with_wave(
        tmp_path, "creeper", 'structures.a = { block = "bedrock", size = [41, 1, 41], at = [-20, -1, -20] }'
    )
    scene.until(lambda: not scene.of_kind("creeper"))
    assert scene.until(lambda: scene.of_kind("creeper")) == 39 and not scene.info["success"]
    kill(scene, scene.of_kind("creeper")[0])
    assert scene.info["success"]


@pytest.mark.parametrize("options", [{}, {"start_time": NOON}, {"terrain": "natural"}, {"mobs": True}], ids=str)
def test_an_idle_player_that_cannot_die_never_wins_combat(options):
    envs = make_vec("Combat", 32, obs=["vitals"], **options)
    envs.reset(seed=0)
    for world in envs.worlds:
        world.players[0].invulnerable = True
    assert not np.any([envs.step(np.zeros(32, int))[4]["success"] for _ in range(2000)])


def test_a_team_clears_a_shared_wave_once(tmp_path):
    text = 'mobs.a = { kind = "pig", wave = 1, at = [0, 0, 9] }\nrewards.wave = { event = "cleared", shared = true }'
    envs = make_vec(task_file(tmp_path, text), 1, num_agents=4, teams=2, terrain="flat", mobs=False, obs=["vitals"])
    envs.reset(seed=0)
    idle, world = np.zeros((1, 4), int), envs.worlds[0]
    world.players[0].health = 0
    for _ in range(40):
        envs.step(idle)
    world.entities()[0].health = 0
    assert envs.step(idle)[1].tolist() == [[0, 1, 1, 1]]


@pytest.mark.parametrize(
    ("task", "options", "reason"),
    [
        ("Night", {"difficulty": "peaceful"}, "no monster attacks"),
        ("Night", {"mobs": False}, "mobs=False"),
        ("Night", {"start_time": 0}, "leaves out the night"),
        ("Survival", {"mobs": False}, "mobs=False"),
        ("Night-v1", {"difficulty": "normal"}, "starving does not kill"),
    ],
)
def test_an_option_that_removes_the_danger_is_warned_of(task, options, reason):
    with pytest.warns(UserWarning, match=reason):
        voxelgym.VoxelEnv(task, **options)


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("Night", {"difficulty": "easy"}),
        ("Night-v1", {"mobs": False}),
        ("Survival", {"start_time": 0}),
        ("Diamond", {"mobs": False}),
    ],
)
def test_an_option_that_leaves_a_danger_is_not_warned_of(task, options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        voxelgym.VoxelEnv(task, **options)


def blind_success(task, script):
    envs = make_vec(task, 8, obs=["vitals"], num_threads=1)
    return voxelgym.evaluate(envs, BlindPolicy(envs, blind_scripts(envs.action_names)[script]), 8)["success_rate"]


@pytest.mark.parametrize("script", blind_scripts(load_task("Night-v1").action_names))
def test_no_blind_script_wins_night_v1(script):
    assert blind_success("Night-v1", script) == 0


def test_a_blind_script_does_win_night_v0():
    assert blind_success("Night", "dig in and cover") > 0.5


def test_the_bare_name_means_version_0(tmp_path):
    assert [resolve_id(name) for name in ("Night", "night", "Night-v1")] == [f"voxelgym/Night-v{n}" for n in (0, 0, 1)]
    assert load_task(task_file(tmp_path, 'extends = "Night"')).action_names == tuple(
        make("Night").unwrapped.action_names
    )
