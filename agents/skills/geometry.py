"""Points, cells and directions. Angles are in degrees: yaw 0 faces +z and 90 faces -x, and positive pitch is down."""

import math

Point = tuple[float, float, float]
Cell = tuple[int, int, int]
Aim = tuple[float, float]  # yaw and pitch
SIDES = (1, 0), (-1, 0), (0, 1), (0, -1)  # along x and z
GOLDEN_ANGLE = 137.5  # headings this far apart spread evenly round a circle


def cell_of(point: Point) -> Cell:
    """Return the cell that holds a point."""
    return math.floor(point[0]), math.floor(point[1]), math.floor(point[2])


def centre_of(cell: Cell) -> Point:
    """Return the middle of a cell."""
    return cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5


def level_distance(start: Point, end: Point) -> float:
    """Return the distance between two points along x and z, ignoring height."""
    return math.hypot(end[0] - start[0], end[2] - start[2])


def wrapped(degrees: float) -> float:
    """Return the same angle from -180 up to 180."""
    return (degrees + 180) % 360 - 180


def direction(yaw: float, pitch: float = 0.0) -> Point:
    """Return the unit vector of a yaw and a pitch."""
    yaw, pitch = math.radians(yaw), math.radians(pitch)
    return -math.sin(yaw) * math.cos(pitch), -math.sin(pitch), math.cos(yaw) * math.cos(pitch)


def bearing(origin: Point, target: Point) -> Aim:
    """Return the yaw and pitch that look from one point at another."""
    dx, dy, dz = (to - start for start, to in zip(origin, target, strict=True))
    return math.degrees(math.atan2(-dx, dz)), math.degrees(math.atan2(-dy, math.hypot(dx, dz)))
