"""Finds the fields of the env's sensors by name."""

from voxelgym.sensors.registry import FIELDS

TARGET_BLOCKS = 256  # the block of the `target` sensor is below this, with any packs


def field(sensor: str, name: str) -> int:
    """Return the index of a field on a sensor's last axis."""
    return list(FIELDS[sensor]).index(name)
