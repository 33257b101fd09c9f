"""Tasks: task files, env options, action spaces, and the kernels that step, score and reset episodes.

On the host:
    files/            Reads and checks a TOML task file, giving a `TaskFile`.
    options           The options of `gym.make`: defaults, checks and help.
    option_conflicts  Refuses or warns of options that make a task trivial or impossible.
    env_config        `EnvConfig`, a task file with one env's options, and its packing into a `Task` struct.
    breakdowns        How an evaluation splits a task's results into groups, such as by tier.
    seed_lists        Checks sequences of seeds, such as the option `seed_pool`.
    actions           The heads of the "multi" action space, and actions built from named controls.

Compiled:
    stepping          The kernels of a step, in order.
    episode           Reading actions; writing rewards, termination, truncation and info; resets.
    trials            Restoring a world for the next trial of its episode.
    levels            Choosing each episode's seed.
    nether_starts     Searching for starts in the Nether, with a team of threads for each.
    portal_searches   Searching for the sites of new Nether portals, with all of a GPU's threads.
    scoring           The events that are measured once a step, such as distance moved or a goal reached.
    switching         Moving a world to another task, in a multi-task batch.
    callbacks         Applying what a user's `terminate_fn` or `on_reset` has done.
    calls, slots      The ends of a reset or a step from JAX; saving and restoring worlds for it.
    prefetching       CPU cache prefetching before a step.
"""
