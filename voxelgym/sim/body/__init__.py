"""A player's survival mechanics, which mobs do not have. Damage and fall damage are in `sim/entities/`.

- `hunger`: food, saturation and exhaustion.
- `metabolism`: the exhaustion from moving, healing and starvation.
- `armour`, `experience`: damage reduction; XP and levels.
- `sleep`, `respawning`: beds; what a dead player drops, and how it comes back.
"""
