"""Whatever needs a missing extra says how to install it, in a way that works for any install."""

import json
import shlex
import sys
import tomllib

import pytest

from tests.formats.models import Gltf
from tests.support import ROOT, run_python
from windthrow.core import extras

OPTIONAL = "dask direct distributed panda3d pygame pygame_gui pymunk rapier3d trimesh zstandard"
COMMANDS = {
    "bake . -o out --scheduler tcp://127.0.0.1:0": "cluster",
    "smash cube.glb -o out.glb": "physics",
    "tree --sheet -o out.png": "panda3d",
    "tree oak --age 0 --picture out.png": "panda3d",
    "view cube.glb": "panda3d",
    "play": "physics,panda3d",
    "arena": "2d",
    "edit map.tmx --new": "2d",
}
STATEMENTS = {
    "import windthrow.adapters.rapier": "physics",
    "import windthrow.adapters.panda3d": "panda3d",
    "import windthrow.adapters.pygame": "2d",
    "import windthrow.adapters.pymunk": "2d",
    "wt.read_mesh('cube.glb').to_trimesh()": "trimesh",
    "wt.Mesh.from_trimesh(None)": "trimesh",
}
WITHOUT_EXTRAS = """
import contextlib, io, json, os, sys
sys.modules.update(dict.fromkeys({optional!r}.split()))
os.chdir({folder!r})
import windthrow as wt
from windthrow.cli.app import run

said = {{}}
for command in {commands!r}:
    with contextlib.redirect_stderr(io.StringIO()) as stream:
        assert run(command.split()) == 1, command
    said[command] = stream.getvalue().splitlines()[-1]
for statement in {statements!r}:
    try:
        exec(statement)
    except wt.WindthrowError as error:
        assert isinstance(error, ImportError)
        said[statement] = str(error)
print(json.dumps(said))
"""


def test_the_table_of_extras_is_the_projects():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = declared["optional-dependencies"]
    assert declared.pop("all") == [f"windthrow[{','.join(extras.EXTRAS)}]"]
    del declared["dev"]
    assert declared == extras.EXTRAS


def test_every_command_and_adapter_names_its_extra(tmp_path):
    (tmp_path / "cube.glb").write_bytes(Gltf().glb())
    script = WITHOUT_EXTRAS.format(
        optional=OPTIONAL, folder=str(tmp_path), commands=[*COMMANDS], statements=[*STATEMENTS]
    )
    said = json.loads(run_python(script))
    for use, extra in (COMMANDS | STATEMENTS).items():
        assert said[use].endswith(f"[{extra}], run: {extras.install_command(extra)}"), use


@pytest.mark.parametrize(
    ("has_pip", "has_uv", "expected"),
    [
        (True, True, ["/a b/python", "-m", "pip", "install"]),
        (False, True, ["uv", "pip", "install", "--python", "/a b/python"]),
        (
            False,
            False,
            ["/a b/python", "-m", "ensurepip", "&&", "/a b/python", "-m", "pip", "install"],
        ),
    ],
)
def test_the_command_names_this_python_and_never_windthrow(monkeypatch, has_pip, has_uv, expected):
    monkeypatch.setattr(sys, "executable", "/a b/python")
    monkeypatch.setattr(extras, "find_spec", lambda _: has_pip)
    monkeypatch.setattr(extras.shutil, "which", lambda _: has_uv)
    wanted = extras.EXTRAS["physics"] + extras.EXTRAS["cluster"]
    assert shlex.split(extras.install_command("physics,cluster")) == expected + wanted
