"""Item icons, drawn on an 8 x 8 grid."""

from voxelgym.content.art.brush import Picture, blank, draw

_HANDLE = 0x8A6434
_TIERS = {"wooden": 0xB48E56, "stone": 0x8E8E90, "iron": 0xE2E4E8, "diamond": 0x58EEE6, "golden": 0xFBDC3C}
_TOOLS = {
    "sword": "......mm .....mmM ....mmM. .M.mmM.. ..MmM... ..hM.... .h..M... H.......",
    "shovel": ".....mm. ....mmmm ....mmmM ....hMM. ...h.... ..h..... .h...... H.......",
    "pickaxe": "..mmmm.. .M...mm. .....hmm ....h..m ...h...m ..h....M .h....M. H.......",
    "axe": "...mm... ..mmmm.. ..MmmhM. ...MhM.. ...h.... ..h..... .h...... H.......",
    "hoe": "..mmm... ...Mmmm. .....hM. ....h... ...h.... ..h..... .h...... H.......",
}
_LUMP = "........ ...mmm.. ..mmmmm. .mmmMmm. .mmmmmM. .mMmmMM. ..MMMM.. ........"
_INGOT = "........ ........ ...mmmm. .mmmmmmm mmmmmmMM MmmMMMM. .MMMM... ........"
_MEAT = "........ ...mmmm. ..mmhmmm .mmmmhmM .mmmmmM. .mmmMM.. hhMM.... hh......"
_ICONS = {  # the pattern, its main ink m and its second ink h
    "apple": ("....h... ...h.... .mmmmmm. mmmmmmmM mmmmmmmM mmmmmmMM .mmmmMM. ..MM.M..", 0xDE2A2A, _HANDLE),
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
}


def paint() -> dict[str, Picture]:
    tools = {f"{tier}_{tool}": (rows, ink, _HANDLE) for tier, ink in _TIERS.items() for tool, rows in _TOOLS.items()}
    return {name: draw(blank(), rows, scale=2, m=m, h=h) for name, (rows, m, h) in (_ICONS | tools).items()}
