"""Paints the pack's one picture: python examples/ruby_mod/paint.py."""

import random
from pathlib import Path

from PIL import Image

GEM = {(1, 0): "#ff8ca0", (0, 1): "#f03858", (1, 1): "#e02848", (2, 1): "#a81430", (1, 2): "#a81430"}
GEM_CORNERS = [(2, 1), (10, 2), (6, 6), (12, 8), (1, 10), (8, 12)]


def ruby_ore() -> Image.Image:
    """Return 16 x 16 pixels of mottled stone, with red gems in it."""
    draw = random.Random(0).random
    picture = Image.frombytes("L", (16, 16), bytes(112 + 10 * int(4 * draw()) for _ in range(256))).convert("RGB")
    for left, top in GEM_CORNERS:
        for (x, y), colour in GEM.items():
            picture.paste(colour, (left + x, top + y, left + x + 1, top + y + 1))
    return picture


if __name__ == "__main__":
    ruby_ore().save(Path(__file__).with_name("ruby_ore.png"))
