"""Reading pack.toml: what rows mean, and how faults are refused."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from pack_files import RUBY, many, write_pack
from PIL import Image

import voxelgym
from voxelgym.content import ids, tables
from voxelgym.content.packing import content


def test_rows_copy_and_change_built_in_ones(ruby):
    view, plain = voxelgym.load_packs([ruby]), voxelgym.load_packs([])
    ore, diamond = view.blocks["ruby_ore"], plain.blocks["diamond_ore"]
    assert (ore.hardness, ore.tool, ore.tier, ore.drops[0].item) == (diamond.hardness, "pickaxe", 2, "ruby")
    assert view.blocks["jade"].drops[0].item == "jade" and view.break_ticks("ruby_ore", "iron_pickaxe") == 15
    assert view.recipes["jade"].count == 2 and view.recipes["jade"].ingredients[0].count == 3
    assert all(view.blocks[name] == info for name, info in plain.blocks.items())
    assert view.blocks["stone"].id is voxelgym.Block.STONE and view.items["coal"].id is voxelgym.Item.COAL
    assert view.Item.JADE == view.Block.JADE == view.packs[0].ids["blocks"]["jade"]
    assert plain.Block is voxelgym.Block and not hasattr(voxelgym.Block, "RUBY_ORE")


def test_a_row_may_be_like_one_of_a_later_pack(tmp_path, ruby):
    text = (
        'blocks.soft = { like = "ruby_ore", hardness = 1, tier = false }\nsmelting.soft = ["ruby", 1]\nfuels.soft = 9'
    )
    view = voxelgym.load_packs([write_pack(tmp_path / "more", text), ruby])
    assert (view.blocks["soft"].hardness, view.blocks["soft"].tier, view.smelting["soft"]) == (1, None, "ruby")
    assert view.Block.SOFT + 1 == view.Block.RUBY_ORE and view.items["soft"].burn_ticks == 9


def test_the_built_in_ids_stay_clear_of_the_packs_and_leave_the_room_that_the_manual_states():
    assert (
        max(ids.Block) < voxelgym.UNKNOWN_BLOCK < ids.BLOCK_IDS
    )  # labels of entities come next, and then packs' blocks
    assert max(ids.Kind) < ids.PACK_KINDS.start and ids.BLOCK_IDS + ids.PACK_KINDS.stop <= ids.PACK_BLOCKS.start
    assert ids.PACK_BLOCKS.stop <= 255 and max(ids.Item) < ids.PACK_ITEMS.start
    assert set(ids.Item).isdisjoint(ids.PACK_BLOCKS)  # a pack's block is an item too
    blocks, kinds = voxelgym.UNKNOWN_BLOCK - len(ids.Block), ids.PACK_KINDS.start - 1 - len(ids.Kind)
    items = ids.PACK_ITEMS.start - 256 - len(ids.PLAIN_ITEMS)
    ores = len(content().ores) - tables.MAX_PACK_ORES - content().ore_count
    limits = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
    assert f"{blocks} blocks, {items} items, {kinds} kind of entity and {ores} ores" in limits


FAULTS = [
    ('blocks.a = { like = "stone", hardnes = 1 }', "blocks.a", "Did you mean 'hardness'"),
    ('blocks.a = { like = "stoen" }', "blocks.a", "Did you mean 'stone'"),
    ('blocks.a = { drops = [{ item = "rubby" }] }', "blocks.a", "Unknown item 'rubby'"),
    ('blocks.a = { like = "b" }\nblocks.b = { like = "a" }', "blocks.b", "circle"),
    ('blocks.stone = { like = "dirt" }', "blocks.stone", "taken by the built-in block"),
    ("blocks.a = {}\nitems.A = {}", "items.a", "is taken by"),
    ('items.a = { aliases = ["coal"] }', "items.a", "taken by the built-in item"),
    ('entities.monster = { like = "zombie" }', "entities.monster", "taken by the group"),
    ("blocks.a = { id = 90 }", "blocks.a", "leave out id"),
    ("blocks.a = { hardness = nan }", "blocks.a", "hardness must be a number"),
    ("blocks.a = { emits = 16 }", "blocks.a", "from 0 to 15"),
    ("blocks.a = { burns = [31, 5] }", "blocks.a", "from 0 to 30"),
    ('blocks.a = { colour = "red" }', "blocks.a", "hexadecimal"),
    ('blocks.a = { like = "furnace" }', "blocks.a", "Only built-in blocks"),
    ('blocks.a = { like = "water" }', "blocks.a", "Only built-in blocks"),
    ('blocks.a = { texture = "lost.png" }', "blocks.a", "no such file"),
    ('blocks.a = { texture = "skin.png" }', "blocks.a", "16 x 16 pixels, not 64 x 32"),
    ('blocks.a = { texture = "pack.toml" }', "blocks.a", "not a PNG"),
    ('entities.a = { like = "pig", texture = "green.png" }', "entities.a", "64 x 32 pixels"),
    ('entities.a = { like = "arrow" }', "entities.a", "monsters and animals"),
    ('entities.a = { group = "animal" }', "entities.a", "'size' is missing"),
    ('entities.a = { like = "zombie", goals = ["swell"] }', "entities.a", "needs a fuse"),
    ('items.a = { like = "iron_sword", stack = 5 }', "items.a", "stack = 1"),
    ("ores.a = { veins = 1, size = 1, below = 8 }", "ores.a", "Unknown block 'a'"),
    ('ores.coal_ore = { like = "iron_ore" }', "ores.coal_ore", "is an ore already"),
    ('ores.glass = { like = "iron_ore" }', "ores.glass", "opaque cube"),
    ("ores.obsidian = { veins = 500, size = 1, below = 8 }", "ores.obsidian", "room for 24 veins"),
    ('recipes.stick = { shape = "L" }', "recipes.stick", "has a recipe already"),
    ('recipes.saddle = { shape = "LL/L" }', "recipes.saddle", "equal rows"),
    ('recipes.saddle = { shape = "Z" }', "recipes.saddle", "Unknown symbol"),
    ('recipes.saddle = { shape = "R", r = "bone" }', "recipes.saddle", "Letter case matters"),
    ('recipes.saddle = { shapeless = "ABCD" }', "recipes.saddle", "3 different ingredients"),
    (many("blocks", 65, ""), "blocks.x64", "may add 64 blocks"),
    (many("items", 65, ""), "items.x64", "may add 64 items"),
    (many("entities", 25, 'like = "zombie"'), "entities.x24", "may add 24 entities"),
    (many("entities", 11, 'like = "pig", spawns = 100'), "entities.x9", "may add up to 1,024"),
]


@pytest.mark.parametrize(("text", "row", "cause"), FAULTS, ids=[f"{row}: {cause}" for _, row, cause in FAULTS])
def test_a_fault_is_refused_with_its_file_and_row(tmp_path, text, row, cause):
    with pytest.raises(ValueError, match=re.escape(cause)) as caught:
        voxelgym.load_packs([write_pack(tmp_path, text)])
    assert str(caught.value).startswith(f"{tmp_path.resolve() / 'pack.toml'}: [{row}]")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "'format' is missing"),
        ("format = 2", "Upgrade voxelgym"),
        ("format = 1\n[block.a]", "Did you mean 'blocks'"),
        ("format = 1\n[[blocks]]", "Give each row a name"),
        ("format = 1\n[blocks.a", "not valid TOML"),
    ],
)
def test_a_fault_of_the_whole_file_is_refused(tmp_path, text, cause):
    (tmp_path / "pack.toml").write_text(text)
    with pytest.raises(ValueError, match=f"pack.toml: .*{cause}"):
        voxelgym.load_packs(tmp_path)


def test_what_is_not_a_pack_is_refused(tmp_path):
    for packs, cause in [
        ([tmp_path / "lost"], "no such folder"),
        ([tmp_path], "pack.toml: .*no such file"),
        ([3], "list"),
    ]:
        with pytest.raises(ValueError, match=cause):
            voxelgym.load_packs(packs)


def test_two_packs_that_share_a_name_are_both_named(tmp_path, ruby):
    with pytest.raises(ValueError, match=r"other.pack.toml: \[items.ruby\].*ruby.pack.toml: \[items.ruby\]"):
        voxelgym.load_packs([ruby, write_pack(tmp_path / "other", "items.ruby = {}")])
    assert len(voxelgym.load_packs([ruby, str(ruby / "pack.toml")]).packs) == 1


def test_a_damaged_picture_is_refused(ruby):
    Image.fromarray(np.random.default_rng(0).integers(256, size=(16, 16, 3), dtype=np.uint8)).save(ruby / "green.png")
    (ruby / "green.png").write_bytes((ruby / "green.png").read_bytes()[:200])
    with pytest.raises(ValueError, match=r"\[blocks.jade\]: texture 'green.png': .*damaged"):
        voxelgym.load_packs([ruby])


def test_no_file_outside_the_folder_is_read(tmp_path, ruby):
    os.symlink(ruby / "green.png", write_pack(tmp_path / "thief") / "link.png")
    for name in ("../ruby/green.png", (ruby / "green.png").as_posix(), "link.png"):
        with pytest.raises(ValueError, match="outside the pack's folder"):
            voxelgym.load_packs([write_pack(tmp_path / "thief", f'blocks.a = {{ texture = "{name}" }}')])


def test_other_spellings_give_the_same_pack(tmp_path, ruby):
    other = write_pack(
        tmp_path / "other", RUBY.replace("colour", "Color").replace("[blocks.ruby_ore", "[Blocks.Ruby_Ore")
    )
    text = (other / "pack.toml").read_text().replace("[blocks.", "[Blocks.").replace("green.png", "Green.PNG")
    (other / "pack.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    Image.open(ruby / "green.png").convert("P").save(other / "green.png")
    assert voxelgym.load_packs(other).packs[0].digest == voxelgym.load_packs(ruby).packs[0].digest


def test_an_edit_reaches_the_next_load(ruby):
    before = voxelgym.load_packs(ruby)
    Image.new("RGB", (16, 16), (0, 0, 255)).save(ruby / "green.png")
    assert voxelgym.load_packs(ruby).packs[0].digest != before.packs[0].digest
