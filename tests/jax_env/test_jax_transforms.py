"""Under JAX's transformations a trajectory is right, or there is an error. So there is for bad input."""

import copy
import dataclasses
import gc
import weakref

import numpy as np
import pytest
from jax_scenes import (
    FLAT,
    KEY,
    actions_for,
    assert_same_steps,
    device,  # noqa: F401
    hashes,
    jax,
    pair,
    quick_compiles,
    refused,
    roll_out,
    to_host,
)
from scenes import assert_same, run_python

import voxelgym.jax
from voxelgym import ext

FORWARD, WALK = np.full(2, 6), np.full((5, 2), 6)


@pytest.fixture
def env(device):  # noqa: F811
    return voxelgym.jax.make("Gather", 2, obs=["pose"], device=device)


def walked(env, key=KEY):
    return roll_out(env, env.reset(key)[1], WALK)[1][0]["pose"]


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("options", [{}, {"terminate_fn": lambda events: events.moved > 0.5}], ids=["plain", "two"])
def test_an_old_state_is_refused_and_the_newest_goes_on(options):
    env, old, envs = pair("Gather", 2, {"num_slots": 2}, max_episode_steps=6, obs=["pose"], **options)
    state, _ = assert_same_steps(env, env.save(old, [0, 1]), envs, WALK)
    calls = [(env.step, None, old, FORWARD), (env.set_next_seeds, old, 1), (env.restore, old, 0)]
    calls.append((lambda: env.reset(KEY + 1, after=old),))
    for call, *arguments in [*calls, (env.save, old, [1, 0])]:
        with refused("This state is old.*env.save") as wait:
            wait(call(*arguments))
    with refused("not from this env") as wait:
        wait(env.step(None, state._replace(token=state.token + 9), FORWARD))
    assert_same_steps(env, state, envs, actions_for(envs, 5))


def test_a_compiled_function_cannot_use_one_state_twice(env):
    state, advance = env.reset(KEY)[1], jax.jit(lambda state: roll_out(env, state, WALK)[0])
    newer = advance(state)
    with refused("old") as wait:
        wait(advance(state))
    with refused("old") as wait:  # equal calls are not merged into one
        wait(jax.jit(lambda state: [env.step(None, state, FORWARD)[0] for _ in range(2)])(newer))
    state = env.reset(KEY)[1]
    jax.jit(lambda state: env.step(None, state, FORWARD) and None)(state)  # nor is an unused one dropped
    with refused("old") as wait:
        wait(advance(state))


def test_a_reset_makes_earlier_states_old_and_can_be_ordered_after_them(env):
    @jax.jit
    def twice(key):
        state, first = roll_out(env, env.reset(key)[1], WALK)
        return first, roll_out(env, env.reset(key, after=state)[1], WALK)[1]

    assert_same(*to_host(twice(KEY)))
    first, _ = env.reset(KEY)[1], env.reset(KEY)
    with refused("have been reset since.*after=state") as wait:
        wait(env.step(None, first, FORWARD))


@pytest.mark.slow
def test_a_second_env_evaluates_inside_a_scan_and_a_while_loop_under_a_vmap_of_one(env):
    other = voxelgym.jax.make("Gather", 2, obs=["pose"], max_episode_steps=3)

    def evaluate(key):
        def step(carry):
            _, state, _, done, info = other.step(None, carry[0], FORWARD)
            return state, done.all(), info["returned_episode_lengths"]

        return jax.lax.while_loop(lambda carry: ~carry[1], step, (other.reset(key)[1], False, 0 * FORWARD))[2]

    def train(key):
        def update(state, _):
            obs, state, *_ = env.step(None, state, FORWARD)
            return state, (obs["pose"], evaluate(key))

        return jax.lax.scan(update, env.reset(key)[1], length=len(WALK))[1]

    wanted, compiled = np.asarray(walked(env)), jax.vmap(jax.jit(train))
    for _ in range(2):
        poses, lengths = to_host(compiled(KEY[None]))
        assert_same(poses[0], wanted)
        assert (lengths == 3).all()


