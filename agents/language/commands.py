"""What each command does: its words are resolved to names, and it is handed to a script."""

import math
from collections.abc import Callable, Mapping

from ..skills.geometry import cell_of
from . import collecting, making, placing, travelling, using
from .dimension_view import DIMENSION_WORDS
from .names import DIRECTIONS, CommandFailed, listed, match, resolve, species_of, spellings, without_fillers
from .parsing import USAGE, Command
from .portals import PORTALS, enter_portal, throw_eye
from .recipe_book import blocks_with, mobs_with, page_text, sources_text
from .session import Job, Session

HELP = "Commands, one at a time: " + "; ".join(USAGE.values()) + ". North is -z, east is +x, and y is up."
_WAYS = {way: way for way in (*DIRECTIONS, "down", "up")}
_PLACES = {"goal": "goal", "target": "goal", "start": "start", "home": "start", "spawn": "start", "surface": "surface"}
_UNITS = {"step": None, "tick": 1, "second": 20, "minute": 1200}  # in ticks
_WAIT_STEPS, _DOWN_BLOCKS = 20, 8
_SHAPES = (
    " for each block, anywhere, the lowest first. On level ground, the lowest Y is your own. "
    "A tower is N high, a row N long, a wall N long and 2 high, and a square N by N and level"
)


def _say(text: str) -> Job:
    yield from ()
    return text


def _item(session: Session, command: Command, suffixes: tuple[str, ...] = ()) -> str:
    """Return the item that a command names. For "log", that is the species of which the most are carried."""
    content = session.hands.content
    name = resolve(command.words, "item", spellings(content.Item), suffixes)
    return max(species_of(content, name), key=session.player.count)


def _mob_names(session: Session) -> dict[str, str]:
    """Return the spellings of what can be attacked or used, and of the groups "monster" and "animal"."""
    content = session.hands.content
    solid = {kind.name for kind in content.kinds.values() if kind.group in ("monster", "animal", "vehicle")}
    solid -= content.lacking
    names = {alias: name for alias, name in spellings(content.Kind).items() if name in solid}
    return names | {"monster": "monster", "animal": "animal"}


def _kinds(session: Session, name: str) -> list[str]:
    return [kind.name for kind in session.hands.content.kinds.values() if name in (kind.name, kind.group)]


def _block_ids(session: Session, name: str) -> list[int]:
    blocks = session.hands.content.blocks
    return [
        blocks[one].id
        for one in (*species_of(session.hands.content, name), f"lit_{name}", f"flowing_{name}")
        if one in blocks
    ]


def _collect(session: Session, command: Command) -> Job:
    if len(command.numbers) == 3:
        return placing.dig(session, command.cell())
    content, count = session.hands.content, command.count()
    names = spellings(content.Block) | spellings(content.Item) | {"wool": "wool"}
    if not match(command.words, names, ["ore"]) and (mob := match(command.words, _mob_names(session))):
        raise CommandFailed(f"{mob} is a mob: write attack {mob}")
    name = resolve(command.words, "item", names, ["ore"])
    if (block := content.blocks.get(name)) and block.counts_as != name and blocks_with(content, [name]):
        either = frozenset([name, block.counts_as])  # in most tasks a species drops the plain item
        return collecting.collect(session, name, either, count, blocks_with(content, [name]))
    items = [one for one in content.items if one.endswith("_wool")] if name == "wool" else [name]
    items = [one for item in items for one in species_of(content, item) if one in content.items]
    if name in content.blocks and not blocks_with(content, items) and not mobs_with(content, items):
        blocks = [content.blocks[one] for one in species_of(content, name)]  # such as stone, for its drop
        if name == "wheat_crop":
            return collecting.collect(session, "wheat", frozenset(["wheat"]), count)
        if not (drops := [drop.item for block in blocks for drop in block.drops]):
            raise CommandFailed(f"{name} drops nothing")
        return collecting.collect(session, drops[0], frozenset(drops), count, blocks)
    return collecting.collect(session, name, frozenset(items), count)


