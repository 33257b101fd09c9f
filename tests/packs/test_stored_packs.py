"""What is stored or sent names its packs: saves, snapshots, checkpoints, datasets and the network."""

import json
import shutil
import warnings

import pytest
from net_scenes import FLAT, Table
from pack_files import RUBY, write_pack
from scenes import Scene, make_vec, task_file

import voxelgym
from voxelgym.cli import main
from voxelgym.content.packs.reading import read_packs
from voxelgym.saves.level import read_level

NEEDS_RUBY = "needs the content pack 'ruby'"
EXTRAS = """
    [blocks.ash]
    like = "sand"

    [blocks.steps]
    like = "stone_stairs"

    [entities.ram]
    like = "sheep"
    carries = "jade"
"""


def furnished(packs):
    scene = Scene(packs=packs)
    scene.world.set_block(1, 64, 1, "ruby_ore")
    scene.world.set_block(2, 64, 1, "steps", 3)
    scene.world.set_block(3, 64, 1, "chest")
    scene.world.container(3, 64, 1).put("jade", 5)
    scene.world.spawn("brute", (9, 64, 9)).health = 45
    scene.world.spawn("ram", (9, 64, 5))
    scene.world.spawn("falling_block", (5.5, 90, 5.5), item="ash")
    scene.hold("ruby", 7)
    return scene


def test_a_save_keeps_names_when_ids_move(tmp_path, opal):
    ruby, home = write_pack(tmp_path / "ruby", RUBY + EXTRAS), tmp_path / "home"
    furnished([ruby]).world.save(home)
    with warnings.catch_warnings(action="error"):
        scene = Scene(terrain=home, packs=[opal, ruby.rename(tmp_path / "moved")])
        scene.world.save(home)
    world = scene.world
    assert [world.get_block(x, 64, 1).name for x in (1, 2)] == ["RUBY_ORE", "STEPS"] and world.get_data(2, 64, 1) == 3
    assert world.container(3, 64, 1).count("jade") == 5 and scene.player.held == ("ruby", 7, 0)
    found = [(one.kind, one.health, one.item) for one in world.entities()]
    assert found == [("brute", 45, None), ("ram", 8, "jade"), ("falling_block", 1, "ash")]


def test_a_save_says_which_pack_or_row_is_lacking(tmp_path, opal):
    ruby, home = write_pack(tmp_path / "ruby", RUBY + EXTRAS + "\n[items.spare]"), tmp_path / "home"
    furnished([ruby]).world.save(home)
    for packs in ([], [opal]):
        with pytest.raises(ValueError, match=f"{NEEDS_RUBY}.*it is not loaded"):
            Scene(terrain=home, packs=packs)
    assert Scene(terrain=home, packs=[write_pack(ruby, RUBY + EXTRAS)]).of_kind("ram")
    with pytest.raises(ValueError, match=f"{NEEDS_RUBY}.*has no ram"):
        Scene(terrain=home, packs=[write_pack(ruby, RUBY + EXTRAS.replace("ram", "goat"))])
    with pytest.warns(UserWarning, match="They are kept in"):
        Scene().world.save(home)
    assert "Packs" not in read_level(home / "level.dat")["voxelgym"]


def test_a_snapshot_fits_only_its_own_packs(tmp_path, ruby, opal):
    snapshot = Scene(packs=[ruby]).env.snapshot()
    Scene(packs=[shutil.copytree(ruby, tmp_path / "copy")]).env.restore(snapshot)
    with pytest.raises(ValueError, match=f"{NEEDS_RUBY}.*it is not loaded"):
        Scene().env.restore(snapshot)
    with pytest.raises(ValueError, match="other content packs: 'ruby', where this env has 'opal', 'ruby'"):
        Scene(packs=[opal, ruby]).env.restore(snapshot)
    with pytest.raises(ValueError, match=f"{NEEDS_RUBY}.*another version"):
        Scene(packs=[write_pack(ruby, RUBY.replace("60", "61"))]).env.restore(snapshot)


def test_a_client_with_the_pack_sees_its_rows(tmp_path, opal):
    ruby = write_pack(tmp_path / "ruby", RUBY + EXTRAS)
    furnished([ruby]).world.save(tmp_path / "home")
    with Table(packs=[ruby], terrain=tmp_path / "home", mobs=False) as table:
        table.world.set_block(0, 70, 0, "jade")
        session = table.join(packs=read_packs("packs", [opal, ruby]))
        table.step(2)
        state = session.client.state
        world = voxelgym.WorldView(state.prediction.batch, 0)
        assert [world.get_block(*cell).name for cell in ((1, 64, 1), (0, 70, 0))] == ["RUBY_ORE", "JADE"]
        assert [one.health for one in world.entities() if one.kind == "brute"] == [45]
        state.player.craft([["ruby", "ruby"], ["ruby", None]])
        table.step(2)
        assert table.world.players[0].count("jade") == 2


