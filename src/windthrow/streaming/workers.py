"""Threads that run loads in an order that the main thread may replace at any time."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from windthrow.streaming.grid import Key

_LINGER = 2.0  # seconds that an idle thread waits for work before it ends


@dataclass(slots=True, eq=False)
class Job:
    """One attempt to load a tile. It holds its own result, so to forget it is to drop that."""

    key: Key
    started: bool = False
    done: bool = False
    data: Any = None
    error: BaseException | None = None

    def run(self, load: Callable[[Key], Any], catching: type[BaseException]) -> None:
        try:
            self.data = load(self.key)
        except catching as error:
            self.error = error
        self.started = self.done = True


class Workers:
    """Up to `count` threads, made on demand. They are daemons: a hung load cannot block an exit."""

    def __init__(self, count: int, load: Callable[[Key], Any]) -> None:
        self._count = count
        self._load = load
        self._queue: deque[Job] = deque()
        self._threads: dict[threading.Thread, Job | None] = {}  # with the job that each took
        self._changed = threading.Condition()
        self._closed = False

    def assign(self, jobs: Iterable[Job]) -> None:
        """Make `jobs` the whole queue, first to last."""
        with self._changed:
            self._queue = deque(job for job in jobs if not job.started)
            self._changed.notify(len(self._queue))
            needed = min(self._count, len(self._queue) + len(self._threads) - len(self._idle()))
            while len(self._threads) < needed:
                thread = threading.Thread(target=self._work, name="windthrow-load", daemon=True)
                thread.start()
                self._threads[thread] = None

    def close(self) -> None:
        """Drop the queue and end the threads. One that is in a load ends when that returns."""
        with self._changed:
            self._closed = True
            self._queue.clear()
            self._changed.notify_all()
            idle = self._idle()
        for thread in idle:
            thread.join()

    def _idle(self) -> list[threading.Thread]:
        return [thread for thread, job in self._threads.items() if job is None or job.done]

    def _work(self) -> None:
        while job := self._take():
            job.run(self._load, BaseException)
            del job  # a waiting thread must not keep the data alive

    def _take(self) -> Job | None:
        thread = threading.current_thread()
        with self._changed:
            self._threads[thread] = None
            self._changed.wait_for(lambda: self._queue or self._closed, _LINGER)
            if not self._queue:
                del self._threads[thread]
                return None
            job = self._queue.popleft()
            self._threads[thread], job.started = job, True
            return job