def _dig(session: Session, command: Command) -> Job:
    if match(command.words, _WAYS):
        return _explore(session, command)
    return _collect(session, command) if without_fillers(command.words) else placing.dig(session, command.cell())


def _craft(session: Session, command: Command) -> Job:
    content, item = session.hands.content, _item(session, command)
    if item in content.lacking:
        raise CommandFailed(f"to get {item}, {sources_text(content, item)}")
    return making.craft(session, item, command.count())


def _smelt(session: Session, command: Command) -> Job:
    smelting, name = session.hands.content.smelting, _item(session, command, ("ingot",))
    raws = [raw for raw, product in smelting.items() if product == name]
    if not (raws := [raw for raw in raws if raw in session.hands.items] or raws or [name] * (name in smelting)):
        raise CommandFailed(f"{name} neither goes into a furnace nor comes out of one")
    return making.smelt(session, max(raws, key=session.player.count), command.count())


def _place(session: Session, command: Command) -> Job:
    item = _item(session, command)
    if len(command.numbers) > 1:
        return placing.place_at(session, item, command.cell())
    return placing.place(session, item, command.count())


def _seen_block(session: Session, name: str) -> tuple[int, int, int]:
    if not (cell := travelling.nearest_block(session, _block_ids(session, name))):
        raise CommandFailed(f"you have seen no {name}. Explore to find one")
    return cell


def _go(session: Session, command: Command) -> Job:
    if match(command.words, _WAYS) and len(command.numbers) < 2:
        return (yield from _explore(session, command))
    if len(command.numbers) == 2:
        x, z = command.numbers
        return (yield from travelling.go_to_column(session, Command("go", (), (x, 0, z)).cell()))
    if command.numbers or not without_fillers(command.words):
        return (yield from travelling.go_to_cell(session, command.cell()))
    content, mobs = session.hands.content, _mob_names(session)
    name = resolve(command.words, "block, mob or place", spellings(content.Block) | mobs | _PLACES, ["ore"])
    if name == "surface":
        return (yield from _explore(session, Command("explore", ("up",), ())))
    if name in PORTALS and content.has_dimensions:
        return (yield from enter_portal(session, _seen_block(session, name)))
    if name == "start":
        return (yield from travelling.go_to_cell(session, session.start))
    if name == "goal":
        if not (goal := session.seen.goal):
            raise CommandFailed("this task has no goal to go to")
        return (yield from travelling.touch(session, cell_of(goal)))
    if name in mobs:
        yield from travelling.reach_mob(session, _kinds(session, name), name)
        return ""
    return (yield from travelling.touch(session, _seen_block(session, name)))


def _explore(session: Session, command: Command) -> Job:
    words = [word for word in command.words if word not in ("block", "blocks", "around", "area")]
    way = match(words, _WAYS) or (resolve(words, "direction", _WAYS) if without_fillers(words) else None)
    if (way, session.dimension) in (("up", "nether"), ("down", "end")):
        beyond = "has no surface" if way == "up" else "has only the void below"
        raise CommandFailed(f"{DIMENSION_WORDS[session.dimension]} {beyond}. Use go X Y Z")
    return travelling.explore(session, way, command.count(_DOWN_BLOCKS if way == "down" else travelling.EXPLORE_BLOCKS))


def _attack(session: Session, command: Command) -> Job:
    name = resolve(command.words if without_fillers(command.words) else ["monster"], "mob", _mob_names(session))
    return collecting.attack(session, name, _kinds(session, name), command.count())


def _eat(session: Session, command: Command) -> Job:
    item = _item(session, command) if without_fillers(command.words) not in ([], ["food"]) else None
    for _ in range(command.count()):
        yield from using.eat(session, item)
    return ""


