"""The vocabulary of the `instruction` sensor, and conversion between its tokens and text.

A token's number is its place in VOCABULARY. Trained policies depend on those, so add words only at the end.
"""

import re
import string
from collections.abc import Iterable

from voxelgym.errors import check_int, is_sequence

MAX_VOCABULARY = 1024  # the sensor's space has room for this many, so that it stays as it is when words are added
PADDING, _UNKNOWN = 0, 1
_JOINED = "##"  # marks a piece that continues a word, as in WordPiece
_CHARACTERS = string.ascii_lowercase + string.digits
_PUNCTUATION = ".,:;!?"
_GRAMMAR_WORDS = """
achievement after again alive all also an any are as at avoid back before begin black blue blueprint build by can closer
collect collecting come compass craft dawn days defeat do down each earn eat eight eleven every far field find first
five flat follow for four from gather get go goal ground harvest high home hungry hunt in into is it kill killing lay
least left like line long make many maze mine monsters much must near never new next night nine no not object obtain of
on one only or other out pillar pink place placing please points put reach recipe regrows return reward right row rule
same set seven shape shared sides six slay sleep smelt sow square stack standing start stay take target team ten that
the then three through tick till to touch touching tower trial try twelve two until up walk wall was wave where wide
with without work you your zero
"""
_CONTENT_WORDS = """
air and apple arrow axe ball bed bedrock beef birch block boat bone book bookshelf bookshelves boots bow bowl bread
brick brown bucket bush button cacti cactus capri chain chartreuse chest chestplate chicken clay coal cobblestone cooked
cow crafting creeper crop cyan dark dead diamond dirt door double egg falling farmland feather fire fireball flesh flint
flower flowing furnace glass gold golden grass gravel green grey gunpowder helmet hoe ice ingot iron item jungle ladder
lava layer leather leaves leggings lever light lily lit log magenta milk minecart mob mossy mushroom mutton obsidian off
orange orb ore pad painting paper pickaxe pig planks plate player porkchop pressure purple rail red redstone reeds rose
rotten saddle sand sandstone sapling seeds shears sheep shovel sign skeleton slab snow snowball spawner spider sponge
spring spruce stairs steel stew stick stone string sword table tall tnt torch ultramarine vine violet water wheat white
wire wooden wool xp yellow zombie
"""
_DIMENSION_WORDS = """
blaze bricks crystal dimension dragon dust ender enderman endermen enter eye fence fortress frame ghast glowstone nether
netherrack nugget open overworld pearl pigman pigmen portal powder rod small soul stronghold tear throw
"""

VOCABULARY: tuple[str, ...] = (
    *("<pad>", "<unk>", *_PUNCTUATION, *"'-()", *_CHARACTERS),
    *(_JOINED + character for character in _CHARACTERS),
    *_GRAMMAR_WORDS.split(),
    *_CONTENT_WORDS.split(),
    *("press", "use", "trail", "end"),
    *_DIMENSION_WORDS.split(),
)
_NUMBERS = {piece: number for number, piece in enumerate(VOCABULARY)}
_LONGEST_WORD = max(map(len, VOCABULARY))


def tokenize(text: str) -> list[int]:
    """Convert text to the tokens of the `instruction` sensor, with no padding. Letter case is lost.

    A word that is not in `VOCABULARY` becomes its longest beginning that is, and then a token for each further letter,
    such as `pig`, `##s`. A character that it lacks becomes `<unk>`.

    Args:
        text: Any text, such as `world.instruction`.

    Returns:
        Indices into `VOCABULARY`.

    Raises:
        ValueError: `text` is not a string.
    """
    if not isinstance(text, str):
        raise ValueError(f"tokenize takes text, not {text!r:.80}.")
    tokens = []
    for word in re.findall(r"[a-z0-9]+|\S", text.lower().replace("_", " ")):
        known = next((end for end in range(min(len(word), _LONGEST_WORD), 1, -1) if word[:end] in _NUMBERS), 1)
        tokens += [_NUMBERS.get(word[:known], _UNKNOWN), *(_NUMBERS[_JOINED + letter] for letter in word[known:])]
    return tokens


def detokenize(tokens: Iterable[int]) -> str:
    """Convert tokens to text, with a capital letter at the start of each sentence. Padding is skipped.

    Args:
        tokens: Indices into `VOCABULARY`, such as one agent's `instruction` sensor.

    Returns:
        The text.

    Raises:
        ValueError: `tokens` is not a sequence of such indices.
    """
    if not is_sequence(tokens):
        raise ValueError(f"detokenize takes a sequence of tokens, not {tokens!r:.80}.")
    pieces = (VOCABULARY[check_int("A token", token, 0, len(VOCABULARY) - 1)] for token in tokens)
    text = " ".join(piece for piece in pieces if piece != VOCABULARY[PADDING]).replace(" " + _JOINED, "")
    text = re.sub(rf" (?=[{_PUNCTUATION})'-])|(?<=[('-]) ", "", text)
    return re.sub(r"(^|[.!?] )[a-z]", lambda start: start[0].upper(), text)
