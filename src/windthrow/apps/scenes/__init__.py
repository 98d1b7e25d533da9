"""Built-in models, made from nothing but code: textured, in metres, standing on y = 0.

>>> from windthrow.apps import scenes
>>> scenes.tower().bounds[:, 1].tolist()
[0.0, 12.6]

Bake the masonry with `interior=rubble()`, and the vase with `interior=clay()`.
"""

from windthrow.apps.scenes.masonry import arch, bridge, chapel, tower, wall
from windthrow.apps.scenes.pottery import clay, vase
from windthrow.apps.scenes.stone import rubble

__all__ = ["arch", "bridge", "chapel", "clay", "rubble", "tower", "vase", "wall"]
