"""Validation of the numbers that callers pass. Each check returns the value in its plain type."""

import math
import operator
from typing import Any

from windthrow.core.errors import WindthrowError


def whole_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> int:
    """`value` as an int from `low` to `high`."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise WindthrowError(f"{name} must be a whole number, not {value!r}")
    result = operator.index(value)
    _check_range(name, result, low, high)
    return result


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a finite float from `low` to `high`."""
    try:
        result = math.nan if isinstance(value, (str, bytes, bool)) else float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result):
        raise WindthrowError(f"{name} must be a finite number, not {value!r}")
    _check_range(name, result, low, high)
    return result


def positive(name: str, value: Any, high: float = math.inf) -> float:
    """`value` as a finite float above 0 and at most `high`."""
    result = number(name, value, high=high)
    if result <= 0:
        raise WindthrowError(f"{name} must be above 0, not {value!r}")
    return result


def vector2(name: str, value: Any) -> tuple[float, float]:
    """`value` as two finite floats."""
    x, y = _components(name, value, 2)
    return x, y


def vector3(name: str, value: Any) -> tuple[float, float, float]:
    """`value` as three finite floats."""
    x, y, z = _components(name, value, 3)
    return x, y, z


def direction3(name: str, value: Any) -> tuple[float, float, float]:
    """`value` scaled to unit length."""
    x, y, z = vector3(name, value)
    length = math.sqrt(x * x + y * y + z * z)
    if not 0 < length < math.inf:
        raise WindthrowError(f"{name} must be a direction, not {value!r}")
    return x / length, y / length, z / length


def _components(name: str, value: Any, count: int) -> list[float]:
    try:
        components = [number(name, component) for component in value]
    except (TypeError, WindthrowError):
        components = []
    if len(components) != count:
        shown = " ".join(repr(value).split())
        raise WindthrowError(f"{name} must be {count} finite numbers, not {shown}")
    return components


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if low <= value <= high:
        return
    if high == math.inf:
        raise WindthrowError(f"{name} must be at least {low:,}, not {value:,}")
    if low == -math.inf:
        raise WindthrowError(f"{name} must be at most {high:,}, not {value:,}")
    raise WindthrowError(f"{name} must be from {low:,} to {high:,}, not {value:,}")