def _wait(session: Session, command: Command) -> Job:
    if without_fillers(command.words) and not match(command.words, {unit: unit for unit in _UNITS}):
        raise command.misuse()
    ticks = _UNITS[match(command.words, {unit: unit for unit in _UNITS}) or "step"]
    count = command.count(1 if ticks else _WAIT_STEPS)
    return using.wait(session, math.ceil(count * ticks / session.hands.actions.ticks_per_step) if ticks else count)


def _equip(session: Session, command: Command) -> Job:
    command.refuse(numbers=True)
    return using.equip(session, _item(session, command))


def _drop(session: Session, command: Command) -> Job:
    return using.drop(session, _item(session, command), command.count())


def _avoid(session: Session, command: Command) -> Job:
    command.refuse(numbers=True)
    name = resolve(command.words, "block", spellings(session.hands.content.Block) | {"nothing": "nothing"})
    shunned = session.navigator.shunned
    shunned[:] = [] if name == "nothing" else dict.fromkeys([*shunned, *_block_ids(session, name)])
    return _say(f"routes keep clear of {listed([session.hands.block_names[block] for block in shunned]) or 'nothing'}")


def _use(session: Session, command: Command) -> Job:
    content, mobs = session.hands.content, _mob_names(session)
    targets = spellings(content.Block) | mobs
    item = None if match(command.words, targets) else match(command.words, spellings(content.Item))
    if item:
        yield from using.hold(session, item)
    if command.numbers:
        return (yield from using.use_block(session, command.cell()))
    if item == "eye_of_ender" and content.has_dimensions:
        return (yield from throw_eye(session))
    if item or not without_fillers(command.words):
        return (yield from using.use_now(session))
    if (name := resolve(command.words, "block, mob or item", targets)) in mobs:
        return (yield from using.use_mob(session, name, _kinds(session, name)))
    return (yield from using.use_block(session, _seen_block(session, name)))


def _till(session: Session, command: Command) -> Job:
    if without_fillers(command.words) and not match(
        command.words, dict.fromkeys(("grass", "dirt", "farmland"), "soil")
    ):
        raise command.misuse()
    return placing.till(session, command.count())


def _build(session: Session, command: Command) -> Job:
    if not session.seen.blueprint:
        shapes = any(clause.shape for clause in session.player.clauses)
        raise CommandFailed("this task has no blueprint. Use place ITEM X Y Z" + _SHAPES * shapes)
    return _plain(placing.build, "blueprint", "shape")(session, command)


def _recipes(session: Session, command: Command) -> Job:
    content = session.hands.content
    if not without_fillers(command.words):
        return _say(page_text(content, session.hands.items, command.count()))
    item = _item(session, command)
    return _say(f"to get {item}, {sources_text(content, item)}")


def _plain(script: Callable[[Session], Job], *nouns: str) -> Callable[[Session, Command], Job]:
    """Return a command that takes no arguments, though it lets some nouns pass."""

    def start(session: Session, command: Command) -> Job:
        command.refuse(words=not set(without_fillers(command.words)) <= set(nouns), numbers=True)
        return script(session)

    return start


_COMMANDS: Mapping[str, Callable[[Session, Command], Job]] = {
    **{"collect": _collect, "craft": _craft, "smelt": _smelt, "place": _place, "go": _go, "explore": _explore},
    **{"attack": _attack, "eat": _eat, "wait": _wait, "equip": _equip, "drop": _drop, "dig": _dig, "use": _use},
    "avoid": _avoid,
    "till": _till,
    "build": _build,
    "shelter": _plain(placing.shelter),
    "recipes": _recipes,
    "look": _plain(lambda session: _say(""), "around"),
    "help": _plain(lambda session: _say(HELP)),
}


def run(session: Session, command: Command) -> Job:
    """Return the script of a command. It raises CommandFailed, before its first action if the command is malformed."""
    session.tried.clear()
    session.navigator.forget_goal()
    session.navigator.spared.clear()
    return (yield from _COMMANDS[command.verb](session, command))
