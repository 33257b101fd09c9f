"""A mod: taking a ruby wakes a brute, and a new sensor points at it. A script then plays the mod's task.

python examples/ruby_mod/mod.py --video ruby_mod.gif
"""

import argparse
import math
from pathlib import Path

import gymnasium as gym
import numpy as np

import voxelgym
from voxelgym import ext

FOLDER = Path(__file__).parent
CONTENT = voxelgym.load_packs([FOLDER])
RUBY, BRUTE = CONTENT.Item.RUBY, CONTENT.Kind.BRUTE
WOKEN = 0  # an index into the world's state: 1 once the brute has come
NOOP, DIG, ATTACK, TURN_LEFT, TURN_RIGHT, CRAFT_SWORD, EQUIP_SWORD = range(7)  # the actions of ruby_mine.toml


@ext.on_tick
def greed(world: ext.World) -> None:
    """Put a brute some way behind the player when it first holds a ruby."""
    player = ext.player(world, 0)
    if ext.count(player, RUBY) > 0 and not ext.get_state(world, WOKEN):
        x, y, z = ext.position(player)
        ext.spawn(world, BRUTE, x + 8 * ext.random(world, 0) - 4, y, z - 9)
        ext.set_state(world, WOKEN, 1)


@ext.sensor(shape=(2,), low=(0, -180), high=(32, 180))
def guardian(world: ext.World, player: ext.Entity, out: np.ndarray) -> None:
    """Give the distance to the nearest brute, and the turn to the right that faces it, or zeros if there is none."""
    brute = ext.nearest(player, BRUTE)
    if ext.exists(brute):
        (x, _, z), (brute_x, _, brute_z) = ext.position(player), ext.position(brute)
        turn = math.degrees(math.atan2(x - brute_x, brute_z - z)) - ext.rotation(player)[0]
        out[0], out[1] = math.hypot(brute_x - x, brute_z - z), (turn + 180) % 360 - 180


OPTIONS = {"extensions": [greed, guardian], "obs": ["guardian", "inventory", "action_mask"]}


def policy(observations: dict[str, np.ndarray]) -> np.ndarray:
    """Dig for rubies, make a sword of them, and then face the brute and fight."""
    (distance, turn), possible = observations["guardian"].T, observations["action_mask"] == 1
    rules = {
        CRAFT_SWORD: possible[:, CRAFT_SWORD],
        EQUIP_SWORD: possible[:, EQUIP_SWORD],
        TURN_RIGHT: turn > 8,
        TURN_LEFT: turn < -8,
        ATTACK: (distance > 0) & (distance < 4),
        DIG: ~observations["inventory"][:, :2].any(1),  # it has neither a ruby nor the sword
    }
    return np.select(list(rules.values()), list(rules), NOOP)


def film(path: Path) -> None:
    """Record the script's play as a GIF or an mp4."""
    video = {"size": (180, 320), "fps": 10, "hud": True, "overlays": ["return", "achievements"], "distance": 40}
    voxelgym.record(FOLDER / "ruby_mine.toml", path, policy, steps=150, **video, **OPTIONS)


def main() -> None:
    """Count the rubies in a natural world, score the script, and film it if asked to."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=16)
    parser.add_argument("--video", type=Path, help="a .gif or .mp4 file to write")
    args = parser.parse_args()

    env = gym.make("voxelgym/Sandbox-v0", packs=[FOLDER])
    env.reset(seed=0)
    ores = np.count_nonzero(env.unwrapped.world.get_blocks((0, 0, 0), (63, 39, 63)) == CONTENT.Block.RUBY_ORE)
    print(f"16 chunks of a natural world hold {ores} blocks of ruby ore.")
    envs = gym.make_vec(voxelgym.register_task(FOLDER / "ruby_mine.toml"), args.episodes, **OPTIONS)
    report = voxelgym.evaluate(envs, policy, episodes=args.episodes)
    print(f"The script defeats the brute in {report['success_rate']:.0%} of {args.episodes} episodes.")
    if args.video:
        film(args.video)


if __name__ == "__main__":
    main()
