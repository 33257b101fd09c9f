"""Physics for every kind of body.

- `collision`: axis-aligned boxes against blocks.
- `motion`: moving a body by its velocity, and measuring its fall for `sim/entities/fall_damage.py`.
- `walking`: walking, jumping, swimming, climbing and flying, with gravity and drag.
- `raycast`: rays against boxes, blocks and entities.
"""
