// One instance is one box: see outlook.py.
const int SKIN = 0, BLOCK = 1, ICON = 2, CHIP = 3;
const int WEST = 0, EAST = 1, BOTTOM = 2, TOP = 3, NORTH = 4, SOUTH = 5;

#ifdef VERTEX
in vec3 corner, edge_x, edge_y, edge_z, style, look, size, light, dye, flush;
out vec3 place, tint;
out vec2 spot;
out vec4 fog, blush;
flat out vec4 region;  // of the skin, in texels
flat out vec3 source;  // the covering, the layer and the label

const float SHADES[6] = float[6](0.65, 0.65, 0.55, 1.0, 0.82, 0.82);
const int CORNERS[6] = int[6](0, 1, 2, 0, 2, 3);

vec4 unfolded(int face) {
    float wide = size.x, high = size.y, deep = size.z;
    if (face >> 1 == 1) return vec4(deep + (face == TOP ? 0.0 : wide), 0.0, wide, deep);
    if (face < BOTTOM) return vec4(face == WEST ? 0.0 : deep + wide, deep, deep, high);
    return vec4(face == SOUTH ? deep : 2.0 * deep + wide, deep, wide, high);
}

void main() {
    int face = gl_VertexID / 6, number = CORNERS[gl_VertexID % 6], axis = face >> 1, covering = int(style.x);
    int first = (axis + 2 - (face & 1)) % 3, second = (axis + 1 + (face & 1)) % 3;
    int highs = (face & 1) << axis | ((number + 1) >> 1 & 1) << first | (number >> 1) << second;
    vec3 point = vec3(highs & 1, highs >> 1 & 1, highs >> 2);
    float across = axis == 0 ? point.z : point.x;
    bool mirrored = (face == EAST || face == NORTH) && covering != ICON;
    spot = vec2(mirrored ? 1.0 - across : across, axis == 1 ? point.z : 1.0 - point.y);
    region = unfolded(face) + vec4(look.yz, 0.0, 0.0);
    source = vec3(style.x, covering != BLOCK || axis != 1 ? look.x : face == TOP ? look.y : look.z, style.y);
    place = corner + point.x * edge_x + point.y * edge_y + point.z * edge_z;
    tint = lighting(light.xy) * dye * SHADES[face];
    fog = veil(place);
    blush = vec4(flush, style.z);
    gl_Position = covering == ICON && axis != 2 ? vec4(0.0) : project(place);
}
#else
uniform sampler2DArray textures, skins;
in vec3 place, tint;
in vec2 spot;
in vec4 fog, blush;
flat in vec4 region;
flat in vec3 source;
out vec4 colour;

void main() {
    int covering = int(source.x);
    vec2 on_skin = region.xy + clamp(spot * region.zw, vec2(0.5), region.zw - 0.5);
    vec4 texel = covering == SKIN ? texelFetch(skins, ivec3(on_skin, source.y), 0)
        : textureLod(textures, vec3(spot, source.y), covering == CHIP ? 4.0 : 0.0);
    if (texel.a < 0.375 && covering != CHIP) discard;
    vec3 seen = mix(mix(texel.rgb * tint, blush.rgb, blush.a), fog.rgb, fog.a);
    colour = sun.w > 0.0 ? vec4(source.z, length(place), 0.0, 1.0) : vec4(seen, 1.0);
}
#endif
