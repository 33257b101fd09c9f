// Draws entities, the hand and particles as instanced boxes of 36 vertices. The attributes are the fields of
// `BoxInstance`, and the first constants are `Texturing`: both are in frame_setup.py.
const int SKIN = 0, BLOCK = 1, ICON = 2, PARTICLE = 3, DYED = 4, TINTED = 5;
const int WEST = 0, EAST = 1, BOTTOM = 2, TOP = 3, NORTH = 4, SOUTH = 5;

#ifdef VERTEX
in vec3 corner, edge_x, edge_y, edge_z, style, texture_ids, size, light, dye, overlay;
out vec3 position, tint;
out vec2 uv;
out vec4 fog, overlay_and_weight;
flat out vec4 region;  // of the skin, in texels
flat out float is_large;  // and glows: its fog is found for each pixel, and it may reach beyond the view distance
flat out vec3 source;  // the Texturing, the layer of the texture array, and the segmentation label

const float SHADES[6] = float[6](0.65, 0.65, 0.55, 1.0, 0.82, 0.82);
const int CORNERS[6] = int[6](0, 1, 2, 0, 2, 3);

// Returns a face's left, top, width and height in the unfolded box on a skin, in texels.
vec4 unfolded(int face) {
    float width = size.x, height = size.y, depth = size.z;
    if (face >> 1 == 1) return vec4(depth + (face == TOP ? 0.0 : width), 0.0, width, depth);
    if (face < BOTTOM) return vec4(face == WEST ? 0.0 : depth + width, depth, depth, height);
    return vec4(face == SOUTH ? depth : 2.0 * depth + width, depth, width, height);
}

void main() {
    int face = gl_VertexID / 6, number = CORNERS[gl_VertexID % 6], axis = face >> 1, texturing = int(style.x);
    int first = (axis + 2 - (face & 1)) % 3, second = (axis + 1 + (face & 1)) % 3;
    int highs = (face & 1) << axis | ((number + 1) >> 1 & 1) << first | (number >> 1) << second;
    vec3 point = vec3(highs & 1, highs >> 1 & 1, highs >> 2);
    float across = axis == 0 ? point.z : point.x;
    bool mirrored = (face == EAST || face == NORTH) && texturing != ICON;
    uv = vec2(mirrored ? 1.0 - across : across, axis == 1 ? point.z : 1.0 - point.y);
    region = unfolded(face) + vec4(texture_ids.yz, 0.0, 0.0);
    bool is_block = texturing == BLOCK || texturing == TINTED;
    float layer = !is_block || axis != 1 ? texture_ids.x : face == TOP ? texture_ids.y : texture_ids.z;
    source = vec3(style.x, layer, style.y);
    position = corner + point.x * edge_x + point.y * edge_y + point.z * edge_z;
    is_large = light.z;
    tint = (is_large > 0.0 ? vec3(1.0) : lighting(light.xy)) * dye * SHADES[face];
    fog = fog_at(position);
    overlay_and_weight = vec4(overlay, style.z);
    gl_Position = texturing == ICON && axis != 2 ? vec4(0.0) : project(position);
}
#else
uniform sampler2DArray textures, skins;
in vec3 position, tint;
in vec2 uv;
in vec4 fog, overlay_and_weight;
flat in vec4 region;
flat in float is_large;
flat in vec3 source;
out vec4 colour;

void main() {
    int texturing = int(source.x);
    vec2 on_skin = region.xy + clamp(uv * region.zw, vec2(0.5), region.zw - 0.5);
    vec4 texel = texturing == SKIN || texturing == DYED ? texelFetch(skins, ivec3(on_skin, source.y), 0)
        : textureLod(textures, vec3(uv, source.y), texturing == PARTICLE ? 4.0 : 0.0);
    if (texel.a < 0.375 && texturing != PARTICLE) discard;
    if (texturing == TINTED && texel.g > texel.r) texel.rgb = min(texel.rgb * overlay_and_weight.rgb, 1.0);
#ifdef RANDOM_TEXTURES
    if (texturing == SKIN) texel.rgb = random_skin(ivec2(on_skin), source.y);
    else if (texturing != DYED) texel.rgb = random_mipmap(uv, source.y, texturing == PARTICLE ? 4 : 0);
#endif
    if (is_large > 0.0 && length(position) > forward.w) discard;
    vec4 haze = is_large > 0.0 ? fog_at(position) : fog;
    vec3 shaded = mix(mix(texel.rgb * tint, overlay_and_weight.rgb, overlay_and_weight.a), haze.rgb, haze.a);
    colour = sun.w > 0.0 ? vec4(source.z, length(position), 0.0, 1.0) : vec4(through_portal(shaded), 1.0);
}
#endif
