// One square of plants repeats over the land, and each is drawn at its place nearest the eye.
// A vertex holds that place in xz and a draw in y; uv is its corner of the card.

uniform sampler2D land;   // (height, metres from the road, woods, upright part of the normal)
uniform vec4 spans;       // metres across: the square, all of `land`, one of its texels

void move(inout Vertex v) {
    float draw = v.position.y;
    vec2 away = mod(v.position.xz - wt_eye.xz + 0.5 * spans.x, spans.x) - 0.5 * spans.x;
    vec2 at = wt_eye.xz + away;
    vec4 here = textureLod(land, (at + 0.5 * spans.z) / spans.y, 0.0);
    float clump = textureLod(detail, at / 31.0, 0.0).b;

    float kind = 0.0;
    if (draw > 0.9 && clump > 0.56) kind = 1.0;
    if (draw > 0.92 && clump < 0.36) kind = 2.0;
    if (draw < 0.3 * here.z) kind = 3.0;
    float size = (0.6 + 0.6 * fract(draw * 17.0)) * (kind == 3.0 ? 1.5 : 1.0 - 0.6 * here.z)
               * smoothstep(1.4, 2.6, abs(here.y) + draw) * step(0.4, here.x) * step(0.83, here.w)
               * (1.0 - smoothstep(0.3, 0.5, length(away) / spans.x + 0.1 * fract(draw * 7.0)));
    float tall = size * (kind == 0.0 ? 0.14 + 0.42 * clump : 0.55);

    vec2 across = normalize(vec2(-away.y, away.x) + 1e-4);
    vec2 bow = wind_at(at.xxy).xz * (0.04 + 0.025 * sin(2.3 * wt_drift.z + 40.0 * draw));
    at += across * (v.uv.x - 0.5) * 0.8 * size + bow * tall * v.uv.y;
    v.position = vec3(at.x, here.x - 0.03 + tall * v.uv.y, at.y);
    v.color = vec4(turf_color(at, 0.6 * here.z) * (1.9 + 0.4 * fract(draw * 29.0)), 1.0);
    v.uv.xy = vec2((kind + v.uv.x) / 4.0, 0.01 + 0.98 * v.uv.y);
}
