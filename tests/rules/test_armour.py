"""What armour stops, and how it wears."""

import pytest
from scenes import ARMOUR_PIECES, FEET, Scene, click, dress, losses

SUITS = {
    "leather": (1, 3, 2, 1),
    "golden": (2, 5, 3, 1),
    "chain": (2, 5, 4, 1),
    "iron": (2, 6, 5, 2),
    "diamond": (3, 8, 6, 3),
}


def wear_of(scene):
    return [stack and stack[2] for stack in scene.player.slots[36:]]


@pytest.mark.parametrize("suit", SUITS)
def test_each_point_of_armour_stops_four_percent(scene, suit):
    for place, piece in enumerate(ARMOUR_PIECES):
        scene.hold(f"{suit}_{piece}")
        click(scene)
        assert scene.player.armour == sum(SUITS[suit][: place + 1])
    scene.world.set_block(*FEET, "lava")
    assert losses(scene, 1) == {1: pytest.approx(4 * (1 - 0.04 * sum(SUITS[suit])))} and wear_of(scene) == [1] * 4


@pytest.mark.parametrize(
    ("suit", "durabilities"),
    [
        ("leather", [55, 80, 75, 65]),
        ("golden", [77, 112, 105, 91]),
        ("chain", [165, 240, 225, 195]),
        ("iron", [165, 240, 225, 195]),
        ("diamond", [363, 528, 495, 429]),
    ],
)
def test_armour_wears_out(suit, durabilities):
    scene, hits = Scene(ticks_per_step=10), [1] * 4
    dress(scene, suit)
    scene.world.set_block(*FEET, "lava")
    for _ in range(max(durabilities)):
        scene.player.health = 20
        scene.step()
        hits = [count + (wear is not None) for count, wear in zip(hits, wear_of(scene), strict=True)]
    assert hits == durabilities and scene.player.armour == 0


def test_wearing_swaps_with_the_piece_that_is_on(scene):
    dress(scene, "leather")
    scene.player.give("iron_helmet")
    scene.step(wear="iron_helmet")
    assert (scene.player.slots[0][0], scene.player.slots[36][0]) == ("leather_helmet", "iron_helmet")


def test_armour_does_nothing_against_a_fall(scene):
    dress(scene, "diamond")
    scene.player.pos = (0.5, 74, 0.5)
    assert list(losses(scene, 40).values()) == [7] and wear_of(scene) == [0] * 4
