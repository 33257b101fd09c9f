// The sky, with its sun, moon, stars and clouds, as in sensors/camera/sky.py. It is one triangle over the whole
// viewport at the far plane, so it fills only the pixels that nothing else has covered.
#ifdef VERTEX
out vec3 ray;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    ray = forward.xyz + corner.x / right.w * right.xyz - corner.y / up.w * up.xyz;
    gl_Position = vec4(corner, 1.0, 1.0);
}
#else
uniform uvec4 keys;  // xy: the world's two random keys; z and w: the RngStream of clouds and of stars
in vec3 ray;
out vec4 colour;

// Returns 32 random bits for a cell, as `rng_cell` in sim/rng.py does.
uint rng_cell(uint stream, vec3 cell) {
    uvec3 parts = uvec3(ivec3(floor(cell))) * uvec3(0x2545F491u, 0x5851F42Du, 0x14057B7Fu);
    return hash32((hash32(keys.x + stream * 0x3C6EF372u + parts.x) ^ keys.y) + parts.y + parts.z);
}

// Returns the sky's colour with the sun, the moon or a star drawn over it, if one lies in this direction.
vec3 draw_sun_moon_stars(vec3 direction, vec3 sky) {
    float towards = dot(direction, sun.xyz), across = direction.y * sun.x - direction.x * sun.y;
    float off_centre = max(abs(across), abs(direction.z));
    if (towards > 0.0 && off_centre < 0.14) {
        return off_centre < 0.08 ? vec3(1.0, 0.98, 0.85) : mix(sky, vec3(1.0, 0.95, 0.69), 8.6 * (0.14 - off_centre));
    }
    bool moon = towards < 0.0 && off_centre < 0.06;
    uint bits = rng_cell(keys.w, moon ? vec3(across * 50.0, 99.0, direction.z * 50.0) : vec3(towards, across, direction.z) * 150.0);
    if (moon) return (bits & 3u) == 0u ? vec3(0.66, 0.69, 0.77) : vec3(0.89, 0.91, 0.96);
    return zenith.w < 0.5 && float(bits) < 0.004 * 4294967296.0 ? mix(sky, vec3(1.0), 0.78 - zenith.w) : sky;
}

void main() {
    vec3 direction = normalize(ray), sky = sky_gradient(direction.y);
    if (horizon.b > 0.0) {  // deep in a cave the horizon is black, and the sky stays empty
        sky = mix(sky, draw_sun_moon_stars(direction, sky), clamp(16.0 * direction.y, 0.0, 1.0));
        vec2 cell = floor(clouds.xz + direction.xz * clouds.y / max(direction.y, 0.01));
        bool in_bank = (rng_cell(keys.z, vec3((cell.x + 0.5) / 3.0, 1.0, cell.y / 2.0)) & 255u) < uint(cloud.w);
        if (clouds.y > 0.0 && in_bank && (rng_cell(keys.z, vec3(cell.x, 0.0, cell.y)) & 3u) != 0u) {
            sky = mix(sky, mix(vec3(0.11, 0.125, 0.19), cloud.rgb, zenith.w), clamp(3.5 * (direction.y - 0.1), 0.0, 0.82));
        }
    }
    colour = vec4(horizon.w > 0.0 ? mix(sky, water.rgb * brightness[13].x, 0.8) : through_portal(sky), 1.0);
}
#endif
