"""The default number of threads stays within a container's CPU quota. Temporary files stand in for the system's."""

import os

import pytest
from scenes import make_vec

from voxelgym.cli.devices import processor
from voxelgym.host import cores as host_cores
from voxelgym.host.cores import limit_library_threads, usable_cores
from voxelgym.host.memory import free_host_memory

V2 = "30 20 0:26 / /sys/fs/cgroup ro shared:4 - cgroup2 cgroup2 rw"


def v1_mount(top, point, controllers="cpu,cpuacct"):
    return f"31 20 0:27 {top} {point} ro - cgroup cgroup rw,{controllers}"


def v1_quota(folder, quota, period=100_000):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": period}


def v2_quota(group, text):
    return {f"sys/fs/cgroup/{group}/cpu.max": text}


def write_system(root, cgroup, mountinfo, files):
    for name, text in (files | {"proc/self/cgroup": cgroup, "proc/self/mountinfo": mountinfo}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


@pytest.fixture(autouse=True)
def _twelve_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(12)), raising=False)


@pytest.fixture
def three_cpus(tmp_path, monkeypatch):
    write_system(tmp_path, "0::/", V2, v2_quota("", "300000 100000"))
    monkeypatch.setattr(
        host_cores, "cgroup_folders", lambda name, _, real=host_cores.cgroup_folders: real(name, tmp_path)
    )


@pytest.mark.parametrize(
    ("text", "cores"),
    [
        ("400000 100000", 4),
        ("150000 50000", 3),
        ("250000 100000", 2),
        ("10000 100000", 1),
        ("6400000 100000", 12),
        ("max 100000", 12),
        ("", 12),
        ("100000 0", 12),
    ],
)
def test_a_quota_rounds_down_to_at_least_one_core(tmp_path, text, cores):
    write_system(tmp_path, "0::/", V2, v2_quota("", text))
    assert usable_cores(tmp_path) == cores


LAYOUTS = {
    "a parent's quota": ("0::/a/b/c", V2, v2_quota("a", "300000 100000") | v2_quota("a/b", "800000 100000")),
    "a child's quota": ("0::/a/b", V2, v2_quota("a", "max 100000") | v2_quota("a/b", "300000 100000")),
    "a sibling's quota": ("0::/a", V2, v2_quota("a", "300000 100000") | v2_quota("b", "100000 100000")),
    "version 1, nested": (
        "5:cpuset:/other\n4:cpu,cpuacct:/job/step\n0::/",
        v1_mount("/", "/sys/fs/cgroup/cpu,cpuacct") + "\n" + v1_mount("/", "/sys/fs/cgroup/cpuset", "cpuset"),
        v1_quota("sys/fs/cgroup/cpu,cpuacct/job", 300_000) | v1_quota("sys/fs/cgroup/cpu,cpuacct/job/step", -1),
    ),
    "only the container's group is mounted": (
        "4:cpuacct,cpu:/docker/abc/inner",
        v1_mount("/docker/abc", "/sys/fs/cgroup/cpu"),
        v1_quota("sys/fs/cgroup/cpu", 800_000) | v1_quota("sys/fs/cgroup/cpu/inner", 300_000),
    ),
    "an unusual mount point": ("4:cpu:/a", v1_mount("/", r"/my\040groups", "cpu"), v1_quota("my groups/a", 300_000)),
    "no mounts are listed": ("4:cpu,cpuacct:/docker/abc", "", v1_quota("sys/fs/cgroup/cpu,cpuacct", 300_000)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_least_quota_above_the_process_is_found(tmp_path, layout):
    write_system(tmp_path, *LAYOUTS[layout])
    assert usable_cores(tmp_path) == 3


def test_a_system_without_cgroups_has_all_its_cores(tmp_path):
    assert usable_cores(tmp_path) == 12


def test_the_memory_limit_is_found_in_the_same_way(tmp_path):
    files = {"limit_in_bytes": 900, "usage_in_bytes": 200, "stat": "total_active_file 0\ntotal_inactive_file 0"}
    files = {f"groups/inner/memory.{name}": text for name, text in files.items()}
    write_system(tmp_path, "4:cpu,memory:/pod/inner", v1_mount("/pod", "/groups", "cpu,memory"), files)
    assert free_host_memory(tmp_path) == 700


def test_a_batch_and_the_reports_follow_the_quota(three_cpus):
    assert make_vec("Gather", 8, obs="rgb").num_threads == 3
    assert make_vec("Gather", 8, obs="rgb", num_threads=4).num_threads == 4
    assert processor().endswith(", 3 usable cores")


def test_libraries_follow_the_quota_unless_the_user_has_chosen(three_cpus, monkeypatch):
    monkeypatch.setattr(os, "environ", {"LP_NUM_THREADS": "7"})
    limit_library_threads()
    assert (os.environ["OMP_NUM_THREADS"], os.environ["LP_NUM_THREADS"]) == ("3", "7")


@pytest.mark.parametrize(
    ("environment", "default", "calls"), [({}, 12, [3]), ({}, 2, []), ({"OMP_NUM_THREADS": "9"}, 9, [])]
)
def test_the_trainer_follows_the_quota(three_cpus, monkeypatch, environment, default, calls):
    torch, made = pytest.importorskip("torch"), []
    from voxelgym_agents.training.distributed import Ranks

    monkeypatch.setattr(os, "environ", environment)
    monkeypatch.setattr(torch, "get_num_threads", lambda: default)
    monkeypatch.setattr(torch, "set_num_threads", made.append)
    Ranks()
    assert made == calls
