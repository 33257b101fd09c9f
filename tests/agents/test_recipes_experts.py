"""Recipes-v0 and its experts: every tree can be solved, and only remembering raises the score."""

import itertools
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from scenes import make, make_vec
from voxelgym_agents import make_expert
from voxelgym_agents.experts.recipes import RecipesExpert
from voxelgym_agents.experts.recipes_beliefs import LEVELS, Beliefs, all_trees

import voxelgym


def drawn_trees(world):
    """Each level's draw, as the experts hold one. They leave out the earlier pickaxe, which every draw needs."""
    needs = {item: {part.items[0] for part in recipe.ingredients} for item, recipe in world.reveal_recipes().items()}
    pickaxes = {level.pickaxe for level in LEVELS}
    return [{item: frozenset(needs[item] - pickaxes) for item in (*level.parts, level.pickaxe)} for level in LEVELS]


class Oracle(RecipesExpert):
    def beliefs_at_start(self, world):
        beliefs = [Beliefs(level) for level in LEVELS]
        for one, tree in zip(beliefs, drawn_trees(world), strict=True):
            one.trees = [tree]
        return beliefs


@pytest.mark.slow
def test_each_level_has_288_draws_and_the_levels_are_independent():
    envs, draws = make_vec("Recipes", 250, obs=["trials"]), []
    for first in range(0, 4000, 250):
        envs.reset(seed=first)
        draws += [tuple(tuple(tree.values()) for tree in drawn_trees(world)) for world in envs.worlds]
    for number, level in enumerate(LEVELS):
        wanted = {tuple(tree.values()) for tree in all_trees(level)}
        assert {draw[number] for draw in draws} == wanted and len(wanted) == 288
    keys = Counter(tuple(tree[-1] for tree in draw) for draw in draws)
    assert len(keys) == 64 and min(keys.values()) > 30 and len(set(draws)) > 3995


@pytest.mark.slow
def test_one_who_knows_the_recipes_wins_the_first_trial():
    env = make("Recipes").unwrapped
    for seed in range(40):
        env.reset(seed=seed)
        oracle, total = Oracle(env), 0
        while env.world.trial == 0:
            _, reward, _, _, info = env.step(oracle.act(env.world))
            total += reward
        assert total == 4 and info["success"], seed


@pytest.mark.slow
def test_remembering_raises_the_score_and_forgetting_does_not():
    envs = make_vec("Recipes", 12, obs=["trials"])
    reports = (voxelgym.evaluate(envs, make_expert(envs, remembers=flag), episodes=12) for flag in (True, False))
    rising, flat = ([row["mean_return"] for row in report["by"]["trial"].values()] for report in reports)
    assert flat == [rising[0]] * 5 and rising[0] < 2 and rising[-1] == 4
    assert all(later >= earlier for earlier, later in itertools.pairwise(rising))


class Observable:
    """A world view that has only what the default sensors show."""

    def __init__(self, world):
        self._world, self._player, self.content = world, world.players[0], SimpleNamespace(blocks=world.content.blocks)

    def __getattr__(self, name):
        assert name in ("tick", "trial", "seed", "entities"), name
        return 0 if name == "seed" else getattr(self._world, name)

    @property
    def players(self):
        player = self._player

        class Body:
            def __getattr__(self, name):
                assert name in ("pos", "yaw", "count"), name
                return getattr(player, name)

        return [Body()]

    def _check_in_voxels(self, *cells):
        assert np.abs(np.subtract(cells, np.floor(self._player.pos))).max() <= 4

    def get_block(self, *cell):
        self._check_in_voxels(cell)
        return self._world.get_block(*cell)

    def get_blocks(self, lo, hi):
        self._check_in_voxels(lo, hi)
        return self._world.get_blocks(lo, hi)


def test_the_expert_needs_only_what_it_could_observe_and_forgets_between_episodes():
    env = make("Recipes").unwrapped
    expert, returns = RecipesExpert(env), []
    for seed in (0, 1, 0):
        env.reset(seed=seed)
        world, by_trial, ended = Observable(env.world), [0] * 5, False
        while not ended:
            _, reward, terminated, truncated, info = env.step(expert.act(world))
            by_trial[info["trial"]] += reward
            ended = terminated or truncated
        returns.append(by_trial)
        assert terminated and by_trial[-1] == 4
    assert returns[0] == returns[2]
