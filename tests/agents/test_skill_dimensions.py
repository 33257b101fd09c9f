"""SkillEnv in a world with dimensions: it tells where the player is, and keeps what it saw in each apart."""

import pytest
from voxelgym_agents import SkillEnv


def with_portal():
    env = SkillEnv("Sandbox-v1", terrain="flat", mobs=False)
    env.reset(seed=0)
    env.world.fill((-1, 63, 4), (2, 67, 4), "obsidian")
    env.world.fill((0, 64, 4), (1, 66, 4), "portal", 1)
    env.world.set_block(5, 64, 0, "gold_block")
    env.world.spawn("cow", (3.5, 64, -2.5))
    return env


def test_go_portal_leads_there_and_back_and_each_dimension_has_its_own_memory():
    env = with_portal()
    text, *_ = env.step("look")
    assert "in the overworld" in text and "gold_block at 5 64 0" in text and "It is day" in text
    text, *_, info = env.step("go portal")
    assert info["ok"] and "you are now in the Nether" in info["result"] and env.world.players[0].dimension == "nether"
    assert "netherrack" in text and not any(word in text for word in ("gold_block", "cow", "It is day", "underground"))
    assert not env.step("go surface")[-1]["ok"]
    text, *_, info = env.step("go portal")
    assert info["ok"] and "in the overworld" in text and "gold_block at 5 64 0" in text and "netherrack" not in text


def test_a_command_that_a_portal_cuts_short_has_failed():
    env = with_portal()
    env.world.fill((-2, 64, -3), (2, 64, -3), "end_portal")
    env.world.players[0].pos = 0.5, 64.2, -2.5
    text, *_, info = env.step("go 0 64 -9")
    assert not info["ok"] and "you are now in the End" in text and "obsidian" in text


def test_commands_work_in_the_nether():
    env = with_portal()
    player = env.world.players[0]
    env.world.fill((-4, 99, -4), (4, 99, 4), "netherrack", dimension="nether")
    env.world.fill((-4, 100, -4), (4, 104, 4), "air", dimension="nether")
    env.world.set_block(3, 100, 0, "soul_sand", dimension="nether")
    player.dimension, player.pos = "nether", (0.5, 100, 0.5)
    player.give("blaze_rod")
    assert env.step("collect soul_sand")[-1]["ok"] and env.step("craft blaze_powder")[-1]["ok"]
    assert (player.count("soul_sand"), player.count("blaze_powder")) == (1, 2)


def test_a_world_without_dimensions_tells_of_none_of_their_things():
    env = SkillEnv("Sandbox-v0", terrain="flat", mobs=False)
    env.reset(seed=0)
    env.world.players[0].give("gold_ingot")
    text = " ".join(env.step(command)[0] for command in ("recipes gunpowder", *(f"recipes {n}" for n in range(1, 9))))
    assert "creeper" in text and not any(word in text for word in ("ghast", "nugget", "stone_bricks", "overworld"))
    assert "no Nether" in env.step("craft gold_nugget")[-1]["result"]


@pytest.mark.parametrize("task", ["Portal", "Fortress", "Stronghold", "Dragon", "Speedrun"])
def test_each_task_of_the_whole_game_can_be_played(task):
    env = SkillEnv(task, budget=30)
    env.reset(seed=0)
    text, *_, info = env.step("explore 4")
    place = " ".join(str(int(part // 1)) for part in env.world.players[0].pos[:1])
    assert info["steps"] > 0 and f"You are at {place} " in text and env.world.players[0].dimension in text.lower()


def test_use_takes_a_named_item_in_hand():
    env = with_portal()
    env.world.fill((0, 64, 4), (1, 66, 4), "air")
    assert "flint_and_steel" in env.step("use flint_and_steel 0 63 4")[-1]["result"]
    for item in ("stick", "flint_and_steel"):
        env.world.players[0].give(item)
    assert env.step("use flint and steel at 0 63 4")[-1]["ok"] and env.world.get_block(1, 66, 4).name == "PORTAL"


def test_a_thrown_eye_tells_the_way_to_a_stronghold():
    env = with_portal()
    player, (x, _, z) = env.world.players[0], env.world.locate("stronghold")
    assert not env.step("use eye_of_ender")[-1]["ok"]
    player.give("eye_of_ender", 3)
    player.pos = x + 60.5, 64, z - 79.5
    assert "flew -7.2 along x and +9.6 along z, towards" in env.step("use eye of ender")[-1]["result"]
    player.pos = x + 3.5, 64, z + 4.5
    assert "flew -3.0 along x and -4.0 along z, and down" in env.step("use eye_of_ender")[-1]["result"]
