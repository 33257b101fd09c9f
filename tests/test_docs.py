"""The manual says what the product does."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest

import voxelgym

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_generated_tables_are_current():
    subprocess.run([sys.executable, ROOT / "docs/tables.py", "--check"], check=True)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_snippets_run(page, tmp_path):
    script = tmp_path / "snippets.py"
    script.write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    assert runpy.run_path(str(script))


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_example_task_can_be_won(tmp_path):
    (tmp_path / "quarry.toml").write_text(blocks(ROOT / "docs/tasks.md", "toml")[0])
    task = voxelgym.register_task(tmp_path / "quarry.toml")
    env = gym.make(task)
    del gym.registry[task]
    env.reset(seed=0)
    total, ended = 0.0, False
    for action in [2] * 6 + [1] * 494:
        _, reward, ended, _, info = env.step(action)
        total += reward
        if ended:
            break
    assert ended and info["success"] and total == 5.0
