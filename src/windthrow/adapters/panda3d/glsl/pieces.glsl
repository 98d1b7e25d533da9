// Rigid pieces in one draw: each vertex names a slot of the transform texture.

in float wt_slot;
uniform sampler2D wt_poses;  // two texels a slot: position and scale, then rotation

void move(inout Vertex vertex) {
    int slot = int(wt_slot + 0.5);
    vec4 place = fetch(wt_poses, 2 * slot);
    vec4 turn = fetch(wt_poses, 2 * slot + 1);
    vertex.position = place.xyz + place.w * rotate(turn, vertex.position);
    vertex.normal = rotate(turn, vertex.normal);
}
