// The textures and skins of the fragment stage. With RANDOM_TEXTURES defined, `random_block` and `random_skin` give the
// colours and patterns of sensors/camera/random_textures.py, from the material texels of content/art/materials.py.
#if defined(RANDOM_TEXTURES) && !defined(VERTEX)
uniform usampler2D texture_materials, skin_materials;  // a row for each texture with its mipmaps, and for each skin
layout(std140) uniform Palette {
    uvec4 palette[128];  // each material's 0xRRGGBB
    uint texture_key;
};

vec3 material_colour(uint material) {
    return vec3(uvec3(palette[material >> 2][material & 3u]) >> uvec3(16, 8, 0) & 255u) / 255.0;
}

int pattern(int bits, ivec2 at, int level) {
    int wide = bits >> 13 & 3, high = bits >> 15 & 3, arrangement = bits >> 17 & 7;
    at = (bits & 1 << 20) != 0 ? at.yx : at;
    int u = arrangement >= 4 ? min(at.x, 15 - at.x) : at.x, v = arrangement >= 6 ? min(at.y, 15 - at.y) : at.y;
    int row = (bits >> 21 & 3) == 0 ? 0 : v >> high;
    int column = (u + ((arrangement & 1) != 0 ? v : arrangement == 2 ? (row & 1) << wide >> 1 : 0) & 15) >> wide;
    int noise = int(hash32(uint(bits + (row << 4) + column)) & 3u);
    int tone = (bits >> 23 & 3) == 0 ? (column + row & 1) * 4 - 2 : 2 * noise - 3;
    return level < 4 ? tone * (5 + (bits >> 25 & 3) >> 2 * max(level - min(wide, high), 0)) : 0;
}

vec3 random_texel(uint materials, ivec2 at, int level) {
    uint first = materials & 511u;
    int bits = int(hash32(first * 0x2545F491u + texture_key)), painted = int(materials >> 24) - 128;
    vec3 base = mix(material_colour(first), material_colour(materials >> 9 & 511u), float(materials >> 18 & 63u) / 64.0);
    painted = first < MUTED_MATERIALS ? painted * (2 + (bits >> 27 & 3)) >> 2 : painted;
    return min(base * float(max(128 + painted, 0) * (128 + pattern(bits, at << level & 15, level))) / 16384.0, 1.0);
}

vec3 random_mipmap(vec2 uv, float layer, int level) {
    ivec2 at = clamp(ivec2(16.0 * uv), 0, 15) >> level;
    int index = (0x155 & -(512 >> 2 * level)) + (at.y << 4 - level) + at.x;
    return random_texel(texelFetch(texture_materials, ivec2(index, layer), 0).x, at, level);
}

// Returns the colour of a block's texture or an item's icon, blended between the two mipmaps round `level`.
vec3 random_block(vec2 uv, float layer, float level) {
    return mix(random_mipmap(uv, layer, int(level)), random_mipmap(uv, layer, min(int(level) + 1, 4)), fract(level));
}

vec3 random_skin(ivec2 at, float kind) {
    return random_texel(texelFetch(skin_materials, ivec2(64 * at.y + at.x, kind), 0).x, at, 0);
}
#endif
