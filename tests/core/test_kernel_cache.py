import shutil

from tests.support import ROOT, run_python

USE_A_KERNEL = """
import numpy as np
from windthrow.core.kernel import on_first_compile
from windthrow.geometry.clip import heights_over
with on_first_compile(lambda: print("compiled", end=" ")):
    print(heights_over(np.ones((1, 3)), np.array([[1.0, 2.0, 3.0, 0.0]]), 0)[0])
"""


def test_a_kernel_compiles_once_and_again_when_a_helper_elsewhere_changes(tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    setting = {"PYTHONPATH": str(tmp_path / "src"), "WINDTHROW_CACHE": str(tmp_path / "cache")}
    assert run_python(USE_A_KERNEL, **setting) == "compiled 6.0"
    assert run_python(USE_A_KERNEL, **setting) == "6.0"
    vectors = tmp_path / "src" / "windthrow" / "geometry" / "vectors.py"
    vectors.write_text(vectors.read_text().replace("return a[0] * b[0] +", "return 10 +"))
    assert run_python(USE_A_KERNEL, **setting) == "compiled 15.0"


def test_kernels_run_with_nowhere_to_cache(tmp_path):
    (tmp_path / "file").touch()
    assert run_python(USE_A_KERNEL, WINDTHROW_CACHE=str(tmp_path / "file")) == "compiled 6.0"


def test_the_plain_python_packages_leave_numba_unloaded():
    code = "import sys, windthrow as wt; wt.boxes, wt.schedule, wt.streaming; print(*sys.modules)"
    assert "numba" not in run_python(code).split()


def test_after_warmup_nothing_common_compiles():
    code = """
import windthrow as wt
from windthrow.apps import scenes
from windthrow.cli.app import run
from numba.core.dispatcher import Dispatcher

assert run(["warmup"]) == 0
Dispatcher.compile = lambda self, _: print("needs", self.__name__) or 1 / 0
for pattern in wt.fracture.PATTERNS:
    wall = wt.fracture.Breakable(wt.fracture.bake(scenes.wall(), 20, pattern=pattern))
wall.hit(wt.fracture.Blast(at=(0, 1, 0), radius=2, damage=10))
wall.settle()
wt.trees.Tree("oak").at(9).meshes()
"""
    assert run_python(code).startswith("Ready")
