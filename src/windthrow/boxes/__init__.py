"""Destructible 2D sprites."""

__all__: list[str] = []
