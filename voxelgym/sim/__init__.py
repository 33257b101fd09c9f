"""The rules of the game, compiled for the CPU and for CUDA. Start at `tick.py`, which lists a tick's phases.

In every rule `w` is the World and `e` an Entity. Player i has a Player (`player`: inventory, hunger, score) and an
Entity (`body`), both at index i. Unless a rule says otherwise, lengths are in blocks, times in ticks, angles in degrees
and health in half hearts.

- `tick`, `episode_start`, `from_save`: one tick; resetting a world; what a reset takes from a saved world.
- `controls`, `players`, `events`: actions to movement input; turn order and teams; events to rewards.
- `keyboard`: reading MineRL's keys and camera.
- `rng`, `rule_params`: random numbers; rule values that are sampled for each episode.
- `angles`, `clamp`: deterministic maths. `classic`: the rules that differ on classic terrain.
- `ai/`: mobs' targets, goals and pathfinding.
- `entities/`: spawning, damage, fall damage, death, dropped items, projectiles and explosions.
- `dragon/`: the fight in the End.
- `body/`: a player's hunger, armour, experience, sleep and respawning.
- `items/`: a player's verbs (dig, place, craft, smelt, use) and inventory.
- `physics/`, `vehicles/`: collision, walking and ray casts; boats and minecarts.
- `blocks/`: block updates, such as fluids, fire, growth and redstone.
- `world/`, `worldgen/`: terrain storage, the chunk cache and light; terrain generation.
- `scenario/`: the structures and mobs that a task file places.
- `scenes/`: the batched edits that users make from Python.
"""
