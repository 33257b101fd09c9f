"""Scripted agents. They use only voxelgym's public API, and change a world only through actions."""

from .chopper import Chopper
from .experts import make_expert

__all__ = ["Chopper", "make_expert"]
