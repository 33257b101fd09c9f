"""What players do with blocks and items. `verbs.run_verb` dispatches an action's verb to the other modules.

- `verbs`: attacking, dropping, and the checks behind action masks.
- `aiming`: what is under the crosshair or within reach.
- `digging`, `placing`: breaking and placing blocks.
- `using`, `use_entity`, `shooting`: the use verb on blocks and items; on mobs and vehicles; bows and throwing.
- `eyes`: throwing an eye of ender, or putting it in a frame.
- `crafting`, `smelting`, `storage`: recipes; furnaces; chests.
- `shuffling`: the recipes that a task draws for each episode.
- `inventory`, `stacks`, `receiving`: a player's slots; one slot; items that arrive without a pickup.
"""
