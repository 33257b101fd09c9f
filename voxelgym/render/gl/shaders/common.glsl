// Shared by every program. Places are measured from the eye, so that they stay exact far from the origin.
layout(std140) uniform Scene {
    vec4 right;    // w: 1 / the tangent of half the horizontal field of view
    vec4 up;       // w: the same, vertically
    vec4 forward;  // w: the view distance
    vec4 zenith;   // w: daylight, from 0 to 1
    vec4 horizon;  // w: 1 if the eye is in water
    vec4 sun;      // w: 1 to write labels and distances in place of colours
    vec4 clouds;   // the eye, from the corner of their pattern
    vec4 brightness[16];  // by level: of sky light, and of block light
};

const float NEAR = 0.05, FAR = 400.0, FOG_START = 0.6;
const vec3 WATER = vec3(0.16, 0.32, 0.72);

// Upside down, so that rows are read back from the top.
vec4 project(vec3 place) {
    float ahead = dot(place, forward.xyz);
    float depth = (ahead * (FAR + NEAR) - 2.0 * FAR * NEAR) / (FAR - NEAR);
    return vec4(dot(place, right.xyz) * right.w, -dot(place, up.xyz) * up.w, depth, ahead);
}

vec3 haze(float rise) {
    return mix(horizon.rgb, zenith.rgb, clamp(1.56 * rise, 0.0, 1.0));
}

// The colour of what lies before a place, and how much of the place it hides.
vec4 veil(vec3 place) {
    float far = max(length(place), 1e-3);
    if (horizon.w > 0.0) return vec4(WATER * brightness[13].x, min(0.27 + 0.031 * far, 1.0));
    return vec4(haze(place.y / far), clamp((far / forward.w - FOG_START) / (1.0 - FOG_START), 0.0, 1.0));
}

// The brighter of the two lights. Block light is warmer.
vec3 lighting(vec2 levels) {
    ivec2 low = ivec2(min(levels, 14.0));
    float sky = mix(brightness[low.x].x, brightness[low.x + 1].x, levels.x - float(low.x));
    float glow = mix(brightness[low.y].y, brightness[low.y + 1].y, levels.y - float(low.y));
    float warmth = 0.375 * max(glow - sky, 0.0) / glow;
    return max(sky, glow) * vec3(1.0, 1.0 - 0.5 * warmth, 1.0 - warmth);
}

// As in sim/rng.py, so that cracks, clouds and stars are where the ray caster has them.
uint scramble(uint bits) {
    bits = (bits ^ (bits >> 16u)) * 0x21F0AAADu;
    bits = (bits ^ (bits >> 15u)) * 0x735A2D97u;
    return bits ^ (bits >> 15u);
}