@pytest.mark.slow
def test_a_vmap_of_one_works_and_a_larger_one_is_refused_while_tracing(env):
    wanted, keys = np.asarray(walked(env)), np.stack([KEY, KEY + 1])
    assert_same(np.asarray(jax.vmap(jax.jit(lambda key: walked(env, key)))(keys[:1])), wanted[None])
    assert_same(np.asarray(jax.jit(jax.vmap(jax.vmap(lambda key: walked(env, key))))(keys[None, :1]))[0, 0], wanted)
    assert_same(np.asarray(jax.lax.map(lambda key: walked(env, key), keys))[0], wanted)
    state, before = env.reset(KEY)[1], hashes(env)
    with pytest.raises(ValueError, match=r"2 members of this vmap would share.*num_envs"):
        jax.vmap(env.reset)(keys)
    with pytest.raises(ValueError, match="5 members of this vmap"):
        jax.vmap(lambda action: env.step(None, state, action))(WALK)
    assert_same(hashes(env), before)


def test_a_cond_steps_only_in_the_branch_taken_and_a_vmapped_one_cannot_hide_a_step(env):
    def maybe_step(state, wanted):
        return jax.lax.cond(wanted, lambda: env.step(None, state, FORWARD)[1], lambda: state)

    wanted = np.asarray(walked(env))
    state, _ = jax.lax.scan(lambda *both: (maybe_step(*both), None), env.reset(KEY)[1], np.arange(8) % 2 == 0)
    obs, state, *_ = env.step(None, state, FORWARD)
    assert_same(np.asarray(obs["pose"]), wanted[-1])
    kept = jax.vmap(maybe_step, (None, 0))(state, np.array([False]))  # it runs both branches
    with refused("lax.cond") as wait:
        wait(env.step(None, jax.tree.map(lambda one: one[0], kept), FORWARD))


@pytest.mark.slow
def test_a_gradient_steps_once_and_a_checkpoint_that_would_step_again_is_refused(env):
    def loss(weight):
        return (weight * walked(env)[-1, 0, 4:]).sum() ** 2

    total, before = float(walked(env)[-1, 0, 4:].sum()), hashes(env)
    assert jax.jit(jax.grad(loss))(1.0) == pytest.approx(2 * total**2)
    assert jax.checkpoint(loss)(1.0) == pytest.approx(total**2)
    assert_same(hashes(env), before)
    with pytest.raises(NotImplementedError, match="checkpoint"):
        jax.grad(jax.checkpoint(loss))(1.0)


@pytest.mark.slow
@pytest.mark.usefixtures("device")
def test_compiled_code_keeps_the_worlds_until_it_is_gone_too():
    env = voxelgym.jax.make("Gather", 2, obs=["pose"])
    wanted, worlds = np.asarray(walked(env)), weakref.ref(env._batch)
    compiled = jax.jit(lambda key, env=env: walked(env, key)).lower(KEY).compile()
    del env
    gc.collect()
    assert_same(np.asarray(compiled(KEY)), wanted)
    del compiled
    jax.clear_caches()
    gc.collect()
    assert worlds() is None


def test_a_closed_env_raises(env):
    state = env.reset(KEY)[1]
    env.close(), env.close()
    for call, *arguments in [(env.step, None, state, FORWARD), (env.reset, KEY)]:
        with refused("The env is closed") as wait:
            wait(call(*arguments))


def test_64_bit_arrays_and_sensors_need_x64(device):  # noqa: F811
    @ext.sensor(shape=1, dtype="float64")
    def height(world, player, out):
        out[0] = ext.position(player)[1]

    options = {"extensions": [height], "obs": ["height"], **FLAT}
    with pytest.raises(ValueError, match=r"height is float64.*jax_enable_x64"):
        voxelgym.jax.make("Sandbox", 2, **options)
    jax.config.update("jax_enable_x64", True)
    try:
        env, seeds = voxelgym.jax.make("Sandbox", 2, **options), jax.numpy.array([2**62 + 5, -1])
        state = jax.jit(lambda seeds: env.reset(KEY, world_seeds=seeds)[1])(seeds)
        obs, _, reward, _, info = jax.jit(env.step)(None, state, jax.numpy.array([0, 2**32]))
        assert state.seeds.tolist() == [[2**30, 5], [2**32 - 1] * 2] and info["bad_action"].tolist() == [False, True]
        assert obs["height"].tolist() == [[64]] * 2 and (obs["height"].dtype, reward.dtype) == ("float64", "float32")
    finally:
        jax.config.update("jax_enable_x64", False)


