// Draws the quads of one section's mesh. The attributes are the fields of `Vertex`, in mesher.py.
#ifdef VERTEX
uniform vec3 corner;  // of the section, from the eye
in ivec4 position_and_texture;
in vec4 uv_and_light;
in vec2 shade_and_label;
in vec4 biome_bgr;
out vec3 position, tint;
out vec2 uv;
out vec4 fog;
flat out vec2 texture_and_label;
flat out vec3 biome_tint;

void main() {
    position = corner + vec3(position_and_texture.xyz) / 256.0;
    uv = uv_and_light.xy;
    tint = lighting(15.0 * uv_and_light.zw) * shade_and_label.x;
    fog = fog_at(position);
    texture_and_label = vec2(position_and_texture.w, floor(255.0 * shade_and_label.y + 0.5));
    biome_tint = biome_bgr.zyx * (255.0 / 128.0);
    gl_Position = project(position);
}
#else
uniform sampler2DArray textures;
uniform float opacity;
uniform vec3 cut_low, cut_high;  // the corners of a box in which nothing is drawn, which is usually empty
uniform int dig_count;
uniform vec4 digs[8];  // for each block that is being dug: its corner, and the progress
uniform float dug_labels[8];  // and its block id
in vec3 position, tint;
in vec2 uv;
in vec4 fog;
flat in vec2 texture_and_label;
flat in vec3 biome_tint;
out vec4 colour;

const float CRACK_SHADE = 100.0 / 256.0, PORTAL = 90.0;  // the second is a block id

// The same pattern as in sensors/camera/surfaces.py.
bool is_crack(float progress) {
    ivec2 texel = min(ivec2(16.0 * uv), 15);
    vec2 from_middle = abs(vec2(texel) - 7.5);
    return from_middle.x + from_middle.y < 2.0 + 13.0 * progress && (hash32(uint(texel.x * 16 + texel.y + 1)) & 7u) < 3u;
}

// Returns the factor that darkens this fragment if it lies on a crack, and otherwise 1.
float crack_shade() {
    for (int dig = 0; dig < dig_count; dig++) {
        bool inside = all(lessThan(abs(position - digs[dig].xyz - 0.5), vec3(0.501)));
        if (inside && dug_labels[dig] == texture_and_label.y && is_crack(digs[dig].w)) return CRACK_SHADE;
    }
    return 1.0;
}

void main() {
    vec4 texel = texture(textures, vec3(uv, texture_and_label.x));
    if (texel.g > texel.r) texel.rgb = min(texel.rgb * biome_tint, 1.0);  // and not the dirt under grass
#ifdef RANDOM_TEXTURES
    float footprint = 16.0 * max(length(dFdx(uv)), length(dFdy(uv)));
    texel.rgb = random_block(uv, texture_and_label.x, clamp(log2(footprint), 0.0, 4.0));
#endif
    float far = length(position);
    if (texel.a < 0.375 || far > forward.w || (portal.w > 0.0 && texture_and_label.y == PORTAL)) discard;
    if (all(greaterThan(position, cut_low)) && all(lessThan(position, cut_high))) discard;
    vec3 shaded = mix(texel.rgb * tint * crack_shade(), fog.rgb, fog.a);
    colour = sun.w > 0.0 ? vec4(texture_and_label.y, far, 0.0, 1.0) : vec4(through_portal(shaded), min(opacity + far / 160.0, 1.0));
}
#endif
