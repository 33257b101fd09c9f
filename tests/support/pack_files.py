"""Content packs for the tests, written to temporary folders."""

import textwrap

from PIL import Image

RUBY = """
    [blocks.ruby_ore]
    like = "diamond_ore"
    colour = "#c0203a"
    drops = [{ item = "ruby" }]

    [blocks.jade]
    like = "planks"
    texture = "green.png"

    [items.ruby]
    like = "diamond"
    colour = "#c0203a"

    [entities.brute]
    like = "zombie"
    health = 60
    colour = "#2040e0"
    burns_by_day = false

    [ores.ruby_ore]
    veins = 8
    size = 6
    below = 40

    [recipes.jade]
    shape = "MM/M."
    M = "ruby"
    count = 2
"""
OPAL = """
    blocks.opal = { like = "glass", colour = "#ffff00" }
    items.pearl = { like = "apple", food = [9, 1] }
    entities.ox = { like = "cow", size = [1.2, 2], spawns = 0 }
"""


def write_pack(folder, text=RUBY):
    """Write a pack, with a green texture and a green skin beside it, and return its folder."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pack.toml").write_text(f"format = 1\n{textwrap.dedent(text)}")
    Image.new("RGB", (16, 16), (0, 255, 0)).save(folder / "green.png")
    Image.new("RGB", (64, 32), (0, 255, 0)).save(folder / "skin.png")
    return folder


def many(section, count, row, prefix="x"):
    return "".join(f"{section}.{prefix}{number} = {{ {row} }}\n" for number in range(count))
