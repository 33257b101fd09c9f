"""The boxes that a block fills, by its data value, in sixteenths: (x0, y0, z0, x1, y1, z1)."""

from collections.abc import Callable

Boxes = list[tuple[int, int, int, int, int, int]]

SHAPES: dict[str, Callable[[int], Boxes]] = {
    "none": lambda data: [],
    "fluid": lambda data: [],
    "cube": lambda data: [(0, 0, 0, 16, 16, 16)],
    "cross": lambda data: [(4, 0, 4, 12, 11, 12)],  # what the crosshair hits
    "slab": lambda data: [(0, 0, 0, 16, 8, 16)],
}
