// A picture's ground: a pool of light about the subject. Its UVs are in viewing distances.

void paint(inout Surface surface) {
    float away = dot(surface.uv, surface.uv);
    surface.albedo *= mix(1.0, 0.5, away / (away + 0.22));
}
