"""The English forms of the names of blocks, items and mobs, for instructions."""

NUMBER_WORDS = dict(enumerate("zero one two three four five six seven eight nine ten eleven twelve".split()))
_UNCOUNTED = frozenset(
    """air bedrock beef bread clay coal cobblestone dirt farmland fire flesh flint gravel gunpowder ice lava leather
    milk mutton netherrack obsidian ore paper redstone sand sandstone snow steel stew stone string tnt water wheat
    wire wool""".split()
)
_IRREGULAR = {"sheep": "sheep", "bookshelf": "bookshelves", "cactus": "cacti"}


def _plural(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("ch", "sh", "x")) else "s")


def noun_forms(name: str) -> tuple[str, str, str]:
    """Return a name such as "iron_ingot" in the singular, in the plural, and as one of it: "an iron ingot"."""
    singular = " ".join(name.lower().replace("_", " ").split())
    start, space, last = singular.rpartition(" ")
    if last not in _IRREGULAR and (last in _UNCOUNTED or last.endswith("s")):
        return singular, singular, f"one {singular}"
    article = "an" if singular.startswith(tuple("aeiou")) else "a"
    return singular, start + space + (_IRREGULAR.get(last) or _plural(last)), f"{article} {singular}"
