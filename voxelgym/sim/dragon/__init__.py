"""The fight in the End: the dragon, the crystals that heal it, its death, the exit portal and the egg.

- fight: when the dragon and the crystals appear, and the part of their tick that touches anything else.
- flight: the dragon's targets and movement.
- contact, erasing: what it does to the bodies and the blocks that it flies through.
- hits: the damage that it takes. The boxes of its parts are in sim/physics/dragon_parts.py.
- crystals: healing, and what follows when one is destroyed.
- death, exit_portal, egg: its last 200 ticks, and what it leaves.

The dragon keeps its state in fields of `Entity` that other kinds use otherwise:

- `mind.prey`: the player that it follows. If that is 0 it flies to `mind.way_x`, `way_y` and `way_z`, and if `way_y` is
  0 too it has no target.
- `mind.turn`: its turning rate, in degrees a tick.
- `blocked`: it is in blocks that it cannot erase, and is slowed.
- `stride`: the wing beats that it has made.
- `shooter`: 1 + the serial of the crystal that heals it, or 0.
"""
