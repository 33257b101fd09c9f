"""Packets mean the same compiled and interpreted, and threads share out every shard."""

import copy
from typing import Annotated

import numpy as np
import pytest
from scenes import Scene, assert_same, make_vec, random_actions, run_python

from voxelgym.jit import Array, Struct, f32, f64, i32, native, rule, struct, u8
from voxelgym.jit.packets import (
    CPU_WIDTH,
    Floats,
    any_of,
    as_floats,
    as_ints,
    first_of,
    gather,
    gather_nearby,
    highest_bit,
    lane_numbers,
    lane_of,
    load_bytes,
    maximum,
    minimum,
    root,
    store_rgb_tile,
    store_words,
    where,
)


@struct
class Sums(Struct):
    words: Annotated[Array[i32], 64]
    floats: Annotated[Array[f32], 64]
    results: Annotated[Array[f64], 2 * CPU_WIDTH + 3]


@rule
def bent(value: Floats) -> Floats:
    return where(value < 0.0, root(abs(value)), minimum(maximum(1.0 / (value + 0.1), 0.3), 2.0))


@rule
def do_sums(sums: Sums) -> None:
    words, floats = gather(sums.words, lane_numbers() * 3), gather(sums.floats, 63 - lane_numbers())
    mixed = (words * 0x2545F491 >> 7 ^ ~words << 3) + as_ints(floats * 100.0)
    blended = bent(floats) * as_floats(words & 255) - 0.7
    for lane in range(CPU_WIDTH):
        sums.results[2 * lane], sums.results[2 * lane + 1] = lane_of(mixed, lane), lane_of(blended, lane)
    sums.results[2 * CPU_WIDTH] = first_of((lane_numbers() > 4) & ~(lane_numbers() <= 8))
    sums.results[2 * CPU_WIDTH + 1] = int(any_of(floats > 99.0)) + 2 * int(any_of(floats > 0.0))
    sums.results[2 * CPU_WIDTH + 2] = bent(-2.0)


def test_compiled_packets_equal_interpreted_ones():
    chance = np.random.default_rng(0)
    compiled = Sums(tuple(chance.integers(-(2**31), 2**31, 64).tolist()), tuple(chance.normal(size=64).tolist()))
    interpreted = copy.copy(compiled)
    native.load(do_sums)(compiled)
    do_sums(interpreted)
    assert list(compiled.results) == list(interpreted.results) and list(compiled.results)[-3:] == [9, 2, 2**0.5]


@struct
class Runs(Struct):
    words: Annotated[Array[i32], 64]
    places: Annotated[Array[i32], CPU_WIDTH]
    found: Annotated[Array[i32], 3 * CPU_WIDTH + 1]
    image: Annotated[Array[u8], 64]


@rule
def do_runs(runs: Runs) -> None:
    near = gather_nearby(runs.words, gather(runs.places, lane_numbers()))
    store_rgb_tile(runs.image, 2, 15, near)
    store_words(runs.found, 1, near)
    store_words(runs.found, 1 + CPU_WIDTH, highest_bit(near))
    store_words(runs.found, 1 + 2 * CPU_WIDTH, load_bytes(runs.image, 5))


@pytest.mark.parametrize(("low", "high"), [(0, 4), (20, 28), (20, 38), (58, 64), (0, 64)])
def test_runs_of_memory_are_read_and_written_as_when_interpreted(low, high):
    chance = np.random.default_rng(low + high)
    words, places = [chance.integers(1, 2 << n % 31).item() for n in range(64)], chance.integers(low, high, CPU_WIDTH)
    compiled = Runs(tuple(words), tuple(places.tolist()))
    interpreted = copy.copy(compiled)
    native.load(do_runs)(compiled)
    do_runs(interpreted)
    assert bytes(compiled) == bytes(interpreted)
    assert compiled.found[1:33] == [words[at] for at in places] + [words[at].bit_length() - 1 for at in places]
    assert bytes(compiled.image)[17:20] == (words[places[4]] & 0xFFFFFF).to_bytes(3, "big")


@pytest.mark.parametrize("threads", [2, 7])
def test_threads_copy_large_observations_whole(threads):
    alone, shared = (make_vec("Gather", 23, obs="rgb", image_size=(45, 47), num_threads=n) for n in (1, threads))
    assert_same(alone.reset(seed=0), shared.reset(seed=0))
    for actions in random_actions(alone.single_action_space, 5, 23):
        assert_same(alone.step(actions), shared.step(actions))


def test_a_ray_that_grazes_a_border_keeps_its_distance():
    scene = Scene(obs=["depth"], image_size=9)
    scene.world.fill((0, 100, 16), (15, 110, 16), "stone")
    for x, yaw in ((8.0, 1e-7), (8.0, 5e-4), (8.0001, 1e-3)):
        scene.player.pos, scene.player.yaw, scene.player.flying = (x, 103, 0.5), yaw, True
        scene.step()
        assert scene.obs["depth"][4, 4] == pytest.approx(15.5)


@pytest.mark.slow
def test_two_threads_that_step_one_env_take_turns_even_after_the_main_one_ends():
    code = """
        import threading, scenes

        envs = scenes.make_vec("Gather", 4, num_threads=2)
        envs.reset(seed=0)
        envs.step([0] * 4)
        for _ in range(2):
            threading.Thread(target=lambda: print(len([envs.step([6] * 4) for _ in range(3000)]))).start()
    """
    assert run_python(code).stdout.count("3000") == 2
