// Uniforms, projection, fog and lighting. resources.py puts this before each of the other shaders, and compiles the
// result twice: with VERTEX defined for the vertex stage, and without for the fragment stage.
// Positions are in blocks from the eye, so that they stay exact far from the origin.
layout(std140) uniform Scene {
    vec4 right;    // w: 1 / the tangent of half the horizontal field of view
    vec4 up;       // w: the same, vertically
    vec4 forward;  // w: the view distance
    vec4 zenith;   // w: daylight, from 0 to 1
    vec4 horizon;  // w: 1 if the eye is in water
    vec4 sun;      // w: 1 to write labels and distances in place of colours
    vec4 clouds;   // in cloud cells. xz: the eye's position in the cloud pattern; y: the clouds' height over the eye
    vec4 cloud;    // their colour by day. w: the chance of a patch of them, out of 256
    vec4 water;    // its colour from inside
    vec4 portal;   // the tint of all that is seen from inside one. w: its weight, or 0 if the eye is in none
    vec4 brightness[16];  // by light level, from 0 to 1. x: of sky light; y: of block light
};

const float NEAR = 0.05, FAR = 400.0, FOG_START = 0.6;

// Returns the clip coordinates of a position. The picture is upside down, so that rows are read back from the top.
vec4 project(vec3 position) {
    float ahead = dot(position, forward.xyz);
    float depth = (ahead * (FAR + NEAR) - 2.0 * FAR * NEAR) / (FAR - NEAR);
    return vec4(dot(position, right.xyz) * right.w, -dot(position, up.xyz) * up.w, depth, ahead);
}

// Returns the plain sky's colour, which is also the fog's, for a direction whose y component is `rise`.
vec3 sky_gradient(float rise) {
    return mix(horizon.rgb, zenith.rgb, clamp(1.56 * rise, 0.0, 1.0));
}

// Returns the colour (rgb) and opacity (a) of the fog, or the water, between the eye and a position.
vec4 fog_at(vec3 position) {
    float far = max(length(position), 1e-3);
    if (horizon.w > 0.0) return vec4(water.rgb * brightness[13].x, min(0.27 + 0.031 * far, 1.0));
    return vec4(sky_gradient(position.y / far), clamp((far / forward.w - FOG_START) / (1.0 - FOG_START), 0.0, 1.0));
}

// Returns the light's colour for levels of sky light (x) and block light (y): the brighter one. Block light is warmer.
vec3 lighting(vec2 levels) {
    ivec2 low = ivec2(min(levels, 14.0));
    float sky = mix(brightness[low.x].x, brightness[low.x + 1].x, levels.x - float(low.x));
    float block = mix(brightness[low.y].y, brightness[low.y + 1].y, levels.y - float(low.y));
    float warmth = 0.375 * max(block - sky, 0.0) / block;
    return max(sky, block) * vec3(1.0, 1.0 - 0.5 * warmth, 1.0 - warmth);
}

// Returns a finished colour, tinted if the eye is in a portal.
vec3 through_portal(vec3 colour) {
    return mix(colour, portal.rgb, portal.w);
}

// The same hash as in sim/rng.py, so that cracks, clouds and stars are where the ray caster has them.
uint hash32(uint bits) {
    bits = (bits ^ (bits >> 16u)) * 0x21F0AAADu;
    bits = (bits ^ (bits >> 15u)) * 0x735A2D97u;
    return bits ^ (bits >> 15u);
}
