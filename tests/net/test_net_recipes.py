"""Shuffled recipes and trials on a server, through a client's crafting screen."""

from controls import click, tap
from net_scenes import Table

from voxelgym.play.item_screens import RESULT

SHORT = {"extends": "Recipes", "max_steps": 40, "trials": {"count": 2}}


def test_a_client_crafts_each_episodes_recipes_in_each_trial():
    with Table(SHORT) as table:
        session, player, seen = table.join(delay=1), table.world.players[0], []
        for _ in range(6):
            table.step(4)
            assert not any(session.seats[0].player.slots)
            materials = [part.items[0] for part in table.world.reveal_recipes()["planks"].ingredients]
            seen.append((table.world.seed, table.world.trial, frozenset(materials)))
            for item in materials:
                player.give(item)
            table.step(4)
            tap(seat := session.seats[0], "inventory")
            click(seat, 0, (0, 0), 1, (1, 1), RESULT)
            assert seat.player.count("planks") == 1
            table.step(4)
            assert player.count("planks") == 1
            while (table.world.seed, table.world.trial) == seen[-1][:2]:
                table.step()
    seeds, trials, recipes = zip(*seen, strict=True)
    assert trials == (0, 1) * 3 and len(set(seeds)) == 3 and recipes[::2] == recipes[1::2] and len(set(recipes)) > 1
