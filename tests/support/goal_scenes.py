"""Small goal grammars for the tests."""

import itertools

from scenes import Scene

import voxelgym

SCORING = {
    "rewards": {"progress": {"event": "progressed"}},
    "success": {"event": "fulfilled", "value": 10, "ends": True},
    "ends": {"violation": {"event": "violated", "value": -5}},
}


def goal_task(goals, form=None, **keys):
    """A task with a grammar, on terrain whose start is not checked. Scenes make it flat."""
    return {"max_steps": 5000, "goals": goals | ({"tiers": {"only": form}} if form else {})} | SCORING | keys


def scene_with(goals, form=None, order=None, **options):
    """A scene of the first seed whose clauses have these verbs or subjects, in order."""
    scene = Scene(goal_task(goals, form), break_speed=100, **options)
    for seed in itertools.count() if order else ():
        scene.obs, _ = scene.env.reset(seed=seed)
        if all(word in (one.verb, one.subject) for word, one in zip(order.split(), scene.player.clauses, strict=True)):
            break
        assert seed < 500
    return scene


def meaning(rows):
    """What the rows of a `goal` sensor ask for. The order of the clauses within a stage is no part of that."""
    return frozenset(tuple(row[:7]) for row in rows.astype(int).tolist() if row[0])


def drawn(task, count, first=0, **options):
    """The `goal` sensor at the start of this many seeds."""
    envs = voxelgym.VoxelVectorEnv(task, min(count, 250), obs=["goal"], num_threads=1, **options)
    return [rows for seed in range(first, first + count, 250) for rows in envs.reset(seed=seed)[0]["goal"]]
