"""Procedural art: every texture, icon and entity skin is painted by code.

- `blocks`, `biome_blocks`, `dimension_blocks`, `cutouts` and `furnishings`: block textures.
- `items`, `skins`, `dimension_skins` and `hud_icons`: item icons, entity skins, and the heads-up display's icons.
- `hud`: the rest of that display: its hotbar, meters and digits.
- `brush`: the drawing helpers that they share.
- `atlas`: pack the textures and skins into arrays for the renderers.
- `materials`: sort their texels into the materials that random textures recolour.
"""
