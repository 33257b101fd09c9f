"""Item icons: pixel art on an 8 x 8 grid, in the pattern format of `brush.draw`."""

from voxelgym.content.art.brush import Picture, blank, draw

_HANDLE, _BONE, _PAIL = 0x8A6434, 0xF4EEDC, 0xA8ACB4
_TIERS = {"wooden": 0xB48E56, "stone": 0x8E8E90, "iron": 0xE2E4E8, "diamond": 0x58EEE6, "golden": 0xFBDC3C}
_TOOLS = {
    "sword": "......mm .....mmM ....mmM. .M.mmM.. ..MmM... ..hM.... .h..M... H.......",
    "shovel": ".....mm. ....mmmm ....mmmM ....hMM. ...h.... ..h..... .h...... H.......",
    "pickaxe": "..mmmm.. .M...mm. .....hmm ....h..m ...h...m ..h....M .h....M. H.......",
    "axe": "...mm... ..mmmm.. ..MmmhM. ...MhM.. ...h.... ..h..... .h...... H.......",
    "hoe": "..mmm... ...Mmmm. .....hM. ....h... ...h.... ..h..... .h...... H.......",
}
_ARMOUR_COLOURS = {  # chain has a second ink, for its links
    "leather": (0xA85C30, 0xA85C30),
    "chain": (0xA4A8B0, 0x50545C),
} | {tier: (_TIERS[tier], _TIERS[tier]) for tier in ("iron", "diamond", "golden")}
_ARMOUR = {
    "helmet": "........ ..mhmh.. .mhmhmh. mhmhmhmM hmMMMMhM mh....mM hM....MM ........",
    "chestplate": "mhm..hmh hmhmhmhM mhmhmhmM .mhmhmM. .hmhmhM. .mhmhmM. .hmhmhM. ..MMMM..",
    "leggings": ".MMMMMM. .mhmhmM. .hmhmhM. .mh..mM. .hm..hM. .mh..mM. .hm..hM. .MM..MM.",
    "boots": "........ ........ .hM..hM. .mM..mM. .hM..hM. hmM..mhm mhM..hmh MMM..MMM",
}
_APPLE = "....h... ...h.... .mmmmmm. mmmmmmmM mmmmmmmM mmmmmmMM .mmmmMM. ..MM.M.."
_BUCKET = "..hhhh.. mhhhhhhM mhhhhhhM mmhhhhMM .mmmmmM. .mmmmmM. .mmmmMM. ..MMMM.."
_BOWL = "........ ........ .hhhhhh. mhhhhhhM mmmmmmMM .mmmmMM. ..MMMM.. ........"
_STEAK = "........ ..hhhh.. .hmmmmh. hmmmhmmh hmmmmmmM mmMmmmMM .MMMMMM. ........"
_BIRD = ".....h.. ....mh.h .mmmm.hh mmmmmmm. mmmMmmM. mmmmMMM. .MMMMM.. ........"
_SHANK = "hh...... hhh..... ..hmm... ..mmmmm. ..mmmmmM ...mmmmM ...MmmMM ....MMM."
_LUMP = "........ ...mmm.. ..mmmmm. .mmmMmm. .mmmmmM. .mMmmMM. ..MMMM.. ........"
_INGOT = "........ ........ ...mmmm. .mmmmmmm mmmmmmMM MmmMMMM. .MMMM... ........"
_MEAT = "........ ...mmmm. ..mmhmmm .mmmmhmM .mmmmmM. .mmmMM.. hhMM.... hh......"
_ICONS: dict[str, tuple[str, int, int]] = {  # the pattern, its main ink m and its second ink h
    "apple": (_APPLE, 0xDE2A2A, _HANDLE),
    "coal": (_LUMP, 0x303034, 0),
    "diamond": ("........ ..mmmm.. .mhhmmm. mmhmmmmM .mmmmmM. ..mmmM.. ...mM... ........", 0x58EEE6, 0xFFFFFF),
    "iron_ingot": (_INGOT, _TIERS["iron"], 0),
    "gold_ingot": (_INGOT, _TIERS["golden"], 0),
    "stick": ("........ ......mM .....mM. ....mM.. ...mM... ..mM.... .mM..... ........", _HANDLE, 0),
    "flint": ("........ ....m... ...mmM.. ..mhmM.. .mmhmMM. .mmmMMM. ..MMMM.. ........", 0x4C4E56, 0x9094A0),
    "porkchop": (_MEAT, 0xF08A8E, 0xFCE4DA),
    "cooked_porkchop": (_MEAT, 0xB87E48, 0xECD4A8),
    "rotten_flesh": (_MEAT, 0x9A5A34, 0x62803A),
    "redstone": ("........ ........ ...m.... ..mmm.m. .mmMmm.. mmmmmMm. .MMMMMM. ........", 0xE8221A, 0),
    "golden_apple": (_APPLE, _TIERS["golden"], _HANDLE),
    "beef": (_STEAK, 0xC82C30, 0xF4C8BC),
    "cooked_beef": (_STEAK, 0x64381C, 0x9C6838),
    "chicken": (_BIRD, 0xF8CCB4, _BONE),
    "cooked_chicken": (_BIRD, 0xDC9030, _BONE),
    "mutton": (_SHANK, 0xD84C64, _BONE),
    "cooked_mutton": (_SHANK, 0x8C4428, _BONE),
    "bread": ("........ ....mmm. ...mhmmm ..mmmhmM .mhmmmM. mmmhmM.. mmmMM... .MMM....", 0xC88834, 0xF4D898),
    "egg": ("...mm... ..mmmm.. ..hmmm.. .mhmmmM. .mmmmmM. .mmmmMM. ..MMMM.. ........", 0xE8CC9C, 0xFFF4DC),
    "seeds": ("........ ...m.... ...M..m. .m....M. .M..h... ....H.m. ..h...M. ..H.....", 0x58B834, 0xA8C850),
    "wheat": ("m..mm..m mm.mm.mm Mm.mM.mM .MmmMmM. ..mmmM.. ..hhhh.. ..mmmM.. .mM..mM.", 0xE4BC44, _HANDLE),
    "bowl": (_BOWL, _HANDLE, 0x4A3218),
    "mushroom_stew": ("..h..h.. ...h..h. ........ hhHhhHhh mhhhhhhM mmmmmmMM .mmmmMM. ..MMMM..", _HANDLE, 0xF0B880),
    "bucket": (_BUCKET, _PAIL, 0x44464C),
    "water_bucket": (_BUCKET, _PAIL, 0x2F6CF0),
    "lava_bucket": (_BUCKET, _PAIL, 0xFF7814),
    "milk": (_BUCKET, _PAIL, 0xFFFFFF),
    "flint_and_steel": (".mmm.... mM.mM... m....... m....h.. mM.mhhh. .MM.hhhH ....hhHH .....HH.", 0xD0D4DA, 0x4C4E56),
    "shears": ("...m.... ...mM... ...mM... ...mMmmm .hhhmMM. h..hh... .hh.h... ..hH....", _TIERS["iron"], 0xB43C28),
    "bow": ("...mmmmM ..mM..h. .mM..h.. mM..h... m..h.... m.h..... mh...... M.......", 0xA87434, 0xE8E8E8),
    "arrow": (".....hhh ......hh .....m.h ....m... ...m.... .hm..... hhH..... .H......", _HANDLE, 0xD8DCE0),
    "string": ("..mmm... .m...m.. .m..mM.. ..mM.... ...m...m ...m..m. mmM.mM.. ........", 0xF0F0F0, 0),
    "feather": (".....mmm ....mmhm ...mmhmM ..mmhmM. ..mhmM.. ..hMM... .h...... h.......", 0xF4F8FF, 0x98A4B8),
    "bone": (".....mm. .....mmm ....mmMM ...mmM.. ..mmM... mmmM.... mmM..... .MM.....", _BONE, 0),
    "gunpowder": ("........ ........ ....m... .m.mhm.. ..mmmmh. .mhmmhmm mMMMMMMM ........", 0x74767A, 0x34363A),
    "snowball": ("........ ..mmmm.. .mmmmmm. .mmmmmh. .mmmmmh. .mmmmhh. ..hhhh.. ........", 0xF8FCFF, 0xB0CCEC),
    "leather": ("mm....mm .mmmmmM. .mmhhmM. ..mhhM.. ..mhhM.. .mmmmmM. .mmMMmM. mM....MM", 0xB45C2C, 0xCC7C48),
    "saddle": ("........ mm.....m mmm...mm mmmmmmmM .MmmmMM. ...mM... ..h..h.. ..hhhh..", 0x8C4420, 0xC9CCD1),
    "book": (".Mmmmmm. .Mmhhhm. .Mmmmmm. .Mmmmmm. .Mmmmmm. .MMMMMM. .Mhhhhh. ..MMMMM.", 0x7C3498, 0xF4ECD4),
    "painting": ("........ mmmmmmmm mhhhhhhM mhhHhhhM mhHHHhHM mHHHHHHM mMMMMMMM ........", 0xC8942C, 0x58B8D8),
    "sign": ("mmmmmmmm mhhmhhhM mmmmmmmM mhhhmhmM MMMMMMMM ...mM... ...mM... ...mM...", 0xD4B274, 0x58401C),
    "door": (".mmmmM.. .m.m.M.. .m.m.M.. .mmmmM.. .mmmmh.. .mMmMm.. .mMmMm.. .mmmmM..", 0x9C6C34, 0xF0CC58),
    "bed": ("........ ........ hh...... hhhmmmmm hhhmmmmm MMMMMMMM H......H ........", 0xC42630, 0xF2F0EA),
    "boat": ("........ ........ m....h.m mm..h.mm mmmhmmmm MMhMMMMM .hhmmmm. hh......", _TIERS["wooden"], 0x5C4020),
    "brick": (_INGOT, 0xB0523A, 0),
    "clay_ball": (_LUMP, 0xA4ACBC, 0),
    "reeds": ("..m...m. ..m.h.m. m.M.h.M. m.m.H.m. M.m.h.m. m.M.h.M. m.m.H.m. M.M.H.M.", 0x94C85C, 0x6CA840),
    "paper": ("........ ..mmmmm. ..mhhhm. .mmmmmM. .mhhhmM. .mmmmM.. .MMMMM.. ........", 0xF8F6EE, 0xC4C4CC),
    "minecart": ("........ mmmmmmmm mMMMMMMm mmmmmmmM .mmmmmM. .hhMMhh. .hh..hh. ........", 0x9498A0, 0x2C2C30),
}
DIMENSION_ICONS = {  # those of the items of the Nether and the End, in the same form
    "glowstone_dust": (".h....h. ...m.... ..mhm..h .mmmmm.. .mhmmhm. mmmmmmmM .MMMMMM. ........", 0xF4C850, 0xFFFCD8),
    "ender_pearl": ("..MMMM.. .MhhmmM. MhhmmmmM MhmMMmmM MmmMMmmM MmmmmmHM .MmmHHM. ..MMMM..", 0x187C78, 0x78E8D8),
    "blaze_rod": ("......hh .....mmh ....hmM. ...mmH.. ..hmM... .mmH.... hmM..... HH......", 0xFFD030, 0xF08014),
    "ghast_tear": ("....m... ...mm... ...mmh.. ..mmmh.. .mmmmhh. .mmmmhh. ..mhhh.. ........", 0xF0FCFF, 0x88CCDC),
    "gold_nugget": ("........ ........ ...hm... ..hmmm.. ..mmmM.. ...mMM.. ........ ........", 0xFBDC3C, 0xFFFCD0),
    "blaze_powder": ("...m.... ...m..m. .m.mm.m. .mmhmmM. mmhhhmmM mhhhhhmM .MmhhmM. ..MMMM..", 0xF06C14, 0xFFD838),
    "eye_of_ender": ("..MMMM.. .MmmmmM. MmmhhmmM MmmhhmmM MmmhhmmM MmmhhmmM .MmmmmM. ..MMMM..", 0x8CF068, 0x0C1C14),
}


def paint() -> dict[str, Picture]:
    """Return the 16 x 16 icon of every item that is not a block, by item name."""
    tools = {f"{tier}_{tool}": (rows, ink, _HANDLE) for tier, ink in _TIERS.items() for tool, rows in _TOOLS.items()}
    armour = {
        f"{suit}_{piece}": (rows, m, h) for suit, (m, h) in _ARMOUR_COLOURS.items() for piece, rows in _ARMOUR.items()
    }
    icons = _ICONS | DIMENSION_ICONS | tools | armour
    return {name: draw(blank(), rows, scale=2, m=m, h=h) for name, (rows, m, h) in icons.items()}
