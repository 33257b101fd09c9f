"""Tasks as dicts, which can all share one batch, and a curriculum that changes them as it runs."""

import numpy as np

BASE = {"name": "Base", "extends": "Navigate", "max_steps": 6, "options": {"terrain": "flat"}}


def variant(number, **more):
    """A task whose structures, start, rewards and rules all depend on `number`. Each step pays `number`."""
    walls = "".join("#" if (number + 1) >> bit & 1 else "." for bit in range(20))
    return {
        "name": f"Variant{number}",
        "extends": BASE,
        "start": {"yaw": number % 360, "inventory": {"dirt": 1 + number % 60}, "at": [0, 1, 0]},
        "rules": {"gravity": 1 + number % 1000 / 1000},
        "structures": {"wall": {"layers": [walls], "legend": {"#": "planks"}, "at": [0, 0, 3]}},
        "rewards": {"alive": {"event": "survived", "value": number}},
    } | more


def demanding(number):
    """A task that needs larger pools, a longer step and another column of achievements than `variant` does."""
    return variant(
        number,
        options={"ticks_per_step": 3},
        structures={"slab": {"block": "sand", "size": [64, 3, 64], "at": [2, 0, 2]}},
        mobs={"herd": {"kind": "pig", "count": 40, "distance": [5, 9], "bearing": [90, 180]}},
        achievements={"last": {"event": "survived", "count": 2}},
    )


def curriculum(envs, indices):
    """An `on_reset` that adds a task for the even worlds' next episodes, and replaces the one that the odd play."""
    count = len(envs.task_ids)
    number = envs.add_task(demanding(count) if count == 2 else variant(count))
    envs.set_tasks(number, indices[indices % 2 == 0])
    envs.replace_task(0, variant(500 + count))


def play(envs, steps, seed=0):
    """Step at random in any autoreset mode, and return each step's hashes, rewards and task numbers."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(steps):
        _, *results, info = envs.step(rng.integers(envs.single_action_space.n, size=envs.num_envs))
        rewards, terminated, truncated = (np.array(part.tolist()) for part in results)
        rows.append((envs.state_hash().tolist(), rewards.tolist(), info["task"].tolist() if "task" in info else None))
        if envs.autoreset_mode.value == "Disabled" and (terminated | truncated).any():
            envs.reset(options={"reset_mask": terminated | truncated})
    return rows
