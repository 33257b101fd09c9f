"""The simulation state: every struct that a kernel reads or writes.

Allocation, snapshots and state hashes all derive from these declarations. A `@struct` can be written by kernels, and a
`@table` only by the host. A `Pool` is an array whose length is set at run time.

- `shard`: the argument of every kernel, with the batch's actions, rewards and observation buffers.
- `world`: one world, with its counters, pools, chunk cache structs and scratch memory.
- `entity`: entities, mob AI state, players, inventories and scores.
- `container`: the block entities of chests, furnaces, signs and redstone torches.
- `task`, `scenario` and `events`: a task's settings and actions, what it places in a world, and its reward terms.
- `generator`: the settings of a task's terrain.
- `goals`: the goal that a player has in this episode, and the grammar that it is drawn from.
- `shuffle`: the groups of items whose recipes a task shuffles.
- `mazes`: the settings of a task's maze or trail.
- `keyboard`: the columns of a "keyboard" action.
- `map`: a world loaded from a save.
- `levels`: what chooses the seed of each episode.
- `history` and `hud`: what the flow sensor remembers, and the sprites of `hud=True`.
- `portal_survey`: a GPU's scratch memory for finding the site of a new Nether portal.
- `scene_call`: the rows of a batched edit, such as `set_blocks`.
- `calls`: the arguments and results of a call from JAX, and its slots for saved worlds.
- `capacity`: when pools must grow, and the work budget that bounds how fast they fill.
"""
