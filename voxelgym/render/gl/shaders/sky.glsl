// Fills what nothing else has covered, as sensors/camera/sky.py does.
#ifdef VERTEX
out vec3 ray;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    ray = forward.xyz + corner.x / right.w * right.xyz - corner.y / up.w * up.xyz;
    gl_Position = vec4(corner, 1.0, 1.0);
}
#else
uniform uvec4 keys;  // the world's two, and the Purpose of clouds and of stars
in vec3 ray;
out vec4 colour;

uint cell_bits(uint purpose, vec3 cell) {
    uvec3 parts = uvec3(ivec3(floor(cell))) * uvec3(0x2545F491u, 0x5851F42Du, 0x14057B7Fu);
    return scramble((scramble(keys.x + purpose * 0x3C6EF372u + parts.x) ^ keys.y) + parts.y + parts.z);
}

vec3 with_lights(vec3 way, vec3 sky) {
    float towards = dot(way, sun.xyz), across = way.y * sun.x - way.x * sun.y;
    float off_centre = max(abs(across), abs(way.z));
    if (towards > 0.0 && off_centre < 0.14) {
        return off_centre < 0.08 ? vec3(1.0, 0.98, 0.85) : mix(sky, vec3(1.0, 0.95, 0.69), 8.6 * (0.14 - off_centre));
    }
    bool moon = towards < 0.0 && off_centre < 0.06;
    uint roll = cell_bits(keys.w, moon ? vec3(across * 50.0, 99.0, way.z * 50.0) : vec3(towards, across, way.z) * 150.0);
    if (moon) return (roll & 3u) == 0u ? vec3(0.66, 0.69, 0.77) : vec3(0.89, 0.91, 0.96);
    return zenith.w < 0.5 && float(roll) < 0.004 * 4294967296.0 ? mix(sky, vec3(1.0), 0.78 - zenith.w) : sky;
}

void main() {
    vec3 way = normalize(ray), sky = haze(way.y);
    if (horizon.b > 0.0) {  // and not deep in a cave
        sky = mix(sky, with_lights(way, sky), clamp(16.0 * way.y, 0.0, 1.0));
        vec2 cell = floor(clouds.xz + way.xz * clouds.y / max(way.y, 0.01));
        bool in_bank = (cell_bits(keys.z, vec3((cell.x + 0.5) / 3.0, 1.0, cell.y / 2.0)) & 255u) < 90u;
        if (clouds.y > 0.0 && in_bank && (cell_bits(keys.z, vec3(cell.x, 0.0, cell.y)) & 3u) != 0u) {
            sky = mix(sky, mix(vec3(0.11, 0.125, 0.19), vec3(1.0), zenith.w), clamp(3.5 * (way.y - 0.1), 0.0, 0.82));
        }
    }
    colour = vec4(horizon.w > 0.0 ? mix(sky, WATER * brightness[13].x, 0.8) : sky, 1.0);
}
#endif
