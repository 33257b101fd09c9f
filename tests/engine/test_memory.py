"""What would not fit in memory is refused. The free memory is mocked, or the size impossible."""

import ast
import re
import tracemalloc

import pytest
from scenes import make, make_vec

from voxelgym.api.base_env import make_config
from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch import memory_estimate
from voxelgym.host.memory import free_host_memory


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(CpuBackend, "free_memory", lambda _: 80e6)


def refusal(build):
    with pytest.raises(MemoryError) as caught:
        build()
    return str(caught.value)


@pytest.mark.parametrize(
    ("task", "count", "options"),
    [
        ("Diamond", 1, {}),
        ("Diamond", 7, {"obs": "pixels", "image_size": (20, 90), "num_threads": 2}),
        ("Coop", 5, {"view_distance": 64, "obs": ["lidar"], "reward_fn": lambda events: events.reward}),
        ("Crowd", 3, {"actions": "multi"}),
    ],
)
def test_the_estimate_is_what_a_batch_allocates(task, count, options):
    batch = make_vec(task, count, **options)._batch
    estimate = memory_estimate.Footprint(batch.backend, batch.configs, None, "reward_fn" in options)
    assert estimate.measure(count)[0] == batch.size


def test_an_impossible_batch_is_refused_before_anything_is_allocated():
    make_vec("Gather", 1, obs="rgb")
    tracemalloc.start()
    try:
        message = refusal(lambda: make_vec("Gather", 2**24, obs="rgb", image_size=8192))
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
    assert "16,777,216 with images of 8192 x 8192" in message and "GB on cpu" in message


def test_the_sizes_that_are_suggested_fit_and_are_nearly_the_largest(little_memory):
    def build(count, size):
        return make_vec("Gather", count, obs="pixels", image_size=size, num_threads=1)

    message = refusal(lambda: build(20, (400, 800)))
    count, size = map(ast.literal_eval, re.search(r"num_envs=(\d+) or image_size=(\(.*\)) would", message).groups())
    assert build(count, (400, 800)).num_envs == count and build(20, size).num_envs == 20
    assert "80 MB is free" in refusal(lambda: build(count + 3, (400, 800)))
    assert "would fit" in refusal(lambda: build(20, (size[0] * 3 // 2, size[1] * 3 // 2)))


def test_one_large_image_is_refused(little_memory, monkeypatch):
    assert re.search(
        r"free. image_size=\(\d+, \d+\) would", refusal(lambda: make("Gather", obs="rgb", image_size=4000))
    )
    monkeypatch.setattr("voxelgym.render.env_render.pick_renderer", lambda _: "raycast")
    env = make("Gather", render_mode="rgb_array", render_size=4000)
    env.reset(seed=0)
    assert "render_size" in refusal(env.render)


@pytest.mark.parametrize(("device", "host", "short"), [(1e9, 1e12, "cuda:0"), (1e12, 1e8, "cpu")])
def test_a_gpu_batch_must_fit_the_device_and_its_spaces_the_host(monkeypatch, device, host, short):
    backend = CpuBackend(1)
    backend.device, backend.on_host, backend.free_memory = "cuda:0", False, lambda: device
    monkeypatch.setattr(memory_estimate, "free_host_memory", lambda: host)
    configs = [make_config("Gather", {"obs": "pixels"})]
    assert f"on {short}," in refusal(lambda: memory_estimate.check_memory(backend, configs, 8192, None, False))


VERSION_1 = {
    "memory/job/memory.limit_in_bytes": 5000,
    "memory/job/memory.usage_in_bytes": 3000,
    "memory/job/memory.stat": "total_active_file 100\ntotal_inactive_file 400",
    "memory/job/step/memory.limit_in_bytes": 2**63 - 4096,
}
VERSION_2 = {
    "job/memory.max": 5000,
    "job/memory.current": 3000,
    "job/memory.stat": "anon 2500\nactive_file 100\ninactive_file 400",
    "job/step/memory.max": "max",
}


@pytest.mark.parametrize(
    ("cgroup", "files", "free"),
    [("4:memory:/job/step\n1:cpu:/", VERSION_1, 2500), ("0::/job/step", VERSION_2, 2500), ("0::/", {}, 8192)],
)
def test_free_memory_is_the_least_of_the_machines_and_each_cgroups(tmp_path, cgroup, files, free):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": cgroup, "proc/meminfo": "MemAvailable: 8 kB"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert free_host_memory(tmp_path) == free
