"""Mob AI. `goals.update_mob` runs its parts in order.

- `target_selection`: which player a monster (zombie, skeleton, creeper, spider) goes after.
- `goals`: choosing a behaviour for this tick, such as chase, shoot or flee, and following it.
- `wandering`: the idle walk, and fleeing.
- `navigation`, `pathfinding`: moving towards a target; searching for a path round obstacles.
- `sensing`, `steering`: line of sight, light and the ground ahead; turning, looking and jumping.
- `mob_actions`: the effects on other entities: melee attacks, arrows and eggs.
- `anger`, `firing`, `flight`, `teleporting`: what pigmen, blazes, ghasts and endermen add, in a world with dimensions.
"""
