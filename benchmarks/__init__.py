"""Benchmarks: one module a topic, each with a `TITLE`, a `METHOD` and `measure() -> [Figure]`."""
