"""Grow trees, and fell them."""

__all__: list[str] = []
