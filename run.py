#!/usr/bin/env python3
"""Run windthrow from a checkout, making `.venv` and installing into it when needed.

python run.py demo          any windthrow command
python run.py test [...]    the tests; further arguments go to pytest
python run.py bench [...]   the benchmarks
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras):
    """Install the project with `extras`, unless this very set-up has been done already."""
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = hashlib.sha256(recipe + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / f"installed-{extras}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing windthrow[{extras}] into {VENV}; this happens once.", file=sys.stderr)
    if not any(VENV.glob("installed-*")) or not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    # The pins are the versions tested on Python 3.11; other versions may have no such wheels.
    pins = ["-c", "constraints.txt"] if sys.version_info[:2] == (3, 11) else []
    if subprocess.call([*pip, *pins, "-e", f".[{extras}]"], cwd=ROOT):
        sys.exit("The install failed; pip's message is above.")
    stamp.write_text(wanted)


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an old Python meets first
        sys.exit("windthrow needs Python 3.11 or newer.")
    for_developers = {"test": ["pytest", "-n", "auto"], "bench": ["benchmarks"]}
    if arguments and arguments[0] in for_developers:
        install("all,dev")
        command = [PYTHON, "-m", *for_developers[arguments[0]], *arguments[1:]]
        return subprocess.call(command, cwd=ROOT)
    install("all")
    return subprocess.call([PYTHON, "-m", "windthrow", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
