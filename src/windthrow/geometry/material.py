"""How a surface looks, in glTF's metallic-roughness terms."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Texture:
    """An encoded image, kept byte for byte."""

    data: bytes = field(repr=False)  # a whole PNG or JPEG file
    mime_type: str = "image/png"


@dataclass(frozen=True, kw_only=True)
class Material:
    name: str = ""
    color: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)  # linear RGBA, 0 to 1
    metallic: float = 0.0  # 0 to 1
    roughness: float = 0.9  # 0 to 1
    texture: Texture | None = None  # sRGB, multiplied by `color`
    normal_map: Texture | None = None  # in tangent space, +Y up
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: float = 0.5  # for MASK, 0 to 1
    double_sided: bool = False
