"""Block behaviour: what blocks do by themselves, and in response to changes next to them.

A change *wakes* the blocks round it: each one that could now change gets a scheduled update, which runs its rule.

- `changes`: place or break a block in play, with its drops.
- `neighbour_updates`: decide which blocks need an update. `update_region` does that for a box filled by the host.
- `schedule` and `updates`: the queue of block updates, and the loop that runs it each tick.
- `fluids`, `fluid_levels`, `falling`, `fire` and `growth`: water and lava, sand and gravel, fire, and plants.
- `plant_support`: what cactus, reeds, vines and the like need.
- `redstone`, `redstone_power` and `rails`: circuits and track.
- `containers`, `furnace` and `spawners`: chests and other block entities, smelting, and mob spawners.
- `portal_frames`, `portals` and `portal_sites`: Nether portals' frames, lighting them, and building the far one.
- `portal_surveys`: the search for that one's site, shared among a GPU's threads.
- `end_portals`: opening an end portal, and the floor on which bodies arrive in the End.
- `tnt` and `craters`: lighting TNT, and the blocks that an explosion breaks.
"""