def test_bad_arguments_are_named_before_anything_runs(env):
    state, other = env.reset(KEY)[1], dataclasses.replace(env.default_params, max_steps_in_episode=5)
    cases = {
        r"actions must be integers of shape \(2,\), not int64 of shape \(5, 2\)": lambda: env.step(None, state, WALK),
        r"of shape \(\). The env is already batched": lambda: env.step(None, state, 6),
        "already batched.*no vmap": lambda: jax.vmap(lambda action: env.step(None, state, action))(FORWARD),
        "jax.random.key or jax.random.PRNGKey, not be 0": lambda: env.reset(0),
        "jax.random.PRNGKey, not be None": lambda: env.gymnasium_seeds(None),
        "Each of elapsed_steps must be.*not -1": lambda: env.reset(KEY, elapsed_steps=[0, -1]),
        "not float": lambda: env.step(None, state, FORWARD * 1.0),
        "last call returned, not a ndarray": lambda: env.step(state, KEY, FORWARD),
        "token must be two uint32": lambda: env.step(None, state._replace(token=state.token[:1]), FORWARD),
        "give options to make": lambda: env.step(None, state, FORWARD, other),
        "one key for the whole batch": lambda: env.reset(np.stack([KEY, KEY])),
        "world_seeds must be one integer, 2 integers": lambda: env.reset(KEY, world_seeds=[1, 2, 3]),
        "seeds must be a whole number from 0": lambda: env.set_next_seeds(state, [1, -1]),
        "mask must be 2 bools": lambda: env.set_next_seeds(state, 1, [0, 1]),
        "make it with num_slots": lambda: env.save(state, [0, 1]),
        "on_reset is Python": lambda: voxelgym.jax.make("Gather", on_reset=print),
        'use "raycast"': lambda: voxelgym.jax.make("Gather", obs="rgb", renderer="gl"),
        "Unknown option 'autoreset_mode'": lambda: voxelgym.jax.make("Gather", autoreset_mode="NextStep"),
        "Unknown device 'tpu'": lambda: voxelgym.jax.make("Gather", device="tpu"),
    }
    for message, call in cases.items():
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(MemoryError, match=r"num_slots=\d+ would fit"):
        voxelgym.jax.make("Gather", num_slots=2**24, num_agents=8)
    with pytest.raises(AttributeError, match='obs="flat"'):
        _ = env.observation_space().shape
    with pytest.raises(TypeError, match="call make again"):
        copy.deepcopy(env)
    assert env.step(None, state, [6, 6], env.default_params)[4]["timestep"].tolist() == [1, 1]


def test_an_env_on_another_device_than_jaxs_is_refused_in_one_line(device):  # noqa: F811
    with pytest.raises(ValueError, match=rf"and JAX is on {device}.*(jax-cuda13|default_device)") as caught:
        voxelgym.jax.make("Gather", device={"cpu": "cuda", "cuda": "cpu"}[device])
    assert "\n" not in str(caught.value)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"obs": "flat"}, {"actions": "multi", "num_agents": 2, "obs": "pixels"}])
@quick_compiles()
def test_spaces_are_one_agents_and_hold_their_samples(options):
    env = voxelgym.jax.make("Gather", image_size=8, **options)
    actions, observations = env.action_space(env.default_params), env.observation_space(env.default_params)
    assert actions.shape == env.agent_action_space.shape and getattr(actions, "n", 8) == env.num_actions == 8

    @jax.jit
    def draw(key):
        drawn = jax.vmap(actions.sample)(jax.random.split(key, 200))
        return drawn, observations.sample(key), actions.contains(drawn), actions.contains(drawn + 1)

    drawn, obs, holds_drawn, holds_higher = to_host(draw(KEY))
    assert env.agent_observation_space.contains(obs) and not drawn.min(0).any()
    assert holds_drawn and not holds_higher and drawn.dtype == actions.dtype


@pytest.mark.slow
def test_a_missing_or_old_jax_gets_one_line_and_voxelgym_alone_does_not_import_it():
    code = """
        import sys, types, voxelgym

        print("jax" in sys.modules)
        for module in (None, types.SimpleNamespace(__version__="0.4.33")):
            sys.modules["jax"] = module
            try:
                import voxelgym.jax
            except ImportError as error:
                print(error)
    """
    loaded, missing, old = run_python(code).stdout.splitlines()
    assert loaded == "False" and "[jax] extra" in missing and "[jax] extra" in old and "this is 0.4.33" in old


@pytest.mark.slow
def test_it_runs_with_no_torch(device):  # noqa: F811
    code = """
        import sys

        sys.modules["torch"] = None
        from jax_scenes import actions_for, assert_same_steps, pair

        env, state, envs = pair("Gather", 3, max_episode_steps=4)
        assert_same_steps(env, state, envs, actions_for(envs, 9))
        print(env.device)
    """
    assert run_python(code, JAX_PLATFORMS=device).stdout.startswith(device)
