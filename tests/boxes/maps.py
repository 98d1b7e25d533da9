"""A small map that uses most of what Tiled can write, and Tiled's own tools as judges."""

import base64
import os
import subprocess
import zlib

import numpy as np
from PIL import Image

from tests.support import require_program

CELLS = np.array(
    [[1, 2, 0, 3 | 1 << 31], [4 | 1 << 30, 1 | 1 << 29, 2 | 5 << 29, 3 | 7 << 29]], "<u4"
)
PACKED = base64.b64encode(zlib.compress(CELLS.tobytes())).decode()
DATA = f'<data encoding="base64" compression="zlib">{PACKED}</data>'

TILESET = """<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" name="things" tilewidth="16" tileheight="16" spacing="2" margin="1" tilecount="4" columns="2">
 <image source="art/Sheet é.png" width="36" height="36"/>
 <tile id="1" type="crate">
  <properties>
   <property name="destructible" type="bool" value="true"/>
   <property name="health" type="int" value="10"/>
   <property name="material" value="stone"/>
   <property name="money_spawned_max" type="int" value="9"/>
  </properties>
 </tile>
</tileset>
"""  # noqa: E501

TEMPLATE = """<?xml version="1.0" encoding="UTF-8"?>
<template>
 <tileset firstgid="11" source="../things.tsx"/>
 <object name="chest" gid="12" width="32" height="16">
  <properties>
   <property name="health" type="int" value="20"/>
   <property name="money_spawned_min" type="int" value="3"/>
  </properties>
 </object>
</template>
"""

MAP = f"""<?xml version="1.0" encoding="UTF-8"?>
<!-- a comment that an edit must keep -->
<map version="1.8" orientation="orthogonal" width="4" height="2" tilewidth="40" tileheight="60">
 <tileset firstgid="1" source="things.tsx"/>
 <tileset firstgid="5" name="props" tilewidth="36" tileheight="36" objectalignment="center">
  <tileoffset x="3" y="-2"/>
  <tile id="7"><image source="art/Sheet é.png"/></tile>
 </tileset>
 <imagelayer id="9" name="sky" offsetx="5" offsety="70" repeatx="1" opacity="0.5">
  <image source="art/Sheet é.png" trans="ff0000"/>
 </imagelayer>
 <layer id="1" name="ground" width="4" height="2">
  {DATA}
 </layer>
 <group id="2" name="group" offsetx="4" offsety="-6" tintcolor="#ffc080">
  <objectgroup id="3" name="things" offsetx="1" opacity="0.8">
   <object id="1" gid="2147483650" x="20" y="30" width="32" height="16" rotation="90"/>
   <object id="2" template="templates/chest.tx" x="60" y="40"/>
   <object id="3" template="templates/chest.tx" x="70" y="34" width="48" height="24" rotation="20">
    <properties>
     <property name="health" value=" 35.5 "/>
     <property name="static" type="bool" value="false"/>
    </properties>
   </object>
   <object id="4" gid="1073741836" x="120" y="90"/>
  </objectgroup>
 </group>
 <objectgroup id="4" name="marks" visible="0">
  <object id="5" name="café" x="100" y="10" width="40" height="20" rotation="90">
   <properties>
    <property name="destructible" value="True"/>
   </properties>
  </object>
  <object id="6" name="pond" x="10" y="80" width="30" height="20"><ellipse/></object>
  <object id="7" name="rock" x="60" y="80"><polygon points="0,0 20,5 10,25"/></object>
 </objectgroup>
</map>
"""


def write_map(folder, text=MAP):
    rows, columns = np.mgrid[:36, :36]
    pixels = np.dstack([columns * 7, rows * 7, (rows // 9 + columns // 6) % 2 * 120])
    pixels[3:9, 3:7] = 255, 0, 0
    for name in ("art", "templates"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).save(folder / "art" / "Sheet é.png")
    for name, content in {"things.tsx": TILESET, "templates/chest.tx": TEMPLATE}.items():
        (folder / name).write_bytes(content.encode())
    (folder / "map.tmx").write_bytes(text.encode())
    return folder / "map.tmx"


def run_tiled(program, *arguments, home):
    settings = {"QT_QPA_PLATFORM": "offscreen", "HOME": str(home), "LC_ALL": "C.UTF-8"}
    command = [require_program(program), *map(str, arguments)]
    subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)


def as_json(path):
    """The map at `path`, saved as JSON by Tiled itself."""
    run_tiled("tiled", "--export-map", "json", path, path.with_suffix(".tmj"), home=path.parent)
    return path.with_suffix(".tmj")
