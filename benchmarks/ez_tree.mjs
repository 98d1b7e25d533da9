// Times ez-tree's "Oak Large", and prints its shortest build as JSON.
// ez-tree loads its textures on import, so node gets a document whose images never arrive.
globalThis.document = { createElementNS: () => ({ addEventListener() {} }) };
const { Tree } = await import("@dgreenheck/ez-tree");

const tree = new Tree();
tree.loadPreset("Oak Large");
let seconds = Infinity;
for (let run = 0; run < Number(process.argv[2]); run++) {
  const start = performance.now();
  tree.generate();
  seconds = Math.min(seconds, (performance.now() - start) / 1000);
}
const corners = tree.branchesMesh.geometry.index.count + tree.leavesMesh.geometry.index.count;
console.log(JSON.stringify({ seconds, triangles: corners / 3 }));
