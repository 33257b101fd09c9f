"""Worlds to save, and foreign worlds to open."""

import gzip

import numpy as np
from scenes import PLAIN_KINDS, ROOT, TESTS, Scene, reference

from voxelgym import Block, Kind
from voxelgym.saves import nbt
from voxelgym.saves.chunks import as_bytes, as_nibbles, chunk_path

FIXTURE = TESTS / "data/save_format_1"
SIGN = ("Zoë & <b>", "日本語", "'); --", "🙂 ok")


def real_files():
    """The folder of the reference files, and what they hold."""
    return ROOT.parent / "shared" / "reference" / "nbt", reference("nbt_expected.json")["files"]


def homestead(x=-40, z=-25, **options):
    """One of every block and kind round a player, who stands by a chest, a furnace at work and a sign."""
    scene = Scene(**options)
    world, player = scene.world, scene.player
    world.fill((x - 12, 63, z - 12), (x + 12, 63, z + 12), "stone")
    world.fill((x - 12, 64, z - 12), (x + 12, 72, z + 12), "air")
    player.pos, player.yaw, player.pitch, player.health, player.food = (x + 0.3, 64, z + 0.7), 33.3, -7.1, 13.5, 9
    player.give("iron_helmet")
    scene.step(wear="iron_helmet")
    for place, block in enumerate(("chest", "furnace", "sign", "crafting_table")):
        world.set_block(x - 2, 64, z - 1 + place, block, 2)
    world.container(x - 2, 64, z - 1).put("diamond", 70)
    world.container(x - 2, 64, z).put("iron_ore", 3)
    world.container(x - 2, 64, z).put("coal", 2)
    player.write_sign((x - 2, 64, z + 1), SIGN)
    scene.step(230)
    for place, block in enumerate(Block):
        world.set_block(x - 10 + 2 * (place % 10), 70, z - 10 + 2 * (place // 10), block, place % 16)
    for place, kind in enumerate(kind for kind in PLAIN_KINDS if kind != Kind.PLAYER):
        item = {Kind.ITEM: "log", Kind.PIG: "saddle", Kind.SHEEP: "cyan_wool", Kind.FALLING_BLOCK: "gravel"}.get(kind)
        count = 17 if kind in (Kind.ITEM, Kind.XP_ORB) else 1
        entity = world.spawn(kind, (x - 9.9 + place, 64.1, z + 9.3), item=item, count=count)
        entity.yaw, entity.vel = 17.7 * place, (0.01, 0.02, -0.03)
        entity.health *= 0.77
    player.give("iron_pickaxe")
    player.give("log", 100)
    player.xp, player.selected, world.time = 55, 2, 9876
    return scene


def described(world, lo, hi):
    """All that the views show of a world."""
    blocks = world.get_blocks(lo, hi)
    odd = [tuple(cell) for cell in (np.argwhere(blocks > Block.LEAVES) + lo).tolist()]
    holders = [cell for cell in odd if world.get_block(*cell) in (Block.CHEST, Block.FURNACE, Block.LIT_FURNACE)]
    body = "kind pos vel yaw pitch health on_ground on_fire air invulnerable".split()
    person = [*body, *"food saturation exhaustion xp selected flying slots respawn_point".split()]
    return {
        "blocks": blocks.tobytes(),
        "data": {cell: world.get_data(*cell) for cell in odd},
        "containers": {c: (v.slots, v.burn_ticks, v.cook_ticks) for c in holders for v in [world.container(*c)]},
        "signs": {cell: world.sign(*cell) for cell in odd if world.get_block(*cell) == Block.SIGN},
        "entities": [[getattr(e, name) for name in (*body, "item", "count", "fuse")] for e in world.entities()],
        "players": [[getattr(player, name) for name in person] for player in world.players],
        "time": world.time,
    }


def plain_chunk(ground=9):
    """Ids and data values, indexed [y, z, x]."""
    blocks = np.zeros((128, 16, 16), np.uint8)
    blocks[: ground + 1] = Block.STONE
    return blocks, np.zeros_like(blocks)


def write_foreign(folder, chunks, **data):
    """`chunks` has, for each place, ids, data values and any more tags."""
    folder.mkdir(exist_ok=True)
    (folder / "level.dat").write_bytes(nbt.dumps({"Data": data}))
    for place, (blocks, values, *more) in chunks.items():
        level = {"xPos": np.int32(place[0]), "zPos": np.int32(place[1]), "Blocks": as_bytes(blocks)}
        (folder / chunk_path(place)).parent.mkdir(parents=True, exist_ok=True)
        (folder / chunk_path(place)).write_bytes(
            nbt.dumps({"Level": level | {"Data": as_nibbles(values)} | dict(*more)})
        )
    return folder


def doubles(*values):
    return [np.float64(value) for value in values]


def stack(item, slot, count=1, damage=0):
    return {"id": np.int16(item), "Count": np.int8(count), "Damage": np.int16(damage), "Slot": np.int8(slot)}


def tile(id, x, y, z, **tags):
    return {"id": id, "x": np.int32(x), "y": np.int32(y), "z": np.int32(z)} | tags


def unzipped(path):
    return gzip.decompress(path.read_bytes())
