"""Natural spawning in a world with dimensions, and the mobs and recipes that only such a world has."""

import textwrap
from collections import Counter

import pytest
from mob_scenes import MONSTERS, gap
from scenes import MIDNIGHT, NOON, Scene, losses

import voxelgym


def on_a_floor(dimension, **options):
    """A wide, open floor at y = 63."""
    scene = Scene(**{"dimensions": True, "mobs": True, "start_time": MIDNIGHT} | options)
    scene.player.invulnerable, scene.player.pitch = True, 90
    if dimension != "overworld":
        scene.player.dimension = dimension
        scene.world.fill((-36, 63, -36), (36, 63, 36), "netherrack", dimension=dimension)
    return scene


def census(scene, ticks):
    """The packs that spawn round the player, as (kind, size) with their counts. Each is then taken away."""
    packs, dimension = Counter(), scene.player.dimension
    for _ in range(ticks // 2):
        scene.step(2)
        mobs = [
            entity
            for entity in scene.world.entities(dimension=dimension)
            if entity.goal and entity.kind != "ender_dragon"
        ]
        assert all(19 < gap(scene, mob) < 33 for mob in mobs if mob.kind in (*MONSTERS, "enderman", "zombie_pigman"))
        packs.update(Counter(mob.kind for mob in mobs).items())
        for mob in mobs:
            mob.pos = (500, 64, 500)
    return packs


def packs_of(packs, *kinds):
    return sum(count for (kind, _), count in packs.items() if kind in kinds)


def test_endermen_spawn_in_the_dark_overworld_at_a_tenth_of_a_zombies_weight_in_packs_of_1_to_4():
    packs = census(on_a_floor("overworld"), 8000)
    assert 0.05 < packs_of(packs, "enderman") / (packs_of(packs, *MONSTERS) / 4) < 0.17
    assert {size for kind, size in packs if kind == "enderman"} == {1, 2, 3, 4}


def test_no_enderman_spawns_without_dimensions():
    packs = census(on_a_floor("overworld", dimensions=False), 2000)
    assert packs_of(packs, *MONSTERS) > 200 and not packs_of(packs, "enderman")


def test_the_nether_spawns_pigmen_in_fours_and_a_few_ghasts_by_day_and_in_light():
    scene = on_a_floor("nether", start_time=NOON)
    scene.world.fill((-36, 64, -36), (36, 72, 36), "air", dimension="nether")
    scene.world.fill((-36, 63, -36), (36, 63, 36), "glowstone", dimension="nether")
    packs = census(scene, 10_000)
    assert {kind for kind, _ in packs} == {"zombie_pigman", "ghast"} and packs.most_common(1)[0][0][1] == 4
    assert packs_of(packs, "ghast") == packs["ghast", 1] < 0.08 * packs_of(packs, "zombie_pigman")


def test_a_fortress_spawns_blazes_skeletons_and_pigmen():
    scene = Scene(dimensions=True, mobs=True, start="fortress")
    x, y, z = scene.world.locate("fortress")
    scene.player.invulnerable, scene.player.pos = True, (x + 0.5, y + 1, z + 0.5)
    packs = census(scene, 12_000)
    assert {"blaze", "skeleton"} <= {kind for kind, _ in packs} <= {"blaze", "skeleton", "zombie_pigman", "ghast"}
    assert max(size for kind, size in packs if kind == "blaze") in (2, 3)


def test_only_endermen_spawn_in_the_end_in_fours():
    scene = on_a_floor("end")
    scene.step(600)
    kinds = Counter(entity.kind for entity in scene.world.entities(dimension="end") if entity.goal)
    assert kinds.keys() == {"enderman", "ender_dragon"} and 8 <= kinds["enderman"] <= 11


def test_peaceful_removes_the_new_monsters():
    scene = on_a_floor("nether", difficulty="peaceful")
    for kind in ("zombie_pigman", "ghast", "blaze", "enderman"):
        scene.world.spawn(kind, (0.5, 64, 9), dimension="nether")
    assert not census(scene, 300)


def test_each_player_of_a_split_team_has_a_cap_of_its_own():
    env = voxelgym.VoxelParallelEnv("Sandbox-v1", num_agents=2, terrain="flat", start_time=MIDNIGHT)
    env.reset(seed=0)
    env.world.players[1].dimension = "end"
    for player in env.world.players:
        player.invulnerable, player.pitch = True, 90
    for _ in range(500):
        env.step(dict.fromkeys(env.agents, env.action_names.index("noop")))
    here, there = (Counter(e.kind for e in env.world.entities(dimension=name)) for name in ("overworld", "end"))
    assert 7 <= sum(here[kind] for kind in (*MONSTERS, "enderman")) <= 11 and 7 <= there["enderman"] <= 11


def pack_with(folder, text):
    (folder / "pack.toml").write_text('format = 1\nname = "mobs"\n' + textwrap.dedent(text))
    return [folder]


def test_a_packs_mob_can_be_like_a_blaze_and_have_a_habitat(tmp_path):
    text = """
        [entities.ember]
        like = "blaze"
        armour = 10
        habitats = { end = { weight = 1000, pack = [2, 2] } }
    """
    scene = on_a_floor("end", packs=pack_with(tmp_path, text))
    assert census(scene, 400).most_common(1)[0][0] == ("ember", 2)
    scene = Scene(dimensions=True, packs=[tmp_path])
    ember = scene.world.spawn("ember", (0.5, 64, 3))
    scene.step(attack=True)
    assert ember.health == pytest.approx(19.4) and losses(scene, 50) == {}
    scene.until(lambda: scene.of_kind("small_fireball"), 15)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('like = "zombie"\nteleports = true', "needs neutral"),
        ('like = "pig"\nhabitats = { end = { weight = 1 } }', "Only a monster can have habitats"),
        ('like = "zombie"\nhabitats = { moon = { weight = 1 } }', "moon"),
        ('like = "zombie"\nhabitats = { end = { weight = 1, pack = [1, 9] } }', "pack"),
        ('like = "zombie"\nfireproof = true', "dimensions"),
    ],
)
def test_a_packs_mob_is_refused_with_the_reason(tmp_path, row, message):
    with pytest.raises(ValueError, match=message):
        Scene(packs=pack_with(tmp_path, f"[entities.odd]\n{row}"))


def test_nine_nuggets_make_a_gold_ingot_when_there_is_no_gold_block():
    scene = Scene("Sandbox-v1")
    grid = [["gold_nugget"] * 3] * 3
    scene.player.give("gold_nugget", 27)
    scene.step(craft="gold_ingot")
    assert not scene.player.count("gold_ingot")  # it needs a table
    scene.world.set_block(0, 64, 2, "crafting_table")
    scene.player.give("gold_block")
    scene.step(2, craft="gold_ingot")
    assert scene.player.craft(grid) == ("gold_ingot", 1)
    assert scene.carried() == {"gold_ingot": 11, "gold_nugget": 9}
    assert scene.world.content.second_recipes["gold_ingot"].ingredients[0].items == ("gold_nugget",)
    assert Scene().player.match_recipe(grid) is None
