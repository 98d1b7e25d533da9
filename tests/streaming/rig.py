"""A streamer in an app, over a scene that keeps the books."""

import time

from windthrow.schedule import App
from windthrow.streaming import Streamer

SIZE = 10


def square(center, radius):
    span = range(-radius, radius + 1)
    return {(center[0] + dx, center[1] + dz) for dx in span for dz in span}


class Rig:
    """The clock stands still unless a test moves `now`. Any callback can be replaced."""

    def __init__(self, **options):
        self.now = 0.0
        self.scene = {}
        self.loads, self.attaches, self.detaches = [], [], []
        self.faults = []  # kept here, since the streamer catches what callbacks raise
        defaults = {"tile_size": SIZE, "radius": 1, "keep": 2, "workers": 0}
        calls = {"load": self.load, "attach": self.attach, "detach": self.detach}
        self.tiles = Streamer(**defaults | calls | {"clock": lambda: self.now} | options)
        self.app = App()
        self.app.add(self.tiles)

    def load(self, key):
        self.loads.append(key)
        return key

    def attach(self, key, data):
        if key in self.scene:
            self.faults.append(f"{key} attached twice")
        self.attaches.append(key)
        self.scene[key] = data

    def detach(self, key):
        if key not in self.scene:
            self.faults.append(f"{key} detached but not attached")
        self.detaches.append(key)
        self.scene.pop(key, None)

    def go(self, x, z):
        """Put the focus in the middle of the tile (x, z)."""
        self.tiles.focus = (x + 0.5) * SIZE, (z + 0.5) * SIZE
        return self

    def frames(self, count=1):
        for _ in range(count):
            self.app.update(1 / 60)
            assert not self.faults
        return self

    def until(self, done):
        """Run at least one frame, and then until `done()`."""
        deadline = time.monotonic() + 30
        while self.frames() and not done():
            assert time.monotonic() < deadline
        return self

    def settle(self):
        return self.until(lambda: self.tiles.idle)
