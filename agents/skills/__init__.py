"""The toolkit that the scripted experts share: aiming, walking, finding paths, digging, crafting and fighting.

A skill is a plain generator (a `Script`) that reads a `WorldView`, yields the name of one action for each step, and
raises `SkillFailed` when it cannot go on. Skills call each other with `yield from`.

- actions: `Script`, `SkillFailed`, and `ActionSet`, which encodes names for "discrete" and "multi" action spaces.
- geometry, body, block_types: points and angles; the player's dimensions; sets of blocks.
- aiming: ray casts, and the choice of a turn.
- controller: what is done on the spot: turn, equip, dig and place.
- pathfinding: `BlockMap` and the route search.
- walking: go to a point, or along a route, digging the way.
- gathering, crafting: collect, craft or smelt an item.
- self_defence, hunting, shelter: fight off monsters; chase a creature; dig in for the night.
- world_around: a view of the world that reads the player's dimension.
- nether_travel: cross the Nether, with nether_routes (plan), bridging (build the way) and nether_guard (keep watch).
- overland, tool_saving: long journeys over the surface; a controller that digs by hand what it does not want.
- supplies, upkeep: get wood, food, tools, armour, water and a bow; work at a goal while staying alive and fed.
- stronghold, eye_throwing, shafts: find a stronghold and open its portal; follow an eye; dig straight down or up.
- blaze_hunting, footwork: get rods at a spawner; step about its platform, and dodge.
- pearl_hunting, running: get pearls on the surface by night; sprint away from monsters.
- crosshair, fireballs: which mob a blow would hit; strike a ghast's fireball back.
- tactics, enemy_tracking, positioning: sword and bow fighting in a flat arena.
- obsidian, portals: make and mine obsidian; build a Nether portal, and go through one either way.
- dragon_slaying: kill the dragon, with end_travel (bridge, tunnel, climb), crystal_breaking and enderman_watch.
"""
