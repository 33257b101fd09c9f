"""From empty hands to a diamond through actions alone, at the true dig speed and with a real furnace."""

from scenes import Scene

from voxelgym import Block

SEAM = ["log"] * 4 + ["stone"] * 12 + ["iron_ore"] * 3 + ["coal_ore", "diamond_ore", "stone"]  # upper, then lower


def tunnel(scene, columns):
    """Digs the two blocks ahead and walks into the gap, where their drops lie."""
    for _ in range(columns):
        z = int(scene.player.pos[2]) + 1
        for y, turns in ((65, (45, 15)), (64, (-45, -15))):
            scene.until(lambda y=y, z=z: scene.world.get_block(0, y, z) == Block.AIR, attack=True)
            for turn in turns:
                scene.step(pitch=turn)
        scene.step(20, forward=True)


def put_behind(scene, item):
    scene.step(4, yaw=45)
    scene.step(pitch=45)
    scene.step(place=item)
    scene.step(pitch=-45)
    scene.step(4, yaw=45)


def take_up_a_new(scene, tool):
    scene.step(craft=tool)
    scene.step(equip=tool)
    assert scene.player.held == (tool, 1, 0)


def test_from_empty_hands_to_a_diamond():
    scene = Scene()
    scene.world.fill((-1, 64, 1), (1, 66, len(SEAM) // 2 + 1), "bedrock")
    for place, block in enumerate(SEAM):
        scene.world.set_block(0, 65 - place % 2, 1 + place // 2, block)

    scene.step(10, forward=True)
    tunnel(scene, 2)
    scene.step(craft="planks", amount="stack")
    scene.step(2, craft="stick")
    scene.step(2, craft="crafting_table")
    put_behind(scene, "crafting_table")
    take_up_a_new(scene, "wooden_pickaxe")

    tunnel(scene, 6)
    put_behind(scene, "crafting_table")
    scene.step(craft="furnace")
    take_up_a_new(scene, "stone_pickaxe")

    tunnel(scene, 2)
    put_behind(scene, "furnace")
    scene.step(smelt="iron_ore", amount="stack")
    assert scene.until(lambda: scene.player.count("iron_ingot") == 3, smelt="iron_ore") == 600
    take_up_a_new(scene, "iron_pickaxe")

    tunnel(scene, 1)
    tools = {f"{tier}_pickaxe": 1 for tier in ("wooden", "stone", "iron")}
    assert scene.carried() == tools | {"diamond": 1, "cobblestone": 2, "stick": 2, "planks": 1}
