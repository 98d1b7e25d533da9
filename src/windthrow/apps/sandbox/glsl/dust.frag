in vec4 puff;

void paint(inout Surface s) {
    vec2 corner = 2.0 * s.uv - 1.0;
    float billow = texture(detail, 0.14 * corner + puff.w).b;
    float cloud = smoothstep(0.0, 0.9, (1.0 - length(corner)) * (0.3 + 1.6 * billow));
    float fade = (1.0 - puff.x) * (1.0 - puff.x);
    float chip = step(abs(corner.x) + 1.8 * abs(corner.y + 0.3 * corner.x), 1.0);
    s.alpha *= mix(min(cloud * fade * mix(0.55, 1.6, puff.z), 1.0), chip, puff.y);
    s.albedo *= 0.75 + 0.5 * billow;
    s.glow = puff.z * fade * fade * cloud * billow * mix(vec3(5.0, 0.9, 0.02), vec3(9.0, 5.5, 0.5), cloud * fade);
}
