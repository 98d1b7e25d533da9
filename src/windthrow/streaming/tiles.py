"""The tiles of one world, from wanted to loaded, attached, saved and detached.

A key is in at most one of `resident`, `failed`, `_coming` and `_parked`. Every attach that begins
is followed by exactly one detach before that key is attached again. The sets are worked out only
when a viewer changes tile, so an idle frame touches no tile.
"""

import logging
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice

from windthrow.core.errors import WindthrowError
from windthrow.streaming.grid import Key, distance, window
from windthrow.streaming.savefile import SaveFile
from windthrow.streaming.settings import Budget, Settings, until
from windthrow.streaming.workers import Job, Workers

_log = logging.getLogger("windthrow.streaming")


@dataclass(slots=True, eq=False)
class _Arrival:
    """A tile on its way to being resident."""

    job: Job
    failures: int = 0
    due: int = 0  # the first frame in which its load may start
    attach: Generator[object, None, None] | None = None  # once begun


class Tiles:
    """Everything that belongs to one world. Leaving closes it, and the next world gets another."""

    def __init__(self, settings: Settings, save: SaveFile | None) -> None:
        self.frame = 0
        self.resident: dict[Key, int] = {}  # with the frame in which each became so
        self.failed: dict[Key, BaseException] = {}
        self._settings = settings
        self._save = save
        self._workers = Workers(settings.workers, settings.load)
        self._centers: tuple[Key, ...] | None = None
        self._coming: dict[Key, _Arrival] = {}  # nearest first
        self._parked: dict[Key, _Arrival] = {}  # begun, and now between `radius` and `keep`
        self._going: deque[Key] = deque()  # resident, and beyond `keep`
        self._keys: frozenset[Key] | None = None
        most_attaches = max(settings.budget.attaches, settings.covered_budget.attaches)
        self._lookahead = 2 * (most_attaches + settings.workers)  # loads ahead of their attach

    @property
    def keys(self) -> frozenset[Key]:
        if self._keys is None:
            self._keys = frozenset(self.resident)
        return self._keys

    @property
    def idle(self) -> bool:
        return not self._coming and not self._going

    def activity(self, key: Key) -> str:
        """What a tile that is not yet resident is doing."""
        arrival = self._coming.get(key)
        if arrival and arrival.attach:
            return "attaching"
        return "retrying" if arrival and arrival.failures else "loading"

    def retry(self, key: Key) -> None:
        if self.failed.pop(key, None) is not None:
            self._centers = None

    def update(self, centers: tuple[Key, ...], budget: Budget) -> list[Key]:
        """Do a frame's work for viewers on the tiles `centers`. Returns the keys that advanced."""
        self.frame += 1
        if centers != self._centers:
            self._plan(centers)
        if self._going:
            self._unload(budget)
        return self._advance(budget) if self._coming else []

    def save_changes(self, key: Key) -> None:
        if self._settings.changes and (data := self._settings.changes(key)) is not None:
            if self._save is None:
                raise WindthrowError(f"tile {key} has changes, but the streamer has no save")
            self._save.put(key, data)

    def close(self) -> None:
        """Save and detach every tile. An error in one is raised after all the rest are done."""
        self._workers.close()
        for arrival in (*self._coming.values(), *self._parked.values()):
            self._abandon(arrival)
        errors = []
        for key in list(self.resident):
            try:
                self._remove(key)
            except Exception as error:
                errors.append(error)
        for later in errors[1:]:
            _log.error("a tile could not be saved or detached: %r", later)
        if errors:
            raise errors[0]

    def _plan(self, centers: tuple[Key, ...]) -> None:
        def kept(key: Key) -> bool:
            return any(distance(key, center) <= self._settings.keep for center in centers)

        self._centers = centers
        self.failed = {key: error for key, error in self.failed.items() if kept(key)}
        self._going = deque(key for key in self.resident if not kept(key))
        earlier = self._parked | self._coming
        self._coming, self._parked = {}, {}
        for key in window(centers, self._settings.radius, without=self.resident):
            if key not in self.failed:
                self._coming[key] = earlier.pop(key) if key in earlier else _Arrival(Job(key))
        self._assign(self._front())  # from here on, no worker starts a job that is left over
        for key, arrival in earlier.items():
            if not kept(key):
                self._abandon(arrival)
            elif arrival.attach:
                self._coming[key] = arrival
            elif arrival.job.started:
                self._parked[key] = arrival

    def _unload(self, budget: Budget) -> None:
        clock, count = self._settings.clock, min(budget.detaches, len(self._going))
        for _ in until(clock() + budget.detach_seconds, clock, range(count)):
            self._remove(self._going.popleft())

    def _remove(self, key: Key) -> None:
        try:
            self.save_changes(key)
        finally:
            del self.resident[key]
            self._keys = None
            self._settings.detach(key)

    def _front(self) -> list[_Arrival]:
        due = (arrival for arrival in self._coming.values() if arrival.due <= self.frame)
        return list(islice(due, self._lookahead))

    def _assign(self, front: list[_Arrival]) -> None:
        self._workers.assign(arrival.job for arrival in front)

    def _advance(self, budget: Budget) -> list[Key]:
        front = self._front()
        self._assign(front)
        if self._settings.workers:
            # Farthest first, so that a load that ends during the scan lets none overtake it.
            front = [arrival for arrival in reversed(front) if arrival.job.done][::-1]
        clock, advanced = self._settings.clock, []
        for arrival in until(clock() + budget.attach_seconds, clock, self._turns(front, budget)):
            if self._step(arrival):
                advanced.append(arrival.job.key)
        return advanced

    def _turns(self, front: list[_Arrival], budget: Budget) -> Iterator[_Arrival]:
        """Each arrival, once for every step that the counts of `budget` allow it."""
        begun = 0
        for arrival in front:
            begun += arrival.attach is None
            if arrival.attach or begun <= budget.attaches:
                for _ in range(budget.steps):
                    yield arrival
                    if arrival.attach is None:
                        break

    def _step(self, arrival: _Arrival) -> bool:
        """Run an attach to its next yield or to its end. Returns whether that went well."""
        job = arrival.job
        if not job.done:
            job.run(self._settings.load, Exception)
        if job.error is not None:
            self._fail(arrival, job.error)
            return False
        arrival.attach = arrival.attach or self._attach(job)
        try:
            next(arrival.attach)
        except StopIteration:
            arrival.attach = None
            del self._coming[job.key]
            self.resident[job.key] = self.frame
            self._keys = None
        except BaseException as error:
            self._abandon(arrival)
            self._fail(arrival, error)
            if not isinstance(error, Exception):
                raise
            return False
        return True

    def _attach(self, job: Job) -> Generator[object, None, None]:
        """The user's attach as a generator, whether it is one or not."""
        result = self._settings.attach(job.key, job.data)
        if isinstance(result, Generator):
            yield from result

    def _abandon(self, arrival: _Arrival) -> None:
        """Take back an attach that began and will not end."""
        attach, arrival.attach = arrival.attach, None
        if attach is None:
            return
        try:
            with ExitStack() as afterwards:
                afterwards.callback(self._settings.detach, arrival.job.key)
                attach.close()
        except Exception:
            _log.exception("half-attached tile %s could not be detached", arrival.job.key)

    def _fail(self, arrival: _Arrival, error: BaseException) -> None:
        key = arrival.job.key
        if arrival.failures < self._settings.retries:
            arrival.job = Job(key)
            arrival.due = self.frame + self._settings.retry_frames * 2**arrival.failures
            arrival.failures += 1
            return
        del self._coming[key]
        self.failed[key] = error
        _log.error("tile %s failed to load: %r", key, error, exc_info=error)
