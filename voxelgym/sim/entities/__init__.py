"""What happens to entities (players, mobs, items, projectiles) from spawning to removal. Their AI is in `sim/ai/`.

- `pool`, `spatial_hash`: adding and removing entities, and distances; finding neighbours.
- `spawning`, `parking`: natural spawning; despawning or freezing what is far from every player.
- `damage`, `fall_damage`, `death`: attacks and knockback; falls; loot and removal.
- `hazards`: fire, lava, drowning, suffocation, sunlight and the void.
- `drops`, `projectiles`, `explosions`, `paintings`: the entities that are not alive.
- `travel`, `portal_travel`: moving a body to another dimension; doing so through a Nether portal.
- `end_travel`, `eye_of_ender`: travel through end portals; the flight of a thrown eye.
- `fireballs`, `pearls`: what the projectiles of ghasts and blazes, and ender pearls, do.
- `habitats`, `room`: the natural spawns of each dimension; whether a whole body fits at a place.
- `provoking`, `sunlight`: angering neutral mobs; the chance that the sun catches a mob.
- `pushing`: separating bodies that overlap.
"""