def test_a_client_without_the_pack_is_told_which(ruby, opal):
    with Table(packs=[ruby], **FLAT) as table, pytest.raises(ConnectionError, match=f"^The server {NEEDS_RUBY}"):
        table.join(packs=read_packs("packs", [opal]))


@pytest.mark.slow
def test_a_checkpoint_needs_its_rows_under_the_same_ids(tmp_path, ruby, opal):
    import voxelgym_agents as agents

    config, run = tmp_path / "config.toml", tmp_path / "run"
    config.write_text(
        'task = "Gather"\nsteps = 64\nnum_envs = 8\nhorizon = 8\nwidth = 8\nvideos = 0\nenv.packs = ["ruby"]'
    )
    agents.train(config, run, device="cpu")
    envs = make_vec("Gather", 1, **agents.env_options(run))
    envs.reset(seed=0)
    envs.set_blocks(0, [int(part) for part in envs.worlds[0].players[0].pos], "jade")
    assert envs.action_space.contains(agents.load_policy(run, envs)(envs.observe()))
    agents.load_policy(run, make_vec("Gather", 1, packs=[write_pack(ruby, RUBY.replace("60", "61")), opal]))
    with pytest.raises(ValueError, match=f"{NEEDS_RUBY}.*has the id 185 here and not 184"):
        agents.load_policy(run, make_vec("Gather", 1, packs=[opal, ruby]))
    with pytest.raises(ValueError, match="trained without packs"):
        agents.load_policy("diamond-ppo", make_vec("Diamond", 1, packs=[ruby], **agents.env_options("diamond-ppo")))
    shutil.rmtree(ruby)
    with pytest.raises(ValueError, match=f"The checkpoint {NEEDS_RUBY}"):
        agents.load_policy(run, make_vec("Gather", 1, **agents.env_options(run)))


@pytest.mark.slow
def test_a_checkpoint_that_lists_items_by_id_plays_with_more_packs(tmp_path, ruby, opal):
    import voxelgym_agents as agents

    small = {"steps": 8, "num_envs": 2, "horizon": 4, "minibatches": 1, "width": 8, "videos": 0}
    agents.train("gather", tmp_path / "run", task="Sandbox", env={"packs": [str(ruby)]}, **small)
    envs = make_vec("Sandbox", 1, packs=[ruby, opal])
    envs.reset(seed=0)
    envs.give(0, "pearl")
    assert envs.action_space.contains(agents.load_policy(tmp_path / "run", envs)(envs.observe()))


@pytest.mark.slow
def test_a_dataset_from_the_command_line_pins_its_packs(tmp_path, ruby, opal, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    task = task_file(tmp_path, "max_steps = 3\nstart.inventory = { ruby = 1, pearl = 1 }")
    assert not main(["rollout", str(task), "--packs", "ruby,opal", "--steps", "3", "--dataset", "rubies-v0"])
    monkeypatch.chdir(ruby)
    dataset = minari.load_dataset("rubies-v0")
    assert [pack["name"] for pack in dataset.storage.metadata["packs"]] == ["ruby", "opal"]
    assert "pearl" in dataset.recover_environment().unwrapped.content.items
    write_pack(ruby, RUBY.replace("60", "61"))
    with pytest.raises(ValueError, match=f"{NEEDS_RUBY}.*another version"):
        dataset.recover_environment()


def test_a_report_is_json_and_names_the_packs_and_functions_that_change_a_score(ruby, capsys):
    def options_of(task, **options):
        envs = voxelgym.VoxelVectorEnv(task, **options)
        return json.loads(json.dumps(voxelgym.evaluate(envs, lambda _: [0], episodes=1)))["options"]

    def cheat(envs, indices):
        envs.give(indices, "log")

    short, named = {"extends": "Gather", "max_steps": 2}, [f"ruby {voxelgym.load_packs([ruby]).packs[0].digest}"]
    assert options_of(short, packs=[ruby], on_reset=cheat) == {"packs": named, "on_reset": "cheat"}
    assert options_of(short | {"options": {"packs": [ruby]}}) == options_of(short, packs=[]) == {}
    assert not main(["eval", "Gather", "--packs", str(ruby), "--episodes", "1", "--max-episode-steps", "2", "--json"])
    assert json.loads(capsys.readouterr().out)["options"]["packs"] == named
