"""Install windthrow outside the checkout, from a wheel and from a git URL, and use it.

python -m tools.check_install           borrows this Python's packages and compiled kernels
python -m tools.check_install --fresh   downloads and compiles everything, as a new user does

The wheel gets every extra. The git URL, which gives the last commit, gets none: there the demo
must do what it can and say what to install, and with --fresh that advice is followed.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from pathlib import Path

from numba.core.caching import UserProvidedCacheLocator

from windthrow.core.kernel import cache_root

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "src" / "windthrow"
ENGINES = ("panda3d", "rapier3d", "direct")
BARE_DEMO = {"tower.glb"}
WHOLE_DEMO = {"tower.glb", "tower.png", "collapse.glb", "collapse.gif"}
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


class Home:
    """An empty folder with a Python environment of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.programs = folder, folder / "env" / "bin"
        self.packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "env"}))
        self.variables = os.environ | {"WINDTHROW_CACHE": str(folder / "cache"), "PYTHONPATH": ""}

    def install(self, requirement: str, fresh: bool, without: tuple[str, ...] = ()) -> None:
        venv.create(self.folder / "env", with_pip=fresh, symlinks=True)
        if not fresh:
            self._borrow_packages(without)
            self._borrow_kernels()
        offline = [] if fresh else ["--no-index", "--no-deps", "--no-build-isolation"]
        self.run(self.programs / "python", "-m", "pip", "install", "-q", *offline, requirement)
        if not (self.packages / "windthrow" / "__init__.py").exists():
            sys.exit(f"{requirement} was not installed")

    def run(self, *command: str | Path) -> str:
        """What the command says on standard error."""
        result = subprocess.run(
            command, cwd=self.folder, env=self.variables, stderr=subprocess.PIPE, text=True
        )
        if result.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
        return result.stderr

    def expect(self, arguments: str, files: set[str]) -> str:
        """Run a windthrow command that must write just these files into `out`."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        said = self.run(self.programs / "windthrow", *arguments.split())
        if (found := {path.name for path in self.folder.glob("out/[!.]*")}) != files:
            sys.exit(f"windthrow {arguments} wrote {found}, not {files}:\n{said}")
        return said

    def bake(self) -> None:
        (self.folder / "models").mkdir()
        (self.folder / "models" / "spike.obj").write_text(TETRAHEDRON)
        self.expect("bake models/spike.obj -o out/one.glb", {"one.glb"})
        self.expect("bake models -o out", {"spike.glb"})

    def _borrow_packages(self, without: tuple[str, ...]) -> None:
        for entry in Path(sysconfig.get_path("purelib")).iterdir():
            if not any(name in entry.name.lower() for name in ("windthrow", *without)):
                (self.packages / entry.name).symlink_to(entry)

    def _borrow_kernels(self) -> None:
        """numba files a kernel under the folder of its source, and checks that source's content."""
        filed_as = UserProvidedCacheLocator.get_suitable_cache_subpath
        for source in PACKAGE.rglob("__init__.py") if (root := cache_root()) else ():
            installed = self.packages / source.relative_to(PACKAGE.parent)
            for kernels in root.glob(f"*/{filed_as(source)}"):
                copy = self.folder / "cache" / kernels.parent.name / filed_as(installed)
                shutil.copytree(kernels, copy)


def check_wheel(home: Home, fresh: bool) -> None:
    build = [sys.executable, "-m", "build", "--outdir", home.folder, ROOT]  # by way of the sdist
    subprocess.run(build + ["--no-isolation"] * (not fresh), check=True, capture_output=True)
    (wheel,) = home.folder.glob("*.whl")
    sources = [path for path in PACKAGE.rglob("*.*") if "__pycache__" not in path.parts]
    wanted = {path.relative_to(PACKAGE.parent).as_posix() for path in sources}
    if missing := wanted - set(zipfile.ZipFile(wheel).namelist()):
        sys.exit(f"the wheel lacks {sorted(missing)}")
    home.install(f"{wheel}[all]", fresh)
    home.expect("demo -o out", WHOLE_DEMO)
    home.bake()


def check_git(home: Home, fresh: bool) -> None:
    home.install(f"git+{ROOT.as_uri()}", fresh, without=ENGINES)
    said = home.expect("demo -o out", BARE_DEMO)
    advice = re.findall(r"run: (.*pip install .*)", said)
    if len(advice) != 2 or not all(str(home.programs) in command for command in advice):
        sys.exit(f"the demo did not say how to install both engines:\n{said}")
    home.bake()
    if fresh:
        for command in advice:
            home.run("sh", "-c", command)
        home.expect("demo -o out", WHOLE_DEMO)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fresh", action="store_true")
    fresh = parser.parse_args().fresh
    for check in (check_wheel, check_git):
        with tempfile.TemporaryDirectory() as folder:
            check(Home(Path(folder).resolve()), fresh)
    print("Installed from a wheel and from a git URL; demo and bake run in both.")


if __name__ == "__main__":
    main()
