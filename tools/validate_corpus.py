"""Bake every model in a corpus with both main patterns, and run the Khronos validator on each.

python -m tools.validate_corpus FOLDER [SEED]
"""

import json
import sys
import tempfile
from pathlib import Path

import windthrow as wt
from tests.gltf import validator_errors


def main(corpus: Path, seed: int = 0) -> int:
    names = json.loads((corpus / "expected.json").read_text("utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        outputs = []
        for name in names:
            mesh = wt.read_mesh(corpus / name)
            for pattern in ("voronoi", "planes"):
                outputs.append(Path(folder, f"{name.replace('/', '-')}.{pattern}.glb"))
                wt.write_bake(wt.fracture.bake(mesh, seed=seed, pattern=pattern), outputs[-1])
        errors = validator_errors(*outputs)
    print(*errors[:50], f"{len(errors)} validator errors in {len(outputs)} bakes", sep="\n")
    return 1 if errors or not outputs else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *map(int, sys.argv[2:])))
