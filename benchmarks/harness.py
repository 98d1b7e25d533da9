"""Timing, and the rows of the page of figures."""

import gc
import math
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """One row. A ratio with a target has `at_least` or `at_most`; `detail` gives its terms."""

    name: str
    value: float
    unit: str = "x"
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    def row(self) -> str:
        target = verdict = ""
        if self.at_least is not None:
            target = f"at least {self.at_least:g}"
            verdict = "met" if self.value >= self.at_least else "**missed**"
        if self.at_most is not None:
            target = f"at most {self.at_most:g}"
            verdict = "met" if self.value <= self.at_most else "**missed**"
        value = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        return f"| {self.name} | {value} {self.unit} | {target} | {verdict} | {self.detail} |"


def best_seconds(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    """Each job's shortest time. They take turns after a warm-up, so noise hits them alike."""
    best = [math.inf] * len(jobs)
    for job in jobs:
        job()
    for _ in range(repeats):
        for index, job in enumerate(jobs):
            gc.collect()
            start = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - start)
    return best
