// Times three-pinata on a mesh given as JSON on standard input: node three_pinata.mjs PIECES
import { readFileSync } from "node:fs";
import * as THREE from "three";
import { DestructibleMesh, FractureOptions } from "@dgreenheck/three-pinata";

const { positions, normals, uvs, triangles } = JSON.parse(readFileSync(0, "utf8"));
const geometry = new THREE.BufferGeometry();
geometry.setAttribute("position", new THREE.Float32BufferAttribute(positions, 3));
geometry.setAttribute("normal", new THREE.Float32BufferAttribute(normals, 3));
geometry.setAttribute("uv", new THREE.Float32BufferAttribute(uvs, 2));
geometry.setIndex(triangles);

const report = console.log;
console.log = console.warn = () => {};
const seconds = {};
for (const [pattern, fractureMethod] of [["planes", "simple"], ["voronoi", "voronoi"]]) {
  const material = new THREE.MeshBasicMaterial();
  const options = { fractureMethod, fragmentCount: Number(process.argv[2]), seed: 1 };
  const start = performance.now();
  new DestructibleMesh(geometry, material, material).fracture(new FractureOptions(options));
  seconds[pattern] = (performance.now() - start) / 1000;
}
report(JSON.stringify(seconds));
