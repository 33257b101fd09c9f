"""The soak runs, and notices what it is meant to."""

import math

import numpy as np
import pytest
from scenes import ROOT


@pytest.fixture
def rounds(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import soak_rounds

    return soak_rounds


@pytest.mark.slow
def test_a_tiny_soak_has_every_kind_of_play(rounds, monkeypatch, capsys):
    import soak

    assert len({one.task for one in rounds.every_round(1, "cpu")}) == len(list((ROOT / "envs").glob("*.toml")))
    few = [rounds.Round("voxelgym/Coop-v0", kind, "discrete", 2, 10) for kind in rounds.SIZES]
    monkeypatch.setattr(soak, "every_round", lambda *_: few)
    monkeypatch.setattr(soak.gc, "freeze", lambda: None)
    assert not soak.main(["--steps", str(40 * len(few))])
    lines = capsys.readouterr().out.splitlines()
    assert {line.split()[0] for line in lines} >= {*rounds.SIZES, "Passed."}
    (missed,) = (line for line in lines if line.startswith("Tasks not played"))
    assert "Diamond-v0" in missed and "Coop-v0" not in missed
    assert not soak.summarise([soak.Report(memory=[1e8, 1e8, 2e8, 3e8])])


@pytest.mark.parametrize(
    ("kind", "spoil", "message"),
    [
        ("random", lambda step: step[0]["vitals"][1].fill(np.nan), r"seed 8 \(world 1\), step 1: vitals has a NaN"),
        ("random", lambda step: step[0]["voxels"].fill(200), "200, which is outside its space"),
        ("random", lambda step: step[1].fill(np.inf), "reward"),
        ("random", lambda step: step[3].fill(True), "no step limit or overflow"),
        ("random", lambda step: step[9], "seeds 7 to 8, step 1: IndexError"),
        ("expert", lambda step: (step[3].fill(True), step[4]["overflow"].fill(1)), "overflow under the expert"),
    ],
)
def test_a_fault_is_named_with_its_seed_and_step(rounds, kind, spoil, message):
    one = rounds.Round("voxelgym/Gather-v0", kind, "discrete", 2, 5)
    envs = rounds.open_envs(one, "cpu")
    real = envs.step
    envs.step = lambda actions: (step := real(actions), spoil(step))[0]
    with pytest.raises(rounds.Fault, match=message):
        rounds.play(envs, one, 7, math.inf)
