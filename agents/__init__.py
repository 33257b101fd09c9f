"""Scripted agents. They use only voxelgym's public API, and change a world only through actions."""

from .experts import Expert, make_expert

__all__ = ["Expert", "make_expert"]
