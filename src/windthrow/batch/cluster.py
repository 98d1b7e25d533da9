"""Workers of a dask.distributed cluster."""

import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from windthrow.batch.jobs import Job, Outcome
from windthrow.batch.library import Outcomes, Work
from windthrow.core.errors import WindthrowError, needs_extra

with needs_extra("cluster"):
    from distributed import Client, KilledWorker

CONNECT_SECONDS = 10.0
PATIENCE_SECONDS = 120.0  # with a cluster that has no workers


def on_cluster(
    work: Work, jobs: Sequence[Job], *, address: str, most: int | None, tell: Callable[[str], None]
) -> Outcomes:
    """Dask gives a dead worker's jobs to others, and gives up on one that has seen several die.

    Such a job may only have been queued beside the cause, so it is tried once more, alone.
    """
    for log in ("distributed", "distributed.client"):  # what goes wrong is said here, in a line
        logging.getLogger(log).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # a bad address raises one of many kinds
        raise WindthrowError(f"no dask scheduler answers at {address}: {error}") from error
    with client:
        cluster, suspects = _Cluster(client, address, tell), []
        for job, outcome in cluster.run(work, jobs, most):
            if outcome is _KILLED:
                suspects.append(job)
            else:
                yield job, outcome
        yield from cluster.run(work, suspects, 1)


_KILLED = WindthrowError("every worker that tried it died")


class _Cluster:
    def __init__(self, client: Any, address: str, tell: Callable[[str], None]) -> None:
        self._client, self._address, self._tell = client, address, tell
        self._executor = client.get_executor(pure=False)
        self._empty_since: float | None = None

    def run(self, work: Work, jobs: Sequence[Job], most: int | None) -> Outcomes:
        """Few jobs are out at a time, so that finished bakes do not pile up in memory."""
        waiting = deque(jobs)
        running: dict[Future[Outcome], Job] = {}
        while waiting or running:
            threads = self._threads()
            while waiting and len(running) < (most or 2 * threads):
                job = waiting.popleft()
                running[self._executor.submit(work, job)] = job
            for future in wait(running, 1.0, FIRST_COMPLETED).done:
                yield running.pop(future), self._outcome(future)

    def _outcome(self, future: Future[Outcome]) -> Outcome:
        if future.cancelled():
            raise self._stopped("went away")
        error = future.exception()
        if isinstance(error, KilledWorker):
            return _KILLED
        if error is not None:
            return WindthrowError(f"the cluster could not run it; is windthrow there? {error!r}")
        return future.result()

    def _threads(self) -> int:
        """How many jobs the cluster can run at once. With none, this waits a moment."""
        try:
            threads = sum(self._client.nthreads(callback_timeout=CONNECT_SECONDS).values())
        except Exception as error:  # as many kinds
            raise self._stopped("went away") from error
        if threads:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            self._tell(f"Waiting for a worker; start one with: dask worker {self._address}")
        elif time.monotonic() - self._empty_since > PATIENCE_SECONDS:
            raise self._stopped("has no workers")
        else:
            time.sleep(0.2)
        return int(threads)

    def _stopped(self, cause: str) -> WindthrowError:
        return WindthrowError(f"the scheduler at {self._address} {cause}; run again to resume")
