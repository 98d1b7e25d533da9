uniform sampler2D plants;

// Grey texels take the colour of the turf, and petals keep their own.
void paint(inout Surface s) {
    vec4 texel = texture(plants, s.uv, -0.5);
    float petal = smoothstep(0.02, 0.12, abs(texel.r - texel.b));
    s.albedo = texel.rgb * texel.rgb * mix(s.albedo, vec3(0.8), petal);
    s.alpha = texel.a;
    s.normal = s.face = vec3(0.0, 1.0, 0.0);
}
