"""The manual: its tables are current, its code runs, its site builds, and its links and API reference are complete."""

import importlib
import re
import runpy
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
from scenes import Scene, task_file

import voxelgym

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/task-files.md"
NOTEBOOK = ROOT / "examples/getting_started.ipynb"


def blocks(page, language):
    """Return a page's fenced code blocks of one language."""
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_generated_tables_are_current():
    subprocess.run([sys.executable, ROOT / "docs/tables.py", "--check"], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "quarry.toml").write_text(blocks(TUTORIAL, "toml")[0])
    script = tmp_path / "snippets.py"
    script.write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    assert runpy.run_path(str(script))


def test_links_name_files_that_exist():
    for page in (*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", NOTEBOOK):
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def build_site(source, out):
    """Run Sphinx as `make site` does."""
    pytest.importorskip("sphinx", reason="the site needs the docs extra")
    command = [sys.executable, "-m", "sphinx", "--fail-on-warning", "--quiet", "--conf-dir", ROOT / "docs", source, out]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The text of each page of the built site, by its path."""
    out = tmp_path_factory.mktemp("site").resolve()
    done = build_site(ROOT, out)
    assert done.returncode == 0, done.stderr
    return {path: path.read_text(encoding="utf-8") for path in out.rglob("*.html")}


@pytest.mark.slow
def test_the_sites_links_resolve_and_it_loads_nothing_from_other_hosts(site):
    assert {"index.html", "CHANGELOG.html", "gather.toml.html"} <= {path.name for path in site}
    for page, text in site.items():
        for tag, link in re.findall(r'<(\w+) [^>]*?\b(?:href|src)="([^"]*)"', text):
            if re.match(r"\w+:|//", link):
                assert tag == "a", f"{page.name} loads {link}"
                continue
            file, _, anchor = unquote(link).partition("#")
            target = (page.parent / file.partition("?")[0]).resolve() if file else page
            assert target.is_file() and (not anchor or f'id="{anchor}"' in site[target]), f"{page.name}: {link}"


@pytest.mark.slow
@pytest.mark.parametrize(
    "module",
    [
        "voxelgym",
        "voxelgym.ext",
        "voxelgym.jax",
        "voxelgym.sb3",
        "voxelgym.wrappers",
        "voxelgym.dreamer",
        "voxelgym_agents",
    ],
)
def test_the_api_reference_has_every_public_name(site, module):
    (text,) = (text for path, text in site.items() if path.name == "api.html")
    constants = re.findall(r"^\| `([A-Z_]+)` ", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.MULTILINE)
    documented = {*re.findall(rf'id="{module}\.(\w+)"', text), *constants, "World", "Entity"}
    assert set(importlib.import_module(module).__all__) - documented == set()


@pytest.mark.slow
def test_broken_links_and_anchors_fail_the_site(tmp_path):
    broken = ["lost.md", "../lost.py", "#lost-here", "../README.md#lost-there"]
    (tmp_path / "docs").mkdir()
    for page in (*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"):
        (tmp_path / page.relative_to(ROOT)).write_text("# Title\n")
    (tmp_path / "docs/tasks.md").write_text("# Title\n\n" + "\n\n".join(f"[link]({link})" for link in broken))
    done = build_site(tmp_path, tmp_path / "site")
    assert done.returncode and done.stderr.count("xref_missing") == len(broken), done.stderr


@pytest.mark.slow
def test_the_notebook_runs_and_stores_no_output(tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=900)
    assert "image/png" in code[0].outputs[-1].data
    assert re.search(r"expert: .* success 100%", "".join(output.get("text", "") for output in code[-1].outputs))


def test_the_citation_and_the_changelog_name_this_version():
    assert f"\nversion: {voxelgym.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\n## {voxelgym.__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


def test_the_tutorials_task_can_be_won(tmp_path):
    (tmp_path / "quarry.toml").write_text(blocks(TUTORIAL, "toml")[0])
    scene = Scene(tmp_path / "quarry.toml", actions="discrete")
    total, (x, y, z) = 0.0, scene.world.goal
    for dx in (-1, 0, 1):
        scene.player.pos, scene.player.pitch = (x + dx, y + 2, z), 90
        total += scene.step(4, name="attack") + scene.step(8, name="noop")
    assert scene.terminated and scene.info["success"] and total >= 5


def test_the_tutorials_hut_is_built_as_drawn(tmp_path):
    world = Scene(task_file(tmp_path, blocks(TUTORIAL, "toml")[1])).world
    assert [world.get_block(0, 64, z).name for z in (3, 4, 5)] == ["AIR", "TORCH", "PLANKS"]
