"""The manual says what the product does."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from scenes import Scene, task_file

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/task-files.md"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_generated_tables_are_current():
    subprocess.run([sys.executable, ROOT / "docs/tables.py", "--check"], check=True)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "quarry.toml").write_text(blocks(TUTORIAL, "toml")[0])
    script = tmp_path / "snippets.py"
    script.write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    assert runpy.run_path(str(script))


def test_links_lead_somewhere():
    for page in (*PAGES, ROOT / "CONTRIBUTING.md"):
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_tutorials_task_can_be_won(tmp_path):
    (tmp_path / "quarry.toml").write_text(blocks(TUTORIAL, "toml")[0])
    scene = Scene(tmp_path / "quarry.toml", actions="discrete")
    total, (x, y, z) = 0.0, scene.world.goal
    for dx in (-1, 0, 1):
        scene.player.pos, scene.player.pitch = (x + dx, y + 2, z), 90
        total += scene.step(4, name="attack") + scene.step(8, name="noop")
    assert scene.terminated and scene.info["success"] and total >= 5


def test_the_tutorials_hut_stands(tmp_path):
    world = Scene(task_file(tmp_path, blocks(TUTORIAL, "toml")[1])).world
    assert [world.get_block(0, 64, z).name for z in (3, 4, 5)] == ["AIR", "TORCH", "PLANKS"]
