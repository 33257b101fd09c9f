"""Wire, switches, torches and doors."""

import itertools

import pytest
from scenes import AHEAD

from voxelgym import Block

ON, OPEN = 8, 4  # data bits
ON_SOUTH_WALL, ON_WEST_WALL, STANDING = 4, 1, 5


def wire(world, *cells):
    for cell in cells:
        world.set_block(*cell, "redstone_wire")
    return cells


def powers(world, cells):
    return [world.get_data(*cell) for cell in cells]


def switch(scene, block):
    """A switch in the crosshair, on the block at (0, 65, 3)."""
    scene.world.fill((0, 64, 3), (0, 65, 3), "stone")
    scene.world.set_block(*AHEAD, block, ON_SOUTH_WALL)
    scene.player.pitch = 3


def door(world, x, z):
    world.set_block(x, 64, z, "wooden_door", 1)
    world.set_block(x, 65, z, "wooden_door", 9)
    return lambda: [bool(world.get_data(x, y, z) & OPEN) for y in (64, 65)]


def test_a_lever_fills_and_drains_a_wire_within_the_tick(scene):
    switch(scene, "lever")
    cells = wire(scene.world, *[(x, 64, 2) for x in range(18)])
    scene.step(30)
    scene.step(use=True)
    assert powers(scene.world, cells) == [*range(15, 0, -1), 0, 0, 0]
    scene.step(10)
    scene.step(use=True)
    assert powers(scene.world, cells) == [0] * 18


def test_wire_takes_the_stronger_source_and_a_cut_drains_it(scene):
    cells = wire(scene.world, *[(x, 64, 5) for x in range(1, 6)])
    for x in (0, 6):
        scene.world.set_block(x, 64, 5, "redstone_torch", STANDING)
    scene.step(5)
    assert powers(scene.world, cells) == [15, 14, 13, 14, 15]
    scene.world.set_block(6, 64, 5, "air")
    scene.world.set_block(3, 64, 5, "air")
    scene.step(5)
    assert powers(scene.world, cells) == [15, 14, 0, 0, 0]


def test_a_loop_does_not_keep_itself_powered(scene):
    cells = wire(scene.world, *[(x, 64, z) for x in range(1, 5) for z in range(5, 9)])
    scene.world.set_block(0, 64, 5, "redstone_torch", STANDING)
    scene.step(20)
    assert powers(scene.world, cells) == [16 - x - z for x in range(1, 5) for z in range(4)]
    scene.world.set_block(0, 64, 5, "air")
    scene.step(5)
    assert not any(powers(scene.world, cells))


@pytest.mark.parametrize("upwards", [True, False])
@pytest.mark.parametrize(
    ("step", "over", "joined"),
    [("stone", "air", True), ("stone", "glass", True), ("glass", "air", True), ("stone", "stone", False)],
)
def test_wire_takes_a_step_unless_an_opaque_block_cuts_it(scene, step, over, joined, upwards):
    scene.world.fill((5, 64, 5), (9, 64, 5), step)
    scene.world.set_block(4, 65, 5, over)
    cells = wire(scene.world, *[(x, 64 + (x >= 5), 5) for x in range(1, 9)])
    scene.step(20)
    scene.world.set_block(*((0, 64, 5) if upwards else (9, 65, 5)), "redstone_torch", STANDING)
    scene.step(3)
    assert powers(scene.world, cells)[:: 1 if upwards else -1] == [15, 14, 13, 12] + [
        n * joined for n in (11, 10, 9, 8)
    ]


def test_a_button_holds_a_door_open_for_20_ticks(scene):
    switch(scene, "button")
    is_open = door(scene.world, 1, 3)
    scene.step(5)
    scene.step(use=True)
    assert is_open() == [True, True]
    assert scene.until(lambda: is_open() == [False, False]) == 20


@pytest.mark.parametrize(("kind", "item", "presses"), [("pig", None, True), ("item", "coal", False)])
def test_a_stone_plate_feels_only_the_living(scene, kind, item, presses):
    scene.world.set_block(0, 64, 5, "pressure_plate")
    cells = wire(scene.world, (1, 64, 5))
    scene.world.spawn(kind, (0.5, 64, 5.5), item=item)
    scene.step(3)
    assert powers(scene.world, cells) == [15 * presses]


def test_a_plate_opens_a_door_while_it_is_stood_on(scene):
    scene.world.set_block(0, 64, 0, "pressure_plate")
    is_open = door(scene.world, 0, 1)
    scene.step(3)
    for _ in range(50):
        scene.step()
        assert is_open() == [True, True]
    scene.step(20, forward=True)
    scene.step(20)
    assert scene.player.pos[2] > 3 and is_open() == [False, False]


def test_a_torch_inverts_its_block_after_2_ticks(scene):
    switch(scene, "lever")
    scene.world.set_block(0, 66, 3, "redstone_torch", STANDING)
    for block in (Block.REDSTONE_TORCH_OFF, Block.REDSTONE_TORCH):
        scene.step(10)
        scene.step(use=True)
        assert scene.until(lambda block=block: scene.world.get_block(0, 66, 3) == block) == 2


def test_wire_powers_a_block_only_while_it_points_at_it(scene):
    scene.world.set_block(0, 64, 5, "redstone_torch", STANDING)
    wire(scene.world, (1, 64, 5), (2, 64, 5))
    scene.world.set_block(3, 64, 5, "stone")
    scene.world.set_block(4, 64, 5, "redstone_torch", ON_WEST_WALL)
    scene.step(10)
    assert scene.world.get_block(4, 64, 5) == Block.REDSTONE_TORCH_OFF
    wire(scene.world, (2, 64, 6))
    scene.step(10)
    assert scene.world.get_block(4, 64, 5) == Block.REDSTONE_TORCH


def test_a_torch_burns_out_after_8_switch_offs_in_60_ticks_and_recovers(scene):
    scene.step(20)
    scene.world.set_block(0, 64, 5, "stone")
    scene.world.set_block(1, 65, 5, "stone")
    wire(scene.world, (0, 65, 5))
    scene.world.set_block(1, 64, 5, "redstone_torch", ON_WEST_WALL)
    lit = [True]
    for _ in range(100):
        scene.step()
        lit.append(scene.world.get_block(1, 64, 5) == Block.REDSTONE_TORCH)
    offs = [tick for tick, pair in enumerate(itertools.pairwise(lit)) if pair == (True, False)]
    assert offs == list(range(2, 34, 4)) and not lit[-1]
    scene.until(lambda: scene.world.get_block(1, 64, 5) == Block.REDSTONE_TORCH, 200)


def test_a_door_opens_and_shuts_by_hand(scene):
    is_open = door(scene.world, 0, 2)
    for expected in (True, False):
        scene.player.pos, scene.player.yaw = (0.1 if expected else 0.5, 64, 0.5), 0 if expected else -12
        scene.step(use=True)
        scene.step(30)
        assert is_open() == [expected] * 2


def test_wire_drives_a_distant_door(scene):
    switch(scene, "lever")
    wire(scene.world, *[(x, 64, 2) for x in range(15)])
    is_open = door(scene.world, 15, 2)
    for expected in (True, False):
        scene.step(30)
        scene.step(use=True)
        assert is_open() == [expected] * 2


def test_a_door_placed_beside_power_opens(scene):
    scene.world.set_block(1, 64, 2, "lever", STANDING | ON)
    scene.step(5)
    scene.player.give("door")
    scene.player.pitch = 40
    scene.step(place="door")
    assert [scene.world.get_data(0, y, 2) & OPEN for y in (64, 65)] == [OPEN] * 2
