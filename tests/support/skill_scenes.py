"""Scenes for the tests of SkillEnv: flat stone up to y = 63, with the player at (0, 64, 0)."""

from voxelgym_agents import SkillEnv

IRON_PICKAXE = [
    "collect log 8",
    "craft wooden_pickaxe",
    "collect cobblestone 17",
    "craft stone_pickaxe 3",
    "collect iron_ore 3",
    "smelt iron_ingot 3",
    "craft iron_pickaxe",
]


def flat(task="Sandbox", carrying=(), **options):
    """Return an env that has been reset, with some (item, count) given."""
    env = SkillEnv(task, **{"terrain": "flat", "mobs": False, "break_speed": 100} | options)
    env.reset(seed=0)
    env.world.players[0].pos = 0.5, 64, 0.5
    for item, count in dict(carrying).items():
        env.world.players[0].give(item, count)
    return env


def does(env, command):
    """Give a command that must work, and return the observation."""
    text, _, _, _, info = env.step(command)
    assert info["ok"] is True, info["result"]
    return text


def refuses(env, command):
    """Give a command that must fail at no cost in game time, and return the result in words."""
    before = env.game.state_hash()
    text, reward, _, _, info = env.step(command)
    assert (info["ok"], info["steps"], reward, env.game.state_hash()) == (False, 0, 0, before), info["result"]
    assert text in env.observation_space
    return info["result"]


def count(env, item):
    return env.world.players[0].count(item)
