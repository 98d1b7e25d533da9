"""The loading screen, and the hold on the player. Both follow the tile of the focus."""

from windthrow.streaming.grid import Key, distance, window
from windthrow.streaming.settings import Settings
from windthrow.streaming.tiles import Tiles

_READY_FRAMES = 3  # drawn under the cover, so that uploads and shader compiles happen unseen


class Cover:
    """Up from a landing on missing ground until the window about the focus has been drawn."""

    def __init__(self, tiles: Tiles, radius: int) -> None:
        self.center: Key | None = None
        self.up = False
        self.progress = 1.0
        self._tiles = tiles
        self._radius = radius
        self._missing: list[Key] = []  # nearest first
        self._jumped_in = 0  # the frame of the latest move that was not to a neighbour

    def starts_load(self, center: Key) -> bool:
        """Whether a focus on `center` begins a new load, and not just moves the one under way."""
        if center == self.center or center in self._tiles.resident:
            return False
        return not self.up or self.center is None or distance(center, self.center) > self._radius

    def move(self, center: Key | None) -> None:
        """Follow the focus. This comes before the frame's loading, which may well be instant."""
        if center is None:
            self.up, self.progress = False, 1.0
        elif self.starts_load(center):
            self.up, self.progress = True, 0.0
        if center and self.up:
            self._missing = window([center], self._radius, without=self._tiles.resident)
            if self.center is None or distance(center, self.center) > 1:
                self._jumped_in = self._tiles.frame + 1
        self.center = center

    def reconsider(self) -> None:
        """Wait again for tiles that had been given up on."""
        if self.up:
            self.move(self.center)
        else:
            self.center = None  # the focus lands anew

    def update(self) -> None:
        """Take stock after the frame's loading. A tile that has failed is not waited for."""
        if not self.up or self.center is None:
            return
        resident, failed = self._tiles.resident, self._tiles.failed
        self._missing = [key for key in self._missing if key not in resident and key not in failed]
        self.progress = max(self.progress, 1 - len(self._missing) / (2 * self._radius + 1) ** 2)
        if not self._missing:
            ready_in = max(resident.get(key, 0) for key in window([self.center], self._radius))
            self.up = self._tiles.frame < max(ready_in, self._jumped_in) + _READY_FRAMES

    def waiting_for(self) -> str:
        if not self._missing:
            return "drawing the first frames"
        nearest, more = self._missing[0], len(self._missing) - 1
        text = f"{self._tiles.activity(nearest)} tile {nearest}"
        return f"{text} and {more:,} more" if more else text


class Hold:
    """On until the tile of the focus is solid, or until nothing near has advanced for too long."""

    def __init__(self, tiles: Tiles, settings: Settings) -> None:
        self.stalled = False
        self._tiles = tiles
        self._settings = settings
        self._center: Key | None = None
        self._released = False  # by the time-out, for as long as the focus stays on its tile
        self._advanced_at: float | None = None  # by the clock; None while nothing is awaited

    def holds(self, center: Key) -> bool:
        return not self._is_solid(center) and not (self._released and center == self._center)

    def update(self, center: Key | None, advanced: list[Key], covered: bool) -> None:
        if center != self._center:
            self._center, self._released, self._advanced_at = center, False, None
        if center is None or (not covered and self._is_solid(center)):
            self.stalled, self._advanced_at = False, None
            return
        now, radius = self._settings.clock(), self._settings.radius
        if self._advanced_at is None or any(distance(key, center) <= radius for key in advanced):
            self._advanced_at = now
        self.stalled = now - self._advanced_at >= self._settings.timeout
        self._released |= self.stalled

    def _is_solid(self, key: Key) -> bool:
        solid = self._settings.solid
        return key in self._tiles.resident and (solid is None or bool(solid(key)))
