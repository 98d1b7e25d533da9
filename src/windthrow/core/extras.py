"""The command that installs an extra.

It names the extra's own requirements. Unlike a path, that works however windthrow was installed,
and unlike `windthrow[extra]` it cannot fetch someone else's package of that name.
"""

import os
import shlex
import shutil
import sys
from importlib.util import find_spec

# As in pyproject.toml; a test compares them.
EXTRAS = {
    "physics": ["rapier3d>=0.36,<0.37"],
    "panda3d": ["panda3d>=1.10.14,<1.11"],
    "2d": ["pygame-ce>=2.5.3", "pygame_gui>=0.6.14,<0.7", "pymunk>=6.9", "zstandard>=0.22"],
    "trimesh": ["trimesh>=4.4"],
    "cluster": ["dask[distributed]>=2024.8"],
}


def install_command(extras: str) -> str:
    """What to type to add `extras`, such as "physics,panda3d", to this very Python."""
    if os.name == "nt":
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    else:
        python = shlex.quote(sys.executable)
    wanted = " ".join(f'"{need}"' for extra in extras.split(",") for need in EXTRAS[extra])
    if find_spec("pip"):
        return f"{python} -m pip install {wanted}"
    if shutil.which("uv"):  # its environments have no pip
        return f"uv pip install --python {python} {wanted}"
    return f"{python} -m ensurepip && {python} -m pip install {wanted}"
