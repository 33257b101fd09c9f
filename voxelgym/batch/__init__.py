"""A batch of worlds on one backend, below the envs.

- `batch` steps and resets the worlds. `memory` holds their state, `buffers` their inputs and outputs, and
  `memory_estimate` refuses a batch that would not fit. `levels` holds what chooses each episode's seed.
- `plans` lists the kernels of a step. `loans` lets the section cache use the unused memory of the pools.
- `task_list` has the batch's tasks, and `task_tables` packs them into an `arena`. `task_changes` adds and replaces
  them.
- `snapshot` is a world's state as bytes, and `snapshotting` takes and loads one. `histories` keeps in snapshots what
  the flow sensor remembers.
- `host_mirror` copies a GPU's worlds to the host. `locking` is thread safety, and `pending` runs an async step.
- Users read and edit worlds through `world_view`, `player_view`, `entity_views` and `container_view`. These are built
  on `view`, `coordinates` (validation), `block_fill` (blocks), `spawning` (entities) and `entity_identity`.
- `scene_calls` runs the batched edits, and `pool_room` makes room for them.
"""
